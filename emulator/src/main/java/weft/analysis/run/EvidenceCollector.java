package weft.analysis.run;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.analysis.diagnosis.Diagnosis;
import weft.analysis.diagnosis.Evidence;
import weft.analysis.result.Result;
import weft.engine.recovery.Attempt;
import weft.engine.recovery.JobAttempts;
import weft.event.BusyMeters;
import weft.event.TrafficCounters;
import weft.fault.Fault;
import weft.traffic.Flow;
import weft.units.Time;
import weft.workload.collective.CollectiveWorkload;
import weft.workload.core.ProgressLog;
import weft.workload.flow.FlowWorkload;
import weft.workload.job.JobReport;
import weft.workload.trace.TraceWorkload;
import weft.workload.training.TimeSplit;
import weft.workload.training.TrainingReport;

/** Gathers from a finished run what its {@link Diagnosis} is drawn from. */
record EvidenceCollector(
    FinishedRun run,
    JobAttempts job,
    Verdict verdict,
    TrafficCounters counters,
    List<ProgressLog.RankRow> ranks) {
  Diagnosis diagnose(
      List<Result.FaultReport> faults,
      @Nullable TrainingReport training,
      @Nullable List<JobReport> jobs) {
    long endPs = verdict.timePs();
    Attempt attempt = job.current();
    Optional<ProgressLog.FlowRow> last =
        attempt.workload() instanceof FlowWorkload && verdict.status().equals(Result.COMPLETED)
            ? run.unorderedFlows()
                .max(
                    Comparator.comparingLong(ProgressLog.FlowRow::endPs)
                        .thenComparingLong(ProgressLog.FlowRow::id))
            : Optional.empty();
    long lastJobPs =
        Stream.ofNullable(jobs)
            .flatMap(List::stream)
            .max(Comparator.comparingDouble(each -> each.startUs() + each.timeUs()))
            .map(each -> Time.ofMicros(each.startUs()).ps())
            .orElse(0L);
    Optional<CollectiveWorkload> collective =
        attempt.workload() instanceof CollectiveWorkload own ? Optional.of(own) : Optional.empty();
    long repetitions = ranks.stream().mapToLong(ProgressLog.RankRow::finished).min().orElse(0);
    return Diagnosis.of(
        new Evidence(
            run.plan().scenario(),
            endPs,
            last.map(ProgressLog.FlowRow::startPs).orElse(lastJobPs),
            last.map(this::onGpus),
            run.meters(endPs).compute().totalPs() / BusyMeters.FULL_SPEED / computingRanks(),
            collective.map(own -> own.kernelBusyPs() * repetitions).orElse(0.0),
            collective.filter(own -> own.plan().schedule().relayDepth() > 0).isPresent(),
            collective.map(own -> own.plan().kernel().far().encoding().nicDuty()).orElse(1.0),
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
            training == null ? Map.of() : waitsPs(training, endPs),
            Objects.requireNonNullElse(verdict.cycle(), List.of())));
  }

  private int computingRanks() {
    return job.current().workload() instanceof TraceWorkload own
        ? own.trace().ranks()
        : Math.max(1, ranks.size());
  }

  private Flow onGpus(ProgressLog.FlowRow row) {
    Flow flow = ((FlowWorkload) job.current().workload()).traffic().flow(row.id());
    List<Integer> gpus = job.current().gpus();
    return new Flow(
        flow.id(),
        gpus.get(flow.src()),
        flow.dst() < gpus.size() ? gpus.get(flow.dst()) : flow.dst(),
        flow.bytes());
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

  private static Map<String, Double> waitsPs(TrainingReport training, long endPs) {
    Map<String, Double> waits = new LinkedHashMap<>(training.exposedS());
    waits.put(TimeSplit.nameOf(TimeSplit.MESSAGES), training.bubbleS());
    waits.replaceAll((kind, seconds) -> seconds / training.stepTimeS() * endPs);
    return waits;
  }
}
