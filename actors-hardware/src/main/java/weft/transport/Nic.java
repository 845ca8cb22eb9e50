package weft.transport;

import weft.event.Tally;
import weft.event.Timeline;
import weft.port.Port;

/** A GPU's port to the scale-out fabric. */
public final class Nic extends Sender {
  private final Port port;
  private final Framing framing;

  public Nic(
      Timeline timeline, Tally tally, int gpu, SendListener listener, Port port, Framing framing) {
    super(timeline, tally, gpu, listener, framing.chunkBytes());
    this.port = port;
    this.framing = framing;
  }

  @Override
  boolean claimTurn() {
    port.wakeWhenFree();
    return port.ready();
  }

  @Override
  long sendTurn(Transfer transfer) {
    int bytes = (int) Math.min(transfer.waitingBytes(), framing.chunkBytes());
    int chunk = cut(transfer, bytes, framing.wireBytes(transfer.sentBytes, bytes));
    if (transfer.waitingBytes() == 0) {
      timeline.chunks().setTailPs(chunk, transfer.releasedTailPs);
    }
    // A flow keeps its order, so its last chunk speaks for all.
    if (transfer.sentBytes == transfer.bytes) {
      timeline.chunks().requestAck(chunk, transfer.unacknowledgedBytes);
    }
    return port.transmit(chunk);
  }
}
