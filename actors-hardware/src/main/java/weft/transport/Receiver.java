package weft.transport;

import com.google.common.collect.Range;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.List;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.FaultImpacts;
import weft.event.Hash;
import weft.event.ShardContext;
import weft.event.TrafficCounters;
import weft.fault.Fault;

/**
 * Receives a GPU's chunks, hands each byte to the program once, and requests lost bytes again.
 *
 * <p>It keeps state only for a message that has {@link MissingBytes}. A later chunk of that message
 * reveals the gap, and a request goes back. If no later chunk comes, the sender's timeout causes
 * the request; that timer is kept here too. A first transmission is always new, and a
 * retransmission counts only where bytes are missing, so no order of arrivals can deliver a byte
 * twice.
 */
final class Receiver {
  /** Values of {@link ChunkField#ACK}. */
  static final int ACK_BYTES = 1;

  static final int ACK_MESSAGE = 2;

  private static final int MOST_DOUBLINGS = 10;

  private final TransportModel model;
  private final ShardContext context;
  private final ChunkPool chunks;
  private final Transport owner;
  private final Long2ObjectMap<MissingBytes> byMessage = new Long2ObjectOpenHashMap<>(2);
  private final Long2ObjectMap<MissingBytes> byTimer = new Long2ObjectOpenHashMap<>(2);
  private int openGaps;
  private long timers;

  Receiver(TransportModel model, Transport owner) {
    this.model = model;
    this.context = model.context();
    this.chunks = context.chunks();
    this.owner = owner;
  }

  void onChunk(int chunk) {
    int src = chunks.getInt(chunk, ChunkField.SRC);
    long tag = chunks.get(chunk, ChunkField.TAG);
    long bytes = chunks.get(chunk, ChunkField.BYTES);
    long tailPs = chunks.get(chunk, ChunkField.TAIL_PS);
    MissingBytes gap = openGaps == 0 ? null : byMessage.get(messageOf(chunk));
    long newBytes =
        gap != null
            ? acrossGap(gap, chunk)
            : chunks.has(chunk, ChunkField.RETRANSMITTED) ? 0 : bytes;
    TrafficCounters counters = context.counters();
    counters.deliveredBytes += newBytes;
    counters.droppedBytes += bytes - newBytes;
    answer(chunk, newBytes, tailPs);
    if (newBytes > 0) {
      counters.digest +=
          Hash.of(Hash.of(Hash.of(tailPs, (long) owner.device() << 32 | src), tag), newBytes);
      // One end may be a switch or a storage server, whose number is above those of the GPUs.
      counters.noteProgress(Math.min(src, owner.device()), tailPs);
      owner.listener().onData(src, tag, newBytes, tailPs);
    }
  }

  void onLost(int chunk) {
    long from = chunks.get(chunk, ChunkField.OFFSET);
    long to = from + chunks.get(chunk, ChunkField.BYTES);
    MissingBytes gap = byMessage.get(messageOf(chunk));
    if (!chunks.has(chunk, ChunkField.RETRANSMITTED)) {
      gap = gap == null ? openGap(chunk) : gap;
      gap.add(from, to);
    }
    if (gap != null) {
      gap.markUnrequested(from, to);
      int fault = chunks.getInt(chunk, ChunkField.FAULT) - 1;
      if (fault != Fault.NONE && gap.faults.add(fault)) {
        context.impacts().gapOpened(fault);
      }
    }
    chunks.set(chunk, ChunkField.BYTES, 0);
    answer(chunk, 0, context.nowPs() + context.signalDelayPs());
  }

  void onTimeout(long timer) {
    MissingBytes gap = byTimer.get(timer);
    if (gap == null) {
      return;
    }
    long nowPs = context.nowPs();
    if (nowPs >= gap.progressPs + timeoutPs(gap)) {
      if (gap.timeouts++ == model.recovery().retries()) {
        context
            .impacts()
            .addBrokenConnection(
                new FaultImpacts.BrokenConnection(
                    chunks.getInt(gap.template, ChunkField.SRC), owner.device(), nowPs));
        return;
      }
      context.counters().timeouts++;
      gap.progressPs = nowPs;
      gap.markUnrequested(0, Long.MAX_VALUE);
      request(gap, Long.MAX_VALUE, nowPs + context.signalDelayPs());
    }
    context.schedule(
        gap.progressPs + timeoutPs(gap), owner.device(), Event.of(Event.TIMEOUT, 0, timer));
  }

  /** Forgets every gap. */
  void abandon() {
    byTimer.values().forEach(gap -> chunks.free(gap.template));
    byTimer.clear();
    byMessage.clear();
    openGaps = 0;
  }

  /** Returns how many of the chunk's bytes count, in a message that has a gap. */
  private long acrossGap(MissingBytes gap, int chunk) {
    long from = chunks.get(chunk, ChunkField.OFFSET);
    long to = from + chunks.get(chunk, ChunkField.BYTES);
    boolean resent = chunks.has(chunk, ChunkField.RETRANSMITTED);
    boolean broken = gap.timeouts > model.recovery().retries();
    long requestArrivesPs = context.nowPs() + chunks.get(chunk, ChunkField.PATH_PS);
    if (broken || (goesBack(gap) && from > gap.firstMissing())) {
      if (!resent) {
        gap.add(from, to);
      }
      short rewindsAhead = (short) (chunks.get(chunk, ChunkField.REWINDS) - gap.awaitedRewinds);
      if (!broken && rewindsAhead >= 0) {
        gap.awaitedRewinds += rewindsAhead;
        request(gap, from, requestArrivesPs);
      }
      return 0;
    }
    long newBytes = resent ? gap.fill(from, to) : to - from;
    if (newBytes > 0) {
      gap.progressPs = context.nowPs();
      gap.timeouts = 0;
    }
    if (gap.isClosed()) {
      close(gap, chunks.get(chunk, ChunkField.TAIL_PS));
    } else if (!goesBack(gap) && !onNvLink(gap)) {
      request(gap, from, requestArrivesPs);
    }
    return newBytes;
  }

  private MissingBytes openGap(int lost) {
    MissingBytes gap =
        new MissingBytes(
            timers++, chunks.copy(lost), chunks.getInt(lost, ChunkField.REWINDS), context.nowPs());
    byMessage.put(messageOf(lost), gap);
    byTimer.put(gap.timer, gap);
    openGaps++;
    context.schedule(
        context.nowPs() + timeoutPs(gap), owner.device(), Event.of(Event.TIMEOUT, 0, gap.timer));
    return gap;
  }

  private void close(MissingBytes gap, long atPs) {
    gap.faults.forEach(fault -> context.impacts().gapClosed(fault, atPs));
    byMessage.remove(messageOf(gap.template));
    byTimer.remove(gap.timer);
    openGaps--;
    chunks.free(gap.template);
  }

  private void request(MissingBytes gap, long before, long arrivesPs) {
    List<Range<Long>> stretches =
        goesBack(gap)
            ? List.of(
                Range.closedOpen(
                    gap.firstMissing(), chunks.get(gap.template, ChunkField.MESSAGE_BYTES)))
            : gap.request(before);
    gap.awaitedRewinds++;
    for (Range<Long> stretch : stretches) {
      int request = chunks.copy(gap.template);
      chunks.set(request, ChunkField.OFFSET, stretch.lowerEndpoint());
      chunks.set(request, ChunkField.MESSAGE_BYTES, stretch.upperEndpoint());
      chunks.set(request, ChunkField.REWINDS, gap.awaitedRewinds);
      context.schedule(
          arrivesPs, chunks.getInt(request, ChunkField.SRC), Event.of(Event.RESEND, 0, request));
    }
  }

  /** Acknowledgements have a priority class of their own, so they take the path's idle latency. */
  private void answer(int chunk, long newBytes, long leavesPs) {
    int wanted = chunks.getInt(chunk, ChunkField.ACK);
    long confirmedBytes =
        wanted == ACK_MESSAGE
            ? chunks.get(chunk, ChunkField.MESSAGE_BYTES)
            : wanted == ACK_BYTES ? newBytes : 0;
    if (confirmedBytes > 0 || chunks.has(chunk, ChunkField.WANTS_FEEDBACK)) {
      chunks.set(chunk, ChunkField.MESSAGE_BYTES, confirmedBytes);
      long arrivesPs = leavesPs + chunks.get(chunk, ChunkField.PATH_PS);
      context
          .counters()
          .noteProgress(chunks.getInt(chunk, ChunkField.SRC), confirmedBytes > 0 ? arrivesPs : 0);
      context.schedule(
          arrivesPs, chunks.getInt(chunk, ChunkField.SRC), Event.of(Event.ACK, 0, chunk));
    } else {
      chunks.free(chunk);
    }
  }

  private boolean goesBack(MissingBytes gap) {
    return owner.goesBackTo(chunks.getInt(gap.template, ChunkField.SRC));
  }

  private boolean onNvLink(MissingBytes gap) {
    return model.failover().overNvLink(owner.device(), chunks.getInt(gap.template, ChunkField.SRC));
  }

  /**
   * NVLink replays what it lost as soon as the fault has been detected, and then ever more rarely.
   */
  private long timeoutPs(MissingBytes gap) {
    long replayPs = model.recovery().detection().ps() + model.failover().pcieDelayPs();
    return onNvLink(gap)
        ? replayPs << Math.min(gap.timeouts, MOST_DOUBLINGS)
        : model.recovery().timeout().ps();
  }

  private long messageOf(int chunk) {
    return chunks.get(chunk, ChunkField.SRC) << 32 | chunks.get(chunk, ChunkField.MESSAGE);
  }
}
