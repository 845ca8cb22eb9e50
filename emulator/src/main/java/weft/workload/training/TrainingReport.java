package weft.workload.training;

import com.fasterxml.jackson.annotation.JsonRootName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.units.Time;
import weft.workload.core.ProgressLog;
import weft.workload.core.WorkloadReport;

/**
 * One step of a training job that completed, as the mean over its steps and ranks.
 *
 * @param exposedS the time that GPUs waited for each kind of collective
 * @param bubbleS the time that they waited for other stages, or for the slowest rank at the end
 * @param restartS what failures cost: lost work and the wait for a new attempt
 */
@JsonRootName("training")
public record TrainingReport(
    double stepTimeS,
    double tokensPerS,
    double tflopsPerGpu,
    double mfu,
    double computeS,
    Map<String, Double> exposedS,
    double bubbleS,
    double restartS,
    double memoryBytes)
    implements WorkloadReport {

  public static TrainingReport of(
      Training training, double peakTflops, List<ProgressLog.RankRow> ranks, long endPs) {
    double share = Time.seconds(1) / training.steps() / ranks.size();
    ToDoubleFunction<ToLongFunction<ProgressLog.RankRow>> meanS =
        ps -> share * ranks.stream().mapToDouble(ps::applyAsLong).sum();
    IntToDoubleFunction spentS = kind -> meanS.applyAsDouble(rank -> rank.spentPs().get(kind));
    Map<String, Double> exposedS = new LinkedHashMap<>();
    IntStream.range(TimeSplit.FIRST_GROUP, TimeSplit.FIRST_GROUP + Training.AXES.size())
        .forEach(
            kind ->
                exposedS.merge(TimeSplit.nameOf(kind), spentS.applyAsDouble(kind), Double::sum));
    double stepS = Time.seconds((double) endPs) / training.steps();
    double tflops = training.flopsPerStep() / stepS / ranks.size() / 1e12;
    return new TrainingReport(
        stepS,
        training.layout().tokensPerStep() / stepS,
        tflops,
        tflops / peakTflops,
        spentS.applyAsDouble(TimeSplit.COMPUTE),
        exposedS,
        spentS.applyAsDouble(TimeSplit.MESSAGES)
            + meanS.applyAsDouble(rank -> endPs - rank.finishedPs()),
        meanS.applyAsDouble(
            rank -> rank.finishedPs() - rank.spentPs().stream().mapToLong(Long::longValue).sum()),
        Math.rint(training.memoryBytes()));
  }

  @Override
  public List<Map.Entry<String, String>> summaryLines() {
    return List.of(
        Map.entry("Step", Time.ofMicros(stepTimeS * 1e6) + ": " + describeSplit()),
        Map.entry(
            "Throughput",
            String.format(
                Locale.ROOT,
                "%,.0f tokens/s, %.0f TFLOP/s a GPU, MFU %.1f%%; about %.1f GB on a GPU",
                tokensPerS,
                tflopsPerGpu,
                100 * mfu,
                memoryBytes / 1e9)));
  }

  @Override
  public double stepS(double runS) {
    return stepTimeS;
  }

  /** The shares of the step, in words. */
  private String describeSplit() {
    Map<String, Double> parts = new LinkedHashMap<>(Map.of("compute", computeS));
    parts.putAll(exposedS);
    parts.put("bubble", bubbleS);
    parts.put("restarts", restartS);
    return parts.entrySet().stream()
        .filter(part -> part.getValue() > stepTimeS / 2000)
        .map(
            part ->
                String.format(
                    Locale.ROOT, "%s %.1f%%", part.getKey(), 100 * part.getValue() / stepTimeS))
        .collect(Collectors.joining(", "));
  }
}
