package weft.transport;

import com.google.common.collect.Range;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.List;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.Field;
import weft.event.Hash;
import weft.event.Incidents;
import weft.event.Site;
import weft.event.Tally;
import weft.fault.Fault;

/**
 * Takes in a GPU's chunks, hands each byte to the program once, and has lost ones resent.
 *
 * <p>It keeps state only for a message with a {@link Gap}. A later chunk of that message shows the
 * gap, and a request goes back; if none comes, the sender's timeout does the same, and its timer is
 * kept here too. A first transmission is always new, and a retransmission counts only where bytes
 * are missing, so no order of arrivals can deliver a byte twice.
 */
final class Receiver {
  /** Values of {@link Field#ACK}. */
  static final int ACK_BYTES = 1;

  static final int ACK_MESSAGE = 2;

  private static final int MOST_DOUBLINGS = 10;

  private final TransportModel model;
  private final Site site;
  private final ChunkPool chunks;
  private final Transport owner;
  private final Long2ObjectMap<Gap> byMessage = new Long2ObjectOpenHashMap<>(2);
  private final Long2ObjectMap<Gap> byTimer = new Long2ObjectOpenHashMap<>(2);
  private int openGaps;
  private long timers;

  Receiver(TransportModel model, Transport owner) {
    this.model = model;
    this.site = model.site();
    this.chunks = site.chunks();
    this.owner = owner;
  }

  void onChunk(int chunk) {
    int src = chunks.getInt(chunk, Field.SRC);
    long tag = chunks.get(chunk, Field.TAG);
    long bytes = chunks.get(chunk, Field.BYTES);
    long tailPs = chunks.get(chunk, Field.TAIL_PS);
    Gap gap = openGaps == 0 ? null : byMessage.get(messageOf(chunk));
    long newBytes =
        gap != null ? acrossGap(gap, chunk) : chunks.has(chunk, Field.RETRANSMITTED) ? 0 : bytes;
    Tally tally = site.tally();
    tally.deliveredBytes += newBytes;
    tally.droppedBytes += bytes - newBytes;
    answer(chunk, newBytes, tailPs);
    if (newBytes > 0) {
      tally.digest +=
          Hash.of(Hash.of(Hash.of(tailPs, (long) owner.device() << 32 | src), tag), newBytes);
      tally.progressPs = Math.max(tally.progressPs, tailPs);
      owner.listener().onData(src, tag, newBytes, tailPs);
    }
  }

  void onLost(int chunk) {
    long from = chunks.get(chunk, Field.OFFSET);
    long to = from + chunks.get(chunk, Field.BYTES);
    Gap gap = byMessage.get(messageOf(chunk));
    if (!chunks.has(chunk, Field.RETRANSMITTED)) {
      gap = gap == null ? openGap(chunk) : gap;
      gap.add(from, to);
    }
    if (gap != null) {
      gap.markUnrequested(from, to);
      int fault = chunks.getInt(chunk, Field.FAULT) - 1;
      if (fault != Fault.NONE && gap.faults.add(fault)) {
        site.incidents().gapOpened(fault);
      }
    }
    chunks.set(chunk, Field.BYTES, 0);
    answer(chunk, 0, site.nowPs() + site.noticePs());
  }

  void onTimeout(long timer) {
    Gap gap = byTimer.get(timer);
    if (gap == null) {
      return;
    }
    long nowPs = site.nowPs();
    if (nowPs >= gap.progressPs + timeoutPs(gap)) {
      if (gap.timeouts++ == model.recovery().retries()) {
        site.incidents()
            .broke(
                new Incidents.Break(chunks.getInt(gap.template, Field.SRC), owner.device(), nowPs));
        return;
      }
      site.tally().timeouts++;
      gap.progressPs = nowPs;
      gap.markUnrequested(0, Long.MAX_VALUE);
      request(gap, Long.MAX_VALUE, nowPs + site.noticePs());
    }
    site.schedule(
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
  private long acrossGap(Gap gap, int chunk) {
    long from = chunks.get(chunk, Field.OFFSET);
    long to = from + chunks.get(chunk, Field.BYTES);
    boolean resent = chunks.has(chunk, Field.RETRANSMITTED);
    boolean broken = gap.timeouts > model.recovery().retries();
    long requestArrivesPs = site.nowPs() + chunks.get(chunk, Field.PATH_PS);
    if (broken || (goesBack(gap) && from > gap.firstMissing())) {
      if (!resent) {
        gap.add(from, to);
      }
      short rewindsAhead = (short) (chunks.get(chunk, Field.REWINDS) - gap.awaitedRewinds);
      if (!broken && rewindsAhead >= 0) {
        gap.awaitedRewinds += rewindsAhead;
        request(gap, from, requestArrivesPs);
      }
      return 0;
    }
    long newBytes = resent ? gap.fill(from, to) : to - from;
    if (newBytes > 0) {
      gap.progressPs = site.nowPs();
      gap.timeouts = 0;
    }
    if (gap.isClosed()) {
      close(gap, chunks.get(chunk, Field.TAIL_PS));
    } else if (!goesBack(gap) && !onNvLink(gap)) {
      request(gap, from, requestArrivesPs);
    }
    return newBytes;
  }

  private Gap openGap(int lost) {
    Gap gap =
        new Gap(timers++, chunks.copy(lost), chunks.getInt(lost, Field.REWINDS), site.nowPs());
    byMessage.put(messageOf(lost), gap);
    byTimer.put(gap.timer, gap);
    openGaps++;
    site.schedule(
        site.nowPs() + timeoutPs(gap), owner.device(), Event.of(Event.TIMEOUT, 0, gap.timer));
    return gap;
  }

  private void close(Gap gap, long atPs) {
    gap.faults.forEach(fault -> site.incidents().gapClosed(fault, atPs));
    byMessage.remove(messageOf(gap.template));
    byTimer.remove(gap.timer);
    openGaps--;
    chunks.free(gap.template);
  }

  private void request(Gap gap, long before, long arrivesPs) {
    List<Range<Long>> stretches =
        goesBack(gap)
            ? List.of(
                Range.closedOpen(gap.firstMissing(), chunks.get(gap.template, Field.MESSAGE_BYTES)))
            : gap.request(before);
    gap.awaitedRewinds++;
    for (Range<Long> stretch : stretches) {
      int request = chunks.copy(gap.template);
      chunks.set(request, Field.OFFSET, stretch.lowerEndpoint());
      chunks.set(request, Field.MESSAGE_BYTES, stretch.upperEndpoint());
      chunks.set(request, Field.REWINDS, gap.awaitedRewinds);
      site.schedule(
          arrivesPs, chunks.getInt(request, Field.SRC), Event.of(Event.RESEND, 0, request));
    }
  }

  /** Acknowledgements have a priority class of their own, so they take the path's idle latency. */
  private void answer(int chunk, long newBytes, long leavesPs) {
    int wanted = chunks.getInt(chunk, Field.ACK);
    long confirmedBytes =
        wanted == ACK_MESSAGE
            ? chunks.get(chunk, Field.MESSAGE_BYTES)
            : wanted == ACK_BYTES ? newBytes : 0;
    if (confirmedBytes > 0 || chunks.has(chunk, Field.ECHO)) {
      chunks.set(chunk, Field.MESSAGE_BYTES, confirmedBytes);
      long arrivesPs = leavesPs + chunks.get(chunk, Field.PATH_PS);
      site.tally().progressPs =
          Math.max(site.tally().progressPs, confirmedBytes > 0 ? arrivesPs : 0);
      site.schedule(arrivesPs, chunks.getInt(chunk, Field.SRC), Event.of(Event.ACK, 0, chunk));
    } else {
      chunks.free(chunk);
    }
  }

  private boolean goesBack(Gap gap) {
    return owner.goesBackTo(chunks.getInt(gap.template, Field.SRC));
  }

  private boolean onNvLink(Gap gap) {
    return model.detours().overNvLink(owner.device(), chunks.getInt(gap.template, Field.SRC));
  }

  /**
   * NVLink replays what it lost as soon as the fault has been detected, and then ever more rarely.
   */
  private long timeoutPs(Gap gap) {
    long replayPs = model.recovery().detection().ps() + model.detours().pcieDelayPs();
    return onNvLink(gap)
        ? replayPs << Math.min(gap.timeouts, MOST_DOUBLINGS)
        : model.recovery().timeout().ps();
  }

  private long messageOf(int chunk) {
    return chunks.get(chunk, Field.SRC) << 32 | chunks.get(chunk, Field.MESSAGE);
  }
}
