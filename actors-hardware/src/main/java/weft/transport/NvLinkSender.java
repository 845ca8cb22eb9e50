package weft.transport;

import java.util.stream.IntStream;
import weft.event.ChunkPool;
import weft.event.Tally;
import weft.event.Timeline;
import weft.port.Port;

/**
 * A GPU's NVLinks. Hardware stripes every write over all of them, so a turn is one chunk to each
 * NVSwitch, sized by the links that lead there.
 */
public final class NvLinkSender extends Sender {
  /** One NVLink packet; it is not split. */
  private static final int PACKET_BYTES = 256;

  private final Port[] ports;
  private final int[] widths;
  private final int allLinks;
  private final long turnBytes;

  /** {@code widths} holds the links behind each of {@code ports}. */
  public NvLinkSender(
      Timeline timeline,
      Tally tally,
      int gpu,
      SendListener listener,
      Port[] ports,
      int[] widths,
      int chunkBytes,
      int sliceBytes) {
    super(timeline, tally, gpu, listener, sliceBytes);
    this.ports = ports;
    this.widths = widths;
    this.allLinks = IntStream.of(widths).sum();
    this.turnBytes = (long) chunkBytes * allLinks / IntStream.of(widths).max().orElseThrow();
  }

  @Override
  boolean claimTurn() {
    for (Port port : ports) {
      if (!port.ready()) {
        port.wakeWhenFree();
        return false;
      }
    }
    return true;
  }

  @Override
  long sendTurn(Transfer transfer) {
    ChunkPool chunks = timeline.chunks();
    long leftBytes = Math.min(transfer.waitingBytes(), turnBytes);
    long readyPs = leftBytes == transfer.waitingBytes() ? transfer.releasedTailPs : 0;
    int leftLinks = allLinks;
    long tailPs = 0;
    for (int plane = 0; leftBytes > 0; plane++) {
      long share = leftBytes * widths[plane] / leftLinks;
      int bytes =
          (int) Math.max(share, Math.min(leftBytes, Math.min(PACKET_BYTES, turnBytes / allLinks)));
      int chunk = cut(transfer, bytes, bytes);
      chunks.setTailPs(chunk, readyPs);
      // Stripes overtake one another, so each speaks for itself.
      chunks.requestAck(chunk, transfer.unacknowledgedBytes > 0 ? bytes : 0);
      tailPs = Math.max(tailPs, ports[plane].transmit(chunk));
      leftBytes -= bytes;
      leftLinks -= widths[plane];
    }
    return tailPs;
  }
}
