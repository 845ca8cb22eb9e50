package weft.workload.training;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.trace.Script;
import weft.workload.core.DetailTable;
import weft.workload.core.ProgressLog;
import weft.workload.core.ScriptProgram;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.core.WorkloadRequest;
import weft.workload.trace.TraceWorkload;

/** The trace of a training job, with an account of where each rank's time goes. */
final class TrainingWorkload extends TraceWorkload {
  /** The most spans that the timeline keeps, over the first ranks of all stages. */
  private static final int MOST_SPANS = 400_000;

  private final Training training;
  private final double peakTflops;

  TrainingWorkload(TrainingSpec spec, WorkloadRequest request) {
    super(spec.steps(), request);
    training = spec.training();
    peakTflops = request.scenario().cluster().gpuTflops();
  }

  @Override
  public int modelParallelRanks() {
    return training.layout().modelParallelRanks();
  }

  @Override
  public double flopsPerRepetition() {
    return training.flopsPerStep() * training.steps();
  }

  @Override
  public Optional<WorkloadReport> report(WorkloadOutcome outcome) {
    return outcome.completed() ? Optional.of(stepOf(outcome)) : Optional.empty();
  }

  @Override
  public List<DetailTable> tables(WorkloadOutcome outcome) {
    List<ProgressLog.SpanRow> spans =
        outcome
            .spans()
            .get()
            .sorted(
                Comparator.comparingInt(ProgressLog.SpanRow::rank)
                    .thenComparingLong(ProgressLog.SpanRow::fromPs))
            .toList();
    return spans.isEmpty()
        ? List.of()
        : List.of(
            new DetailTable(
                "spans.csv",
                "rank,doing,from_us,to_us",
                spans.stream()
                    .map(
                        span ->
                            List.of(
                                span.rank(),
                                TimeSplit.nameOf(span.kind()),
                                DetailTable.micros(span.fromPs()),
                                DetailTable.micros(span.toPs())))));
  }

  @Override
  protected ScriptProgram.Listener listenerFor(int rank, Script script, ProgressLog progress) {
    TimeSplit split = new TimeSplit(script, trace().groups().size());
    if (rank % trace().width() == 0 && rank < trace().ranks()) {
      split.keepSpans(MOST_SPANS / trace().scripts().size(), rank, progress);
    }
    return split;
  }

  @Override
  protected Map<String, Double> meanWaitsPs(WorkloadOutcome outcome) {
    if (!outcome.completed()) {
      return Map.of();
    }
    TrainingReport step = stepOf(outcome);
    Map<String, Double> waits = new LinkedHashMap<>(step.exposedS());
    waits.put(TimeSplit.nameOf(TimeSplit.MESSAGES), step.bubbleS());
    waits.replaceAll((kind, seconds) -> seconds / step.stepTimeS() * outcome.endPs());
    return waits;
  }

  private TrainingReport stepOf(WorkloadOutcome outcome) {
    return TrainingReport.of(
        training,
        peakTflops,
        outcome.ranks().subList(0, training.layout().ranks()),
        outcome.endPs());
  }
}
