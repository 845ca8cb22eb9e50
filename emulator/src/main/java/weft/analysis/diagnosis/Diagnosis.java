package weft.analysis.diagnosis;

import com.google.common.primitives.Longs;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import weft.analysis.result.Finding;
import weft.engine.path.Blame;
import weft.engine.path.Cause;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.input.Words;
import weft.units.Time;
import weft.workload.core.WorkloadEvidence;

/**
 * How far a run was from its ideal, and why. The ideal and the findings add up to the whole run.
 *
 * @param idealPs the compute and the sending on its critical path; empty, as are the costs, if the
 *     workload explains its time itself
 * @param findings the largest first
 * @param faultCostsPs the time that each fault added to the run
 */
public record Diagnosis(Optional<Long> idealPs, List<Finding> findings, List<Long> faultCostsPs) {
  /**
   * Below this share of the run a cause gets no advice, and congestion is normal and names no
   * device.
   */
  private static final double NOTABLE = 0.05;

  private static final double SHARE_STEPS = 1e6;

  public static Diagnosis of(Evidence run) {
    int faults = run.scenario().faults().size();
    if (!run.cycle().isEmpty()) {
      Blame stuck = Blame.on(Cause.DEADLOCK, run.cycle().get(0) + ":" + run.cycle().get(1));
      return new Diagnosis(
          Optional.of(0L),
          List.of(finding(Map.of(stuck, (double) run.endPs()), run)),
          Collections.nCopies(faults, 0L));
    }
    Optional<List<WorkloadEvidence.OwnCause>> own = run.workload().ownCauses();
    if (own.isPresent()) {
      return new Diagnosis(
          Optional.empty(),
          own.get().stream()
              .sorted(Comparator.comparingDouble(cause -> -cause.share()))
              .map(
                  cause ->
                      new Finding(
                          cause.cause(), "", roundedDown(cause.share()), cause.detail(), "", null))
              .toList(),
          List.of());
    }
    TimeAccount account = new TimeAccount(run);
    Map<List<Object>, Map<Blame, Double>> byCause = new LinkedHashMap<>();
    long[] costsPs = new long[faults];
    account
        .lossesPs()
        .forEach(
            (blame, ps) -> {
              byCause
                  .computeIfAbsent(
                      List.of(blame.cause(), blame.fault()), key -> new LinkedHashMap<>())
                  .put(blame, ps);
              if (blame.fault() != Fault.NONE) {
                costsPs[blame.fault()] += Math.round(ps);
              }
            });
    return new Diagnosis(
        Optional.of(Math.round(account.idealPs())),
        byCause.values().stream()
            .map(timesPs -> finding(timesPs, run))
            .filter(finding -> finding.share() > 0)
            .sorted(Comparator.comparingDouble(finding -> -finding.share()))
            .toList(),
        Longs.asList(costsPs));
  }

  /**
   * The finding for the times of one cause, at whatever places. It names the place with the most.
   */
  private static Finding finding(Map<Blame, Double> timesPs, Evidence run) {
    double allPs = timesPs.values().stream().mapToDouble(Double::doubleValue).sum();
    double share = allPs / Math.max(1, run.endPs());
    Map.Entry<Blame, Double> most =
        timesPs.entrySet().stream()
            .max(
                Comparator.<Map.Entry<Blame, Double>, Boolean>comparing(
                        each -> !each.getKey().target().isEmpty())
                    .thenComparing(Map.Entry::getValue))
            .orElseThrow();
    Blame blame = most.getKey();
    boolean isPlace = blame.target().contains("/");
    // Short queues form everywhere, and the path meets some by chance.
    double placedShare = blame.cause() == Cause.QUEUEING ? 0 : share;
    boolean named = blame.fault() != Fault.NONE || (isPlace && placedShare >= NOTABLE);
    Advice advice =
        share < NOTABLE
            ? Advice.NONE
            : new Adviser(run.scenario())
                .against(
                    blame,
                    timesPs.getOrDefault(Blame.on(blame.cause(), Blame.FABRIC), 0.0)
                        >= NOTABLE * run.endPs());
    return new Finding(
        Words.of(blame.cause()),
        named ? blame.target() : "",
        roundedDown(share),
        detail(blame, new Time(Math.round(allPs)), run)
            + (blame.fault() == Fault.NONE && isPlace && (timesPs.size() > 1 || !named)
                ? "; " + new Time(Math.round(most.getValue())) + " of it at " + blame.target()
                : ""),
        advice.text(),
        advice.settings().isEmpty() ? null : advice.settings());
  }

  private static String detail(Blame blame, Time time, Evidence run) {
    if (blame.fault() != Fault.NONE) {
      Fault fault = run.scenario().faults().get(blame.fault());
      return fault.type().slowsLinks()
          ? String.format(
              Locale.ROOT,
              "at %.0f%% of its speed, it held the run up for %s",
              100 * fault.level(),
              time)
          : fault.type() == FaultType.PAUSE_STORM
              ? "its pauses held the run up for " + time
              : "losses, detours and waits for it took " + time;
    }
    return switch (blame.cause()) {
      case DEADLOCK -> "it waits on a cycle of " + (run.cycle().size() - 1) + " full buffers";
      case RETRANSMISSION -> "resending what full buffers had dropped took " + time;
      case OVERSUBSCRIPTION -> "messages waited " + time + " for too few uplinks";
      case HASH_COLLISION ->
          "messages waited "
              + time
              + " where ECMP had put several flows on one link"
              + (run.counters().pfcPauses > 0 ? ", and PFC paused them" : "");
      case PFC_SPREADING -> "PFC pauses from other flows' queues stopped messages for " + time;
      case BACK_PRESSURE -> "other flows' queues kept credit from messages for " + time;
      case QUEUEING -> "messages waited " + time + " behind others";
      case CONGESTION_CONTROL -> "senders held back for " + time;
      case RECONFIGURATION -> "the job waited " + time + " for new circuits";
      case SOFTWARE -> "launching kernels, and their copying and signalling, took " + time;
      case LATENCY -> "crossing links and switches took " + time;
      case PIPELINE_BUBBLE -> "GPUs waited " + time + " for other stages to compute";
      case CHECKPOINT -> "GPUs waited " + time + " while their state was saved";
      case UNATTRIBUTED -> "the critical path does not cover " + time;
      default -> "GPUs waited " + time + " for messages that no compute hid";
    };
  }

  /** So that the shares never add up to more than the run. */
  private static double roundedDown(double share) {
    return Math.floor(SHARE_STEPS * share) / SHARE_STEPS;
  }
}
