package weft.analysis.run;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import weft.analysis.diagnosis.Evidence;
import weft.analysis.result.Result;
import weft.engine.recovery.JobAttempts;
import weft.event.BusyMeters;
import weft.event.TrafficCounters;
import weft.fault.Fault;
import weft.units.Time;
import weft.workload.core.WorkloadEvidence;
import weft.workload.core.WorkloadOutcome;

/** Gathers from a finished run what its {@link Diagnosis} is drawn from. */
record EvidenceCollector(FinishedRun run, JobAttempts job, Verdict verdict) {
  Evidence collect(
      TrafficCounters counters, WorkloadOutcome achieved, List<Result.FaultReport> faults) {
    long endPs = verdict.timePs();
    WorkloadEvidence workload = job.current().workload().evidence(achieved);
    int computingRanks = workload.computingRanks().orElse(Math.max(1, achieved.ranks().size()));
    return new Evidence(
        run.plan().scenario(),
        endPs,
        workload.lastStartPs(),
        workload.lastFlow(),
        run.meters(endPs).compute().totalPs() / BusyMeters.FULL_SPEED / computingRanks,
        workload.computeOverlap(),
        workload.kernelPs(),
        workload.streams(),
        workload.nicDuty(),
        job.attempts().stream()
            .flatMap(each -> each.rewiring().stream())
            .mapToLong(change -> change.readyPs() - change.atPs())
            .sum(),
        counters,
        run.ports().toList(),
        run.impacts(),
        IntStream.range(0, faults.size())
            .mapToObj(number -> outagePs(number, faults.get(number)))
            .toList(),
        workload.waitsPs(),
        Objects.requireNonNullElse(verdict.cycle(), List.of()));
  }

  /** The death of a spare is no outage. */
  private long outagePs(int number, Result.FaultReport report) {
    Fault fault = run.plan().scenario().faults().get(number);
    if (report.happenedUs() == null
        || (fault.type().killsGpus()
            && job.attempts().stream().noneMatch(each -> each.isHitBy(fault)))) {
      return 0;
    }
    long untilPs =
        report.recoveredUs() == null ? verdict.timePs() : Time.ofMicros(report.recoveredUs()).ps();
    return untilPs - Time.ofMicros(report.happenedUs()).ps();
  }
}
