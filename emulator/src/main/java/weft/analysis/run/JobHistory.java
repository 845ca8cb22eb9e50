package weft.analysis.run;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.engine.recovery.Attempt;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobAttempts;
import weft.fault.CircuitTimeline;
import weft.input.Words;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.WorkloadSpec;
import weft.topology.Slice;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadOutcome;

/** What a job went through, as a result lists it. Times after the run's end are left out. */
record JobHistory(Scenario scenario, JobAttempts job, long endPs) {
  List<Result.Restart> restarts() {
    return job.allocations().stream()
        .flatMap(allocation -> allocation.restart().stream())
        .filter(attempt -> attempt.startPs() <= endPs)
        .sorted(Comparator.comparingInt(Attempt::number))
        .map(
            attempt ->
                new Result.Restart(
                    attempt.startPs() / 1e6,
                    attempt.turn().map(Attempt.JobTurn::started).orElse(attempt.gpus()).size(),
                    attempt.turn().map(Attempt.JobTurn::name).orElse(null)))
        .toList();
  }

  /** Null except on a cluster with optical switches. */
  @Nullable List<Result.Reconfiguration> reconfigurations() {
    Optional<CircuitTimeline> circuits = job.health().circuits();
    if (circuits.isEmpty() && job.current().slice().isEmpty()) {
      return null;
    }
    return circuits
        .map(timeline -> timeline.changes().stream())
        .orElseGet(() -> job.attempts().stream().flatMap(attempt -> attempt.rewiring().stream()))
        .filter(change -> change.atPs() <= endPs)
        .map(
            change ->
                new Result.Reconfiguration(
                    change.atPs() / 1e6,
                    change.settledPs() / 1e6,
                    change.readyPs() / 1e6,
                    change.circuits(),
                    change.cause()))
        .toList();
  }

  /** Null for a job of one phase. */
  @Nullable List<Result.PhaseReport> phases(boolean completed) {
    List<Result.PhaseReport> reports = new ArrayList<>();
    for (Attempt attempt : lastOfEachPhase()) {
      Optional<WorkloadSpec.RepeatedOperation> operation =
          scenario.phases().get(attempt.progress().phase()).workload().repeatedOperation();
      if (operation.isPresent() && attempt.progress().beganPs() <= endPs) {
        boolean last = attempt.number() == job.current().number();
        long overPs = last ? endPs : job.ends().get(attempt.number()).atPs();
        reports.add(
            new Result.PhaseReport(
                Words.of(operation.get().op()),
                operation.get().size().count(),
                attempt.workload().algorithm().orElseThrow(),
                attempt.slice().map(Slice::toString).orElse(null),
                attempt.progress().beganPs() / 1e6,
                last && !completed ? null : (overPs - attempt.progress().beganPs()) / 1e6));
      }
    }
    return scenario.phases().size() == 1 ? null : reports;
  }

  /** The FLOPs of the repetitions that were finished, summed over the attempts and the GPUs. */
  double usefulFlops(WorkloadOutcome last) {
    return job.attempts().stream()
        .mapToDouble(
            attempt -> attempt.workload().flopsPerRepetition() * repetitionsDone(attempt, last))
        .sum();
  }

  private long repetitionsDone(Attempt attempt, WorkloadOutcome last) {
    Workload workload = attempt.workload();
    if (attempt.number() == job.current().number()) {
      return last.completed() ? workload.repetitions() : workload.repetitionsIn(last.rounds());
    }
    AttemptEnd end = job.ends().get(attempt.number());
    return end.phaseOver()
        ? workload.repetitions()
        : workload.repetitionsKept(end.of(attempt.gpus().size()));
  }

  private Collection<Attempt> lastOfEachPhase() {
    Map<Integer, Attempt> byPhase = new TreeMap<>();
    job.attempts().forEach(attempt -> byPhase.put(attempt.progress().phase(), attempt));
    return byPhase.values();
  }
}
