package weft.analysis.diagnosis;

import com.google.common.collect.Maps;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import weft.analysis.result.Result;
import weft.engine.path.Blame;
import weft.engine.path.Cause;
import weft.fault.Fault;
import weft.workload.core.WorkloadEvidence;
import weft.workload.core.WorkloadReport;

/**
 * How one job ended, and where its time went by the evidence of that run alone.
 *
 * @param name empty unless it is one of several
 * @param lossesPs the time beyond the ideal
 * @param ownCauses present, in place of the ideal and the losses, if the workload explains its time
 *     itself
 */
public record JobAccount(
    String name,
    String status,
    long startPs,
    long timePs,
    Optional<WorkloadReport> report,
    double idealPs,
    Map<Blame, Double> lossesPs,
    Optional<List<WorkloadEvidence.OwnCause>> ownCauses,
    boolean metPauses) {
  /** {@code cycle} has the switches round a deadlock, if there was one. */
  public static JobAccount of(
      String name,
      String status,
      Optional<WorkloadReport> report,
      Evidence job,
      List<String> cycle) {
    Optional<List<WorkloadEvidence.OwnCause>> own = job.workload().ownCauses();
    double idealPs = 0;
    Map<Blame, Double> lossesPs = Map.of();
    if (status.equals(Result.DEADLOCK)) {
      own = Optional.empty();
      lossesPs =
          Map.of(
              Blame.on(Cause.DEADLOCK, cycle.get(0) + ":" + cycle.get(1)), (double) job.timePs());
    } else if (own.isEmpty()) {
      TimeAccount account = new TimeAccount(job);
      idealPs = account.idealPs();
      lossesPs = account.lossesPs();
    }
    return new JobAccount(
        name,
        status,
        job.startPs(),
        job.timePs(),
        report,
        idealPs,
        lossesPs,
        own,
        job.counters().pfcPauses > 0);
  }

  /** The one that ended last, or of several such the first. */
  public static int lastOf(List<JobAccount> jobs) {
    return IntStream.range(0, jobs.size())
        .boxed()
        .max(Comparator.comparingLong(at -> jobs.get(at).startPs + jobs.get(at).timePs))
        .orElseThrow();
  }

  boolean completed() {
    return status.equals(Result.COMPLETED);
  }

  /** The time that its causes explain: its own, or that of its slowest requests. */
  double explainedPs() {
    return report.flatMap(WorkloadReport::tailUs).map(us -> 1e6 * us).orElse((double) timePs);
  }

  /** The share of its time that its own evidence puts down to faults. */
  public double faultShare() {
    return estimates().values().stream().mapToDouble(Double::doubleValue).sum();
  }

  /** The share that faults may have caused: that one, and all congestion. */
  public double suspectShare() {
    return ownCauses.isPresent()
        ? 1
        : Maps.filterKeys(lossesPs, blame -> !blame.cause().isOfTheJobItself()).values().stream()
                .mapToDouble(Double::doubleValue)
                .sum()
            / Math.max(1, timePs);
  }

  /** What its own evidence puts down to each fault, as a share of its time. */
  Map<Integer, Double> estimates() {
    Map<Integer, Double> shares = new TreeMap<>();
    lossesPs.forEach(
        (blame, ps) -> shares.merge(blame.fault(), ps / Math.max(1, timePs), Double::sum));
    shares.remove(Fault.NONE);
    return shares;
  }
}
