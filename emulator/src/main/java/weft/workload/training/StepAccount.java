package weft.workload.training;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import weft.units.Time;
import weft.workload.core.RoundSchedule;
import weft.workload.core.WorkloadOutcome;
import weft.workload.progress.ProgressLog;

/**
 * Where the time of a training job went.
 *
 * @param training the job as it began
 * @param ranks those of the last attempt
 * @param stepsDone over all attempts, without those that were lost
 * @param fullSteps the same, with a step of a shrunk job counted by its share of the replicas
 */
record StepAccount(
    Training training,
    RoundSchedule roundSchedule,
    List<ProgressLog.RankRow> ranks,
    WorkloadOutcome outcome,
    long stepsDone,
    long stepsLost,
    double fullSteps) {
  TrainingReport report(double peakTflops) {
    long rounds = outcome.rounds();
    long lastSteps = roundSchedule.stepsIn(rounds);
    // A run that is stopped ends within a step, which counts only against the goodput.
    long untilPs =
        outcome.completed() || lastSteps == 0
            ? outcome.endPs()
            : ranks.stream()
                .filter(rank -> rank.rounds().count() == rounds)
                .mapToLong(rank -> rank.rounds().endPs())
                .max()
                .orElseThrow();
    double stepS = Time.seconds((double) untilPs) / stepsDone;
    double lastStepS =
        lastSteps == 0 ? 0 : Time.seconds((double) (untilPs - outcome.startPs())) / lastSteps;
    Map<String, Double> exposedS = new LinkedHashMap<>();
    IntStream.range(TimeSplit.FIRST_GROUP, TimeSplit.FIRST_GROUP + Training.AXES.size())
        .forEach(kind -> exposedS.merge(TimeSplit.nameOf(kind), spentS(kind), Double::sum));
    double computeS = spentS(TimeSplit.COMPUTE);
    double checkpointS = perStepS(rank -> rank.rounds().savingPs());
    double size = fullSteps / stepsDone;
    double tflops = training.flopsPerStep() / stepS / training.layout().ranks() / 1e12 * size;
    double healthyS =
        Time.seconds(
            (double) ranks.stream().mapToLong(rank -> rank.rounds().firstPs()).max().orElse(0));
    return new TrainingReport(
        stepS,
        training.layout().tokensPerStep() * size / stepS,
        tflops,
        tflops / peakTflops,
        computeS,
        exposedS,
        Math.max(
            0,
            lastStepS
                - computeS
                - checkpointS
                - exposedS.values().stream().mapToDouble(Double::doubleValue).sum()),
        outcome.startPs() == 0 ? 0 : Math.max(0, stepS - lastStepS),
        Math.rint(training.memoryBytes()),
        checkpointS,
        healthyS,
        stepsDone,
        stepsLost,
        Math.min(1, fullSteps * healthyS / Time.seconds((double) outcome.endPs())),
        fullSteps / Time.seconds((double) outcome.endPs()),
        training.recipe().countsCausally() ? TrainingReport.CAUSAL : TrainingReport.UNMASKED);
  }

  private double spentS(int kind) {
    return perStepS(rank -> rank.spentPs().isEmpty() ? 0 : rank.spentPs().get(kind));
  }

  /** The mean over the ranks of a time that each has spent on its finished steps. */
  private double perStepS(ToLongFunction<ProgressLog.RankRow> ps) {
    return ranks.stream()
        .mapToDouble(
            rank ->
                Time.seconds((double) ps.applyAsLong(rank))
                    / Math.max(1, roundSchedule.stepsIn(rank.rounds().count())))
        .average()
        .orElse(0);
  }
}
