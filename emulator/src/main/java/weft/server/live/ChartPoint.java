package weft.server.live;

import com.google.common.primitives.Doubles;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.engine.core.RankSums;
import weft.event.TrafficCounters;
import weft.units.Time;
import weft.workload.progress.Backlog;
import weft.workload.progress.Served;

/**
 * One point of the charts: what happened between two samples. Rates are per emulated second.
 *
 * @param number counts the frames of a run from 1
 * @param collectiveUs the mean time of the operations that ended; absent if none did
 * @param gpuBusy the mean utilisation of each GPU's busiest link
 * @param training absent until a step has been finished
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
    long trimmedPackets,
    Map<String, Tier> tiers,
    @Nullable Double gpuComputing,
    @Nullable Integer restarts,
    @Nullable Steps training,
    @Nullable Requests serving) {
  /**
   * The requests of the last second or so. Those that wait beyond the objective count as if they
   * ended now. A mean is absent if there is nothing to take it of.
   *
   * @param waiting the requests that have come and not ended
   * @param failed since the run began
   */
  public record Requests(
      @Nullable Double ttftUs,
      @Nullable Double tokenUs,
      double tokensPerS,
      @Nullable Double withinSlo,
      long waiting,
      long overdue,
      long failed) {
    static Requests between(Served was, Served is, double seconds) {
      Backlog backlog = is.backlog();
      long firsts = is.firstTokens() - was.firstTokens() + backlog.unanswered();
      long finished = is.finished() - was.finished();
      long judged = finished + is.failed() - was.failed() + backlog.overdue();
      long tokens = is.tokens() - was.tokens();
      return new Requests(
          firsts > 0
              ? 1e6 * (is.firstTokenS() - was.firstTokenS() + backlog.waitedS()) / firsts
              : null,
          tokens > finished
              ? 1e6 * (is.laterTokenS() - was.laterTokenS()) / (tokens - finished)
              : null,
          tokens / seconds,
          judged > 0 ? (double) (is.withinSlo() - was.withinSlo()) / judged : null,
          backlog.open(),
          backlog.overdue(),
          is.failed());
    }

    /** A quiet second keeps the means before it, unless requests are stuck. */
    Requests after(@Nullable Requests earlier) {
      return earlier == null || overdue > 0
          ? this
          : new Requests(
              ttftUs == null ? earlier.ttftUs : ttftUs,
              tokenUs == null ? earlier.tokenUs : tokenUs,
              tokensPerS,
              withinSlo == null ? earlier.withinSlo : withinSlo,
              waiting,
              overdue,
              failed);
    }
  }

  /**
   * The time of the latest step, and the share of the run so far that its finished steps would take
   * a healthy cluster.
   */
  public record Steps(double stepUs, double goodput) {}

  /** One tier of links. */
  public record Tier(double utilisation, double peakUtilisation, long peakQueueBytes) {}

  /**
   * A request's tokens count when it ends, so requests are taken over a longer time: since {@code
   * earlier}.
   */
  static ChartPoint between(
      long number, Snapshot earlier, Snapshot before, Snapshot now, boolean collective) {
    TrafficCounters was = before.counters();
    TrafficCounters is = now.counters();
    RankSums ranks = now.ranks();
    long operations = now.ranks().finished() - before.ranks().finished();
    double operationSeconds = now.ranks().finishedSeconds() - before.ranks().finishedSeconds();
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
        Math.max(0, is.allDeliveredBytes() - was.allDeliveredBytes())
            * 1e3
            / Math.max(1, now.nowPs() - before.nowPs()),
        collective && operations > 0 && operationSeconds > 0
            ? operationSeconds * 1e6 / operations
            : null,
        now.gpuBusy(),
        is.droppedBytes - was.droppedBytes,
        is.retransmittedBytes - was.retransmittedBytes,
        is.pfcPauses - was.pfcPauses,
        is.ecnMarks - was.ecnMarks,
        is.trimmedPackets - was.trimmedPackets,
        tiers,
        Doubles.constrainToRange(
            (now.computedPsPerGpu() - before.computedPsPerGpu())
                / Math.max(1, now.nowPs() - before.nowPs()),
            0,
            1),
        ranks.restarts(),
        ranks.stepping() == 0
            ? null
            : new Steps(
                1e6 * ranks.stepSeconds() / ranks.stepping(),
                Math.min(
                    1,
                    ranks.usefulSeconds() / ranks.stepping() / Time.seconds((double) now.nowPs()))),
        ranks.served().equals(Served.NONE)
            ? null
            : Requests.between(
                earlier.ranks().served(),
                ranks.served(),
                Time.seconds((double) Math.max(1, now.nowPs() - earlier.nowPs()))));
  }

  boolean works() {
    return throughputGbs > 0 || (gpuComputing != null && gpuComputing > 0);
  }

  /** This frame, with an earlier one's collective time and steps if it has none. */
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
        trimmedPackets,
        tiers,
        gpuComputing,
        restarts,
        training == null ? earlier.training : training,
        serving == null ? null : serving.after(earlier.serving));
  }
}
