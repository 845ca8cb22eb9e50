package weft.result;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.diagnosis.Diagnosis;
import weft.diagnosis.Evidence;
import weft.event.Meters;
import weft.event.Tally;
import weft.fault.Fault;
import weft.job.Attempt;
import weft.job.Job;
import weft.traffic.Flow;
import weft.units.Time;
import weft.workload.CollectiveWorkload;
import weft.workload.FlowWorkload;
import weft.workload.Journal;
import weft.workload.TimeSplit;
import weft.workload.TraceWorkload;

/** Gathers from a finished run what its {@link Diagnosis} is drawn from. */
record Inquest(
    FinishedRun run, Job job, Verdict verdict, Tally tally, List<Journal.RankRow> ranks) {
  Diagnosis diagnose(
      List<Result.FaultReport> faults,
      @Nullable TrainingReport training,
      @Nullable List<JobReport> jobs) {
    long endPs = verdict.timePs();
    Attempt attempt = job.current();
    Optional<Journal.FlowRow> last =
        attempt.workload() instanceof FlowWorkload && verdict.status().equals(Result.COMPLETED)
            ? run.unorderedFlows()
                .max(
                    Comparator.comparingLong(Journal.FlowRow::endPs)
                        .thenComparingLong(Journal.FlowRow::id))
            : Optional.empty();
    long lastJobPs =
        Stream.ofNullable(jobs)
            .flatMap(List::stream)
            .max(Comparator.comparingDouble(each -> each.startUs() + each.timeUs()))
            .map(each -> Time.ofMicros(each.startUs()).ps())
            .orElse(0L);
    Optional<CollectiveWorkload> collective =
        attempt.workload() instanceof CollectiveWorkload own ? Optional.of(own) : Optional.empty();
    long repetitions = ranks.stream().mapToLong(Journal.RankRow::finished).min().orElse(0);
    return Diagnosis.of(
        new Evidence(
            run.plan().scenario(),
            endPs,
            last.map(Journal.FlowRow::startPs).orElse(lastJobPs),
            last.map(this::onGpus),
            run.meters(endPs).compute().totalPs() / Meters.FULL_SPEED / computingRanks(),
            collective.map(own -> own.kernelBusyPs() * repetitions).orElse(0.0),
            collective.filter(own -> own.plan().schedule().relayDepth() > 0).isPresent(),
            collective.map(own -> own.plan().kernel().far().encoding().nicDuty()).orElse(1.0),
            job.attempts().stream()
                .flatMap(each -> each.rewiring().stream())
                .mapToLong(change -> change.readyPs() - change.atPs())
                .sum(),
            tally,
            run.ports().toList(),
            run.tolls(),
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

  private Flow onGpus(Journal.FlowRow row) {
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
            && job.attempts().stream().noneMatch(each -> each.isStruckBy(fault)))) {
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
