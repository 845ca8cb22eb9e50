package weft.analysis.run;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.engine.recovery.Attempt;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobAttempts;
import weft.input.Words;
import weft.scenario.spec.Scenario;
import weft.topology.Slice;
import weft.workload.collective.CollectiveWorkload;

/** What a job went through, as a result lists it. Times after the run's end are left out. */
record JobHistory(Scenario scenario, JobAttempts job, long endPs) {
  List<Result.Restart> restarts() {
    return job.attempts().stream()
        .skip(1)
        .filter(attempt -> !job.ends().get(attempt.number() - 1).phaseOver())
        .map(attempt -> new Result.Restart(attempt.startPs() / 1e6, attempt.gpus().size()))
        .toList();
  }

  /** Null except on a pod with optical switches. */
  @Nullable List<Result.Reconfiguration> reconfigurations() {
    return job.current().slice().isEmpty()
        ? null
        : job.attempts().stream()
            .flatMap(attempt -> attempt.rewiring().stream())
            .filter(change -> change.atPs() <= endPs)
            .map(
                change ->
                    new Result.Reconfiguration(
                        change.atPs() / 1e6,
                        change.settledPs() / 1e6,
                        change.readyPs() / 1e6,
                        change.circuits(),
                        change.change()))
            .toList();
  }

  /** Null for a job of one phase. */
  @Nullable List<Result.PhaseReport> phases(boolean completed) {
    List<Result.PhaseReport> reports = new ArrayList<>();
    for (Attempt attempt : lastOfEachPhase()) {
      if (attempt.workload() instanceof CollectiveWorkload collective
          && attempt.progress().beganPs() <= endPs) {
        boolean last = attempt.number() == job.current().number();
        long overPs = last ? endPs : job.ends().get(attempt.number()).atPs();
        reports.add(
            new Result.PhaseReport(
                Words.of(collective.spec().op()),
                collective.spec().size().count(),
                collective.plan().name(),
                attempt.slice().map(Slice::toString).orElse(null),
                attempt.progress().beganPs() / 1e6,
                last && !completed ? null : (overPs - attempt.progress().beganPs()) / 1e6));
      }
    }
    return scenario.phases().size() == 1 ? null : reports;
  }

  /** The FLOPs of the repetitions that were finished, summed over the GPUs. */
  double usefulFlops(long finishedInLastPhase) {
    double ps = 0;
    for (Attempt attempt : job.attempts()) {
      if (attempt.workload() instanceof CollectiveWorkload collective) {
        long before = attempt.progress().finishedBefore();
        AttemptEnd end =
            attempt.number() == job.current().number() ? null : job.ends().get(attempt.number());
        long count =
            end == null
                ? finishedInLastPhase - before
                : end.phaseOver()
                    ? collective.spec().repeat().orElseThrow() - before
                    : end.finished();
        ps += (double) count * attempt.gpus().size() * collective.spec().compute().ps();
      }
    }
    return ps * scenario.cluster().gpuTflops() * scenario.cluster().energy().utilisation();
  }

  private Collection<Attempt> lastOfEachPhase() {
    Map<Integer, Attempt> byPhase = new TreeMap<>();
    job.attempts().forEach(attempt -> byPhase.put(attempt.progress().phase(), attempt));
    return byPhase.values();
  }
}
