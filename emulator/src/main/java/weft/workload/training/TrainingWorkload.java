package weft.workload.training;

import com.google.common.collect.Maps;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.trace.Task;
import weft.units.Time;
import weft.workload.core.DetailTable;
import weft.workload.core.EndedAttempt;
import weft.workload.core.RoundSchedule;
import weft.workload.core.ScriptCursor;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.core.WorkloadRequest;
import weft.workload.progress.ProgressLog;
import weft.workload.trace.TraceSpec;
import weft.workload.trace.TraceWorkload;

/** The trace of a training job, with an account of where each rank's time goes. */
final class TrainingWorkload extends TraceWorkload {
  /** The most spans that the timeline keeps, over the first ranks of all stages. */
  private static final int MOST_SPANS = 400_000;

  private final TrainingSpec spec;
  private final Training training;
  private final List<EndedAttempt> earlier;
  private final double peakTflops;

  TrainingWorkload(
      TrainingSpec spec, TraceSpec step, RoundSchedule roundSchedule, WorkloadRequest request) {
    super(step, roundSchedule, request);
    this.spec = spec;
    earlier = request.earlier();
    training = spec.within(request.ranks());
    peakTflops = request.scenario().cluster().gpuTflops();
  }

  @Override
  public int replicaRanks() {
    return training.layout().modelParallelRanks();
  }

  @Override
  public double flopsPerRepetition() {
    return training.flopsPerStep();
  }

  @Override
  public Optional<WorkloadReport> report(WorkloadOutcome outcome) {
    return stepOf(outcome).map(WorkloadReport.class::cast);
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
  public ScriptCursor.Listener listenerFor(int rank, ProgressLog progress) {
    TimeSplit split = new TimeSplit(trace().scriptOf(rank));
    if (rank % trace().width() == 0) {
      split.keepSpans(MOST_SPANS / trace().scripts().size(), rank, progress.spansOf(rank));
    }
    return split;
  }

  @Override
  public String activityOf(Task task) {
    return task instanceof Task.Collective collective
        ? TimeSplit.nameOf(TimeSplit.FIRST_GROUP + collective.group() % Training.AXES.size())
        : "pipeline";
  }

  @Override
  protected Map<String, Double> splitPs(WorkloadOutcome outcome) {
    return stepOf(outcome)
        .filter(step -> step.computeS() > 0)
        .map(
            step ->
                Maps.transformValues(
                    step.splitS(), seconds -> seconds * Time.SECOND_PS * step.stepsDone()))
        .orElse(Map.of());
  }

  /** Empty until a step has been finished. */
  private Optional<TrainingReport> stepOf(WorkloadOutcome outcome) {
    List<ProgressLog.RankRow> ranks =
        outcome.ranks().stream().limit(training.layout().ranks()).toList();
    long lastSteps = roundSchedule().stepsIn(outcome.rounds());
    long done = lastSteps;
    long lost = 0;
    double replicaSteps = (double) lastSteps * training.layout().dp();
    for (EndedAttempt attempt : earlier) {
      long saved = roundSchedule().keptSteps(attempt);
      done += saved;
      lost += roundSchedule().stepsIn(attempt.rounds()) - saved;
      replicaSteps += (double) saved * spec.within(attempt.ranks()).layout().dp();
    }
    return done == 0
        ? Optional.empty()
        : Optional.of(
            new StepAccount(
                    spec.training(),
                    roundSchedule(),
                    ranks,
                    outcome,
                    done,
                    lost,
                    replicaSteps / spec.replicas())
                .report(peakTflops));
  }
}
