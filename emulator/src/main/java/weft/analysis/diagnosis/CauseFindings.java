package weft.analysis.diagnosis;

import com.google.common.collect.Maps;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import weft.engine.path.Blame;
import weft.engine.path.Cause;
import weft.fault.Fault;
import weft.input.Words;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.Finding;

/**
 * Puts into words the causes that are no faults. {@code job} is the account that they come from.
 */
record CauseFindings(Scenario scenario, JobAccount job) {
  /**
   * Below this share of the run a cause gets no advice, and congestion is normal and names no
   * device.
   */
  private static final double NOTABLE = 0.05;

  /**
   * The findings for a job of {@code wholePs}, in which each cause took so many times what the
   * account says.
   */
  List<Finding> all(double factor, double wholePs) {
    if (job.ownCauses().isPresent()) {
      return job.ownCauses().get().stream()
          .map(
              own ->
                  new Finding(
                      own.cause(),
                      "",
                      own.share() * factor * job.explainedPs() / wholePs,
                      null,
                      null,
                      null,
                      own.detail(),
                      "",
                      null))
          .toList();
    }
    Map<Cause, Map<Blame, Double>> byCause = new LinkedHashMap<>();
    Maps.filterKeys(job.lossesPs(), blame -> blame.fault() == Fault.NONE)
        .forEach(
            (blame, ps) ->
                byCause
                    .computeIfAbsent(blame.cause(), key -> new LinkedHashMap<>())
                    .put(blame, factor * ps));
    return byCause.values().stream().map(timesPs -> finding(timesPs, wholePs)).toList();
  }

  /**
   * The finding for the times of one cause, at whatever places. It names the place with the most.
   */
  private Finding finding(Map<Blame, Double> timesPs, double wholePs) {
    double allPs = timesPs.values().stream().mapToDouble(Double::doubleValue).sum();
    double share = allPs / wholePs;
    Map.Entry<Blame, Double> most =
        timesPs.entrySet().stream()
            .max(
                Comparator.<Map.Entry<Blame, Double>, Boolean>comparing(
                        each -> !each.getKey().target().isEmpty())
                    .thenComparing(Map.Entry::getValue))
            .orElseThrow();
    Blame blame = most.getKey();
    boolean isPlace = Blame.isPlace(blame.target());
    // Short queues form everywhere, and the path meets some by chance.
    boolean named = isPlace && blame.cause() != Cause.QUEUEING && share >= NOTABLE;
    Advice advice =
        share < NOTABLE
            ? Advice.NONE
            : new Adviser(scenario)
                .against(
                    blame,
                    timesPs.getOrDefault(Blame.on(blame.cause(), Blame.FABRIC), 0.0)
                        >= NOTABLE * wholePs);
    return new Finding(
        Words.of(blame.cause()),
        named ? blame.target() : "",
        share,
        null,
        null,
        null,
        detail(blame, new Time(Math.round(allPs)))
            + (isPlace && (timesPs.size() > 1 || !named)
                ? "; " + new Time(Math.round(most.getValue())) + " of it at " + blame.target()
                : ""),
        advice.text(),
        advice.settings().isEmpty() ? null : advice.settings());
  }

  private String detail(Blame blame, Time time) {
    return switch (blame.cause()) {
      case DEADLOCK -> "it waits on a cycle of full buffers";
      case RETRANSMISSION -> "resending what full buffers had dropped took " + time;
      case OVERSUBSCRIPTION -> "messages waited " + time + " for too few uplinks";
      case HASH_COLLISION ->
          "messages waited "
              + time
              + " where ECMP had put several flows on one link"
              + (job.metPauses() ? ", and PFC paused them" : "");
      case PFC_SPREADING -> "PFC pauses from other flows' queues stopped messages for " + time;
      case BACK_PRESSURE -> "other flows' queues kept credit from messages for " + time;
      case QUEUEING -> "messages waited " + time + " behind others";
      case CONGESTION_CONTROL -> "senders held back for " + time;
      case ROUND_TRIP ->
          "senders waited "
              + time
              + " for acknowledgements: a round trip takes "
              + new Time(scenario.cluster().longestRoundTripPs())
              + ", and a channel keeps only one buffer in flight";
      case STRADDLED_GROUPS ->
          "tensor or expert groups straddle two NVLink domains, and waited "
              + time
              + " for the fabric between them";
      case RECONFIGURATION -> "the job waited " + time + " for new circuits";
      case SOFTWARE -> "launching kernels, and their copying and signalling, took " + time;
      case LATENCY -> "crossing links and switches took " + time;
      case PIPELINE_BUBBLE -> "GPUs waited " + time + " for other stages to compute";
      case CHECKPOINT -> "GPUs waited " + time + " while their state was saved";
      case UNATTRIBUTED -> "the critical path does not cover " + time;
      default -> "GPUs waited " + time + " for messages that no compute hid";
    };
  }
}
