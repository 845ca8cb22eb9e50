package weft.transport;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.event.ChunkPool;
import weft.event.Tally;
import weft.event.Timeline;

/** One way out of a GPU. Its messages take turns, a chunk at a time. */
public abstract class Sender {
  final Timeline timeline;
  private final Tally tally;
  private final int gpu;
  private final SendListener listener;
  private final int sliceBytes;
  private @Nullable Int2ObjectMap<Transfer> awaitingAck;
  private @Nullable Transfer first;
  private @Nullable Transfer last;
  private @Nullable Transfer justServed;
  private int messages;

  /** A relay waits for {@code sliceBytes}, so that chunks do not crumble along a chain of GPUs. */
  Sender(Timeline timeline, Tally tally, int gpu, SendListener listener, int sliceBytes) {
    this.timeline = timeline;
    this.tally = tally;
    this.gpu = gpu;
    this.listener = listener;
    this.sliceBytes = sliceBytes;
  }

  /** Whether a turn can start now. If not, an event will come when that may have changed. */
  abstract boolean claimTurn();

  /** Sends one turn's worth of the transfer, and returns when its last byte will have left. */
  abstract long sendTurn(Transfer transfer);

  /** A new message, of which nothing is released yet. */
  public Transfer open(int dst, int flowLabel, long tag, long bytes, boolean acknowledged) {
    Transfer transfer = new Transfer(this, dst, flowLabel, tag, bytes);
    transfer.number = messages++;
    if (acknowledged) {
      transfer.unacknowledgedBytes = bytes;
      if (awaitingAck == null) {
        awaitingAck = new Int2ObjectOpenHashMap<>(2);
      }
      awaitingAck.put(transfer.number, transfer);
    }
    return transfer;
  }

  /** Sends what can be sent now. */
  public void pump() {
    while ((first != null || justServed != null) && claimTurn()) {
      // The last one served rejoins only now, behind those that came during its turn.
      if (justServed != null) {
        append(justServed);
        justServed = null;
      }
      Transfer transfer = Objects.requireNonNull(first);
      first = transfer.behind;
      transfer.behind = null;
      long tailPs = sendTurn(transfer);
      transfer.inLine = hasTurn(transfer);
      if (transfer.inLine) {
        justServed = transfer;
      } else if (transfer.sentBytes == transfer.bytes) {
        listener.onSent(transfer.tag, tailPs);
      }
    }
  }

  /** Takes the acknowledgement of a chunk that this sender sent. */
  public void onAck(int chunk) {
    ChunkPool chunks = timeline.chunks();
    Int2ObjectMap<Transfer> waiting = Objects.requireNonNull(awaitingAck);
    Transfer transfer = waiting.get(chunks.message(chunk));
    transfer.unacknowledgedBytes -= chunks.ackedBytes(chunk);
    if (transfer.unacknowledgedBytes == 0) {
      waiting.remove(transfer.number);
      listener.onAcknowledged(transfer.tag);
    }
  }

  void offer(Transfer transfer) {
    if (!transfer.inLine && hasTurn(transfer)) {
      transfer.inLine = true;
      append(transfer);
    }
  }

  /** Cuts the transfer's next bytes into a chunk. */
  int cut(Transfer transfer, int bytes, int wireBytes) {
    ChunkPool chunks = timeline.chunks();
    int chunk = chunks.create(gpu, transfer.dst, transfer.tag, bytes, wireBytes);
    chunks.setFlow(chunk, transfer.flowLabel, transfer.number);
    transfer.sentBytes += bytes;
    tally.sentBytes += bytes;
    return chunk;
  }

  private boolean hasTurn(Transfer transfer) {
    long waiting = transfer.waitingBytes();
    return waiting >= sliceBytes || (waiting > 0 && transfer.releasedBytes == transfer.bytes);
  }

  private void append(Transfer transfer) {
    if (first == null) {
      first = transfer;
    } else {
      Objects.requireNonNull(last).behind = transfer;
    }
    last = transfer;
  }
}
