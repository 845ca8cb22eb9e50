package weft.server.live;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.event.TrafficCounters;

/**
 * One point of the charts: what happened between two samples. Rates are per emulated second.
 *
 * @param number counts the frames of a run from 1
 * @param collectiveUs the mean time of the operations that ended; absent if none did
 */
public record ChartPoint(
    long number,
    double timeUs,
    double throughputGbs,
    @Nullable Double collectiveUs,
    double gpuBusy,
    long droppedBytes,
    long retransmittedBytes,
    long pfcPauses,
    long ecnMarks,
    Map<String, Tier> tiers) {
  /** One tier of links. */
  public record Tier(double utilisation, double peakUtilisation, long peakQueueBytes) {}

  static ChartPoint between(long number, Snapshot before, Snapshot now, boolean collective) {
    TrafficCounters was = before.counters();
    TrafficCounters is = now.counters();
    long operations = now.finished() - before.finished();
    double operationSeconds = now.finishedSeconds() - before.finishedSeconds();
    Map<String, Tier> tiers = new LinkedHashMap<>();
    now.tiers()
        .forEach(
            tier ->
                tiers.put(
                    tier.name,
                    new Tier(
                        tier.busyPorts / tier.ports, tier.peakUtilisation, tier.peakQueueBytes)));
    return new ChartPoint(
        number,
        now.nowPs() / 1e6,
        (is.deliveredBytes - was.deliveredBytes) * 1e3 / Math.max(1, now.nowPs() - before.nowPs()),
        collective && operations > 0 && operationSeconds > 0
            ? operationSeconds * 1e6 / operations
            : null,
        now.gpuBusy(),
        is.droppedBytes - was.droppedBytes,
        is.retransmittedBytes - was.retransmittedBytes,
        is.pfcPauses - was.pfcPauses,
        is.ecnMarks - was.ecnMarks,
        tiers);
  }

  /** This frame, with an earlier one's collective time if it has none. */
  ChartPoint after(ChartPoint earlier) {
    return new ChartPoint(
        number,
        timeUs,
        throughputGbs,
        collectiveUs == null ? earlier.collectiveUs : collectiveUs,
        gpuBusy,
        droppedBytes,
        retransmittedBytes,
        pfcPauses,
        ecnMarks,
        tiers);
  }
}
