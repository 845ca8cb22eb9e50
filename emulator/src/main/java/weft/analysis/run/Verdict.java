package weft.analysis.run;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.engine.core.BufferWait;
import weft.engine.core.RunEnding;
import weft.engine.recovery.Allocation;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.JobAttempts;
import weft.event.FaultImpacts;
import weft.fault.DeviceNames;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.input.Words;
import weft.units.Time;
import weft.workload.progress.ProgressLog;

/**
 * A run's status, and the sentence that explains it.
 *
 * @param cycle the switches round a deadlock, with the first again at the end
 */
public record Verdict(
    String status, @Nullable String reason, long timePs, @Nullable List<String> cycle) {
  static Verdict of(FinishedRun run, JobAttempts job, List<ProgressLog.RankRow> ranks) {
    RunEnding ending = run.outcome().ending();
    DeviceNames names = run.plan().scenario().cluster().names();
    String waiting =
        Words.some(
            ranks.stream()
                .filter(rank -> !rank.done())
                .map(rank -> names.of(job.current().gpus().get(rank.rank())))
                .toList());
    if (ending.kind() == RunEnding.Kind.FINISHED
        || (waiting.isEmpty()
            && job.jobs().stream().allMatch(each -> each.startPs() < ending.atPs())
            && !ranks.isEmpty())) {
      return new Verdict(
          Result.COMPLETED,
          null,
          ranks.stream()
              .mapToLong(ProgressLog.RankRow::finishedPs)
              .max()
              .orElse(run.plan().replays() ? ending.atPs() : 0),
          null);
    }
    if (ending.kind() == RunEnding.Kind.CANCELLED) {
      return new Verdict(
          Result.CANCELLED,
          "The run was stopped at "
              + new Time(ending.atPs())
              + (run.plan().scenario().workload().ends() && !run.plan().replays()
                  ? ", before "
                      + (waiting.isEmpty() ? "the job had started" : waiting + " had finished")
                  : "")
              + ".",
          ending.atPs(),
          null);
    }
    List<String> cycle =
        BufferWait.cycle(
                run.outcome().reports().stream()
                    .flatMap(report -> report.waits().stream())
                    .toList())
            .stream()
            .map(names::of)
            .toList();
    if (!cycle.isEmpty()) {
      return new Verdict(
          Result.DEADLOCK,
          "Nothing has moved since "
              + new Time(ending.progressPs())
              + ": the buffers on "
              + String.join(" -> ", cycle)
              + " each wait for the next.",
          ending.progressPs(),
          cycle);
    }
    String gaveUp = job.whyNoRestart().isEmpty() ? "" : ", and " + job.whyNoRestart();
    return new Verdict(
        Result.FAILED,
        cause(run, job, waiting)
            + "; the watchdog ended the job after "
            + run.plan().scenario().recovery().watchdog()
            + " without progress"
            + gaveUp
            + ".",
        ending.atPs(),
        null);
  }

  private static String cause(FinishedRun run, JobAttempts job, String waiting) {
    DeviceNames names = run.plan().scenario().cluster().names();
    long endPs = run.outcome().ending().atPs();

    // Of several jobs, the first that was given up.
    Allocation stalled =
        job.allocations().stream()
            .filter(allocation -> allocation.next().isEmpty())
            .min(
                Comparator.comparingLong(
                    allocation -> allocation.end().map(AttemptEnd::atPs).orElse(Time.NEVER_PS)))
            .orElseThrow();
    List<Fault> struck =
        run.plan().scenario().faults().stream()
            .filter(fault -> fault.atPs() <= endPs && fault.endPs() > stalled.startPs())
            .sorted(Comparator.comparingLong(Fault::atPs))
            .toList();
    Optional<String> fatal =
        struck.stream()
            .filter(stalled::isHitBy)
            .filter(
                fault ->
                    fault.type().killsGpus()
                        || (fault.type() == FaultType.PAUSE_STORM && fault.activeAt(endPs)))
            .map(
                fault ->
                    fault.target().name()
                        + (fault.type().killsGpus()
                            ? " went down at "
                            : " has sent a pause storm since ")
                        + new Time(fault.atPs()))
            .findFirst();
    if (fatal.isPresent()) {
      return fatal.get();
    }
    String after =
        struck.stream()
            .filter(fault -> fault.type().cutsLinks() || fault.type() == FaultType.LINK_ERRORS)
            .map(fault -> Words.of(fault.type()) + " on " + fault.target().name())
            .collect(
                Collectors.collectingAndThen(
                    Collectors.toList(), all -> all.isEmpty() ? "" : " after " + Words.some(all)));
    List<Integer> lost = job.lostAt(stalled, endPs);
    if (!lost.isEmpty()) {
      return Words.some(lost.stream().map(names::of).toList())
          + (lost.size() == 1 ? " was" : " were")
          + " cut off"
          + after;
    }
    return FaultImpacts.earliest(
                run.outcome().reports().stream()
                    .flatMap(report -> report.brokenConnections().stream()))
            .map(
                broken ->
                    names.of(broken.src())
                        + " ran out of retries towards "
                        + names.of(broken.dst())
                        + " at "
                        + new Time(broken.atPs()))
            .orElse(waiting + " still waited")
        + after;
  }
}
