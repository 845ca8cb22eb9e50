package weft.transport;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import org.jspecify.annotations.Nullable;
import weft.event.Answer;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.ShardContext;
import weft.fault.Fault;

/**
 * Receives a device's chunks, and hands each byte to the program once.
 *
 * <p>It keeps state only for a message that has {@link MissingBytes}. A first transmission is
 * always new, and a retransmission counts only where bytes are missing, so no order of arrivals can
 * deliver or acknowledge a byte twice.
 */
final class Receiver {
  private final ShardContext context;
  private final ChunkPool chunks;
  private final Transport owner;
  private final TransportModel model;
  private final Acknowledger answers;
  private final Long2ObjectMap<MissingBytes> gaps = new Long2ObjectOpenHashMap<>(2);
  private @Nullable LinkReplay replay;

  Receiver(TransportModel model, Transport owner) {
    this.model = model;
    this.context = model.context();
    this.chunks = context.chunks();
    this.owner = owner;
    this.answers = new Acknowledger(model, owner);
  }

  void onChunk(int chunk) {
    boolean outOfOrder = isOfQueuePair(chunk) && answers.onArrival(chunk);
    if (chunks.has(chunk, ChunkField.TRIMMED)) {
      if (noteMissing(chunk) == null) {
        chunks.free(chunk);
      } else {
        answers.onLoss(chunk);
        answers.send(chunk, Answer.NAK);
      }
    } else if (outOfOrder) {
      noteMissing(chunk);
      context.counters().droppedBytes += chunks.get(chunk, ChunkField.BYTES);
      chunks.free(chunk);
    } else if (chunks.has(chunk, ChunkField.RETRANSMITTED)) {
      fillGap(chunk);
    } else {
      owner.deliver(chunk);
    }
  }

  void onLost(int chunk) {
    if (chunks.has(chunk, ChunkField.ANSWER)) {
      answers.keep(chunk);
      return;
    }
    MissingBytes gap = noteMissing(chunk);
    if (gap == null) {
      chunks.free(chunk);
      return;
    }
    int fault = chunks.getInt(chunk, ChunkField.FAULT) - 1;
    if (fault != Fault.NONE && gap.faults.add(fault)) {
      context.impacts().gapOpened(fault);
    }
    if (isOfQueuePair(chunk)) {
      answers.onLoss(chunk);
      chunks.set(chunk, ChunkField.TRIMMED, 0);
      chunks.set(chunk, ChunkField.ANSWER, Answer.NAK);
      answers.keep(chunk);
    } else {
      gap.replay = gap.replay == null ? replay().start(gap.ranges, chunk) : gap.replay;
      chunks.free(chunk);
    }
  }

  /** Forgets every gap. */
  void abandon() {
    if (replay != null) {
      replay.stopAll();
    }
    answers.abandon();
    gaps.clear();
  }

  LinkReplay replay() {
    replay = replay == null ? new LinkReplay(model, owner.device()) : replay;
    return replay;
  }

  /**
   * Returns the gap that a chunk whose payload did not count leaves open; null if none of it was
   * needed.
   */
  @CanIgnoreReturnValue
  private @Nullable MissingBytes noteMissing(int chunk) {
    long from = chunks.get(chunk, ChunkField.OFFSET);
    if (chunks.has(chunk, ChunkField.RETRANSMITTED)) {
      MissingBytes gap = gaps.get(messageOf(chunk));
      return gap != null && gap.ranges.bytesIn(from, chunks.endOffset(chunk)) > 0 ? gap : null;
    }
    MissingBytes gap = gaps.computeIfAbsent(messageOf(chunk), message -> new MissingBytes());
    gap.ranges.add(from, chunks.endOffset(chunk));
    return gap;
  }

  private void fillGap(int chunk) {
    long from = chunks.get(chunk, ChunkField.OFFSET);
    long to = chunks.endOffset(chunk);
    MissingBytes gap = gaps.get(messageOf(chunk));
    long newBytes = 0;
    if (gap != null) {
      gap.ranges.forEachIn(
          from,
          to,
          (start, end) -> {
            int piece = chunks.copy(chunk);
            chunks.set(piece, ChunkField.OFFSET, start);
            chunks.set(piece, ChunkField.BYTES, end - start);
            owner.deliver(piece);
          });
      newBytes = gap.ranges.remove(from, to);
      if (newBytes > 0 && gap.replay != null) {
        gap.replay.onProgress(context.nowPs());
      }
      if (gap.ranges.isEmpty()) {
        close(gap, chunk);
      }
    }
    context.counters().droppedBytes += to - from - newBytes;
    chunks.free(chunk);
  }

  private void close(MissingBytes gap, int last) {
    gap.faults.forEach(
        fault -> context.impacts().gapClosed(fault, chunks.get(last, ChunkField.TAIL_PS)));
    gaps.remove(messageOf(last));
    if (gap.replay != null) {
      replay().stop(gap.replay);
    }
  }

  private boolean isOfQueuePair(int chunk) {
    return chunks.get(chunk, ChunkField.ACK) == Answer.WANT_ACK_OR_NAK;
  }

  private long messageOf(int chunk) {
    return chunks.get(chunk, ChunkField.SRC) << 32 | chunks.get(chunk, ChunkField.MESSAGE);
  }

  /** Sends a chunk that has been delivered back as its ACK. */
  void acknowledge(int chunk) {
    answers.send(chunk, Answer.ACK);
  }
}
