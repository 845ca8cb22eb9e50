package weft.workload.training;

import com.fasterxml.jackson.annotation.JsonRootName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.input.Words;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.WorkloadBlock;
import weft.workload.core.WorkloadEvidence;
import weft.workload.core.WorkloadReport;

/**
 * A training job. Its times are those of one step, as the mean over the steps and ranks.
 *
 * @param exposedS the time that GPUs waited for each kind of collective
 * @param bubbleS the time that they waited for other stages, or for the slowest rank at the end
 * @param restartS what failures cost: lost work and the wait for a new attempt
 * @param stepsLost those that were done again after a restart
 * @param goodput the share of the run that its finished steps would take a healthy cluster
 * @param stepsPerS over the whole run, with a shrunk job's steps counted by their size
 * @param flopConvention how {@code tflopsPerGpu} and {@code mfu} count attention: {@link #CAUSAL}
 *     or {@link #UNMASKED}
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
    double memoryBytes,
    double checkpointS,
    double healthyStepTimeS,
    long stepsDone,
    long stepsLost,
    double goodput,
    double stepsPerS,
    String flopConvention)
    implements WorkloadReport {
  static final String CAUSAL = "causal";
  static final String UNMASKED = "unmasked";

  /** A goodput that the summary would show as 100%. */
  private static final double WHOLE = 0.9995;

  /**
   * The first step of a run that is emulated whole may have met a fault, so a step is run without
   * any.
   */
  @Override
  public List<Scenario> referenceRuns(Scenario scenario, boolean booked) {
    return booked || scenario.faults().isEmpty()
        ? List.of()
        : List.of(
            scenario
                .workload()
                .dataParallelism()
                .orElseThrow()
                .oneStep(ScenarioEdits.withoutFaults(scenario), false));
  }

  @Override
  public WorkloadReport withReferenceRuns(List<WorkloadBlock> outcomes) {
    double healthyS = outcomes.get(0).as(TrainingReport.class).healthyStepTimeS;
    return new TrainingReport(
        stepTimeS,
        tokensPerS,
        tflopsPerGpu,
        mfu,
        computeS,
        exposedS,
        bubbleS,
        restartS,
        memoryBytes,
        checkpointS,
        healthyS,
        stepsDone,
        stepsLost,
        Math.min(1, stepsPerS * healthyS),
        stepsPerS,
        flopConvention);
  }

  @Override
  public List<Map.Entry<String, String>> summaryLines() {
    List<Map.Entry<String, String>> lines =
        new ArrayList<>(
            List.of(
                Map.entry("Step", Time.ofMicros(stepTimeS * 1e6) + ": " + describeSplit()),
                Map.entry(
                    "Throughput",
                    String.format(
                        Locale.ROOT,
                        "%,.0f tokens/s, %.0f TFLOP/s a GPU, MFU %.1f%% (%s attention); about %.1f"
                            + " GB on a GPU",
                        tokensPerS,
                        tflopsPerGpu,
                        100 * mfu,
                        flopConvention,
                        memoryBytes / 1e9))));
    if (hasGoodputToShow()) {
      lines.add(
          Map.entry(
              "Goodput",
              String.format(
                  Locale.ROOT,
                  "%.1f%%; steps done %,d, lost %,d; a healthy step takes %s",
                  100 * goodput,
                  stepsDone,
                  stepsLost,
                  Time.ofMicros(healthyStepTimeS * 1e6))));
    }
    return lines;
  }

  @Override
  public Optional<WorkDone> workDone() {
    return Optional.of(new WorkDone(stepsDone, Optional.of(tokensPerS * stepTimeS)));
  }

  @Override
  public List<Headline> headlines() {
    return Stream.of(
            Headline.ofTime("step", "training.step_time_s", 1e6),
            Headline.ofCount("tokens/s", "training.tokens_per_s"),
            new Headline("MFU", "training.mfu", Words::percent),
            new Headline(
                "memory",
                "training.memory_bytes",
                bytes -> String.format(Locale.ROOT, "%,.1f GB", bytes / 1e9)),
            new Headline("goodput", "training.goodput", Words::percent))
        .filter(each -> !each.heading().equals("goodput") || hasGoodputToShow())
        .toList();
  }

  private boolean hasGoodputToShow() {
    return goodput < WHOLE || stepsDone != 1;
  }

  @Override
  public Optional<Shortcoming> shortcoming(long gpuMemoryBytes) {
    return memoryBytes <= gpuMemoryBytes
        ? Optional.empty()
        : Optional.of(
            new Shortcoming(
                Shortcoming.DOES_NOT_FIT,
                String.format(
                    Locale.ROOT,
                    "it needs about %,.0f GB on a GPU, which has %,.0f",
                    memoryBytes / 1e9,
                    gpuMemoryBytes / 1e9)));
  }

  /** The seconds of a step, by what they are spent on. */
  Map<String, Double> splitS() {
    Map<String, Double> parts = new LinkedHashMap<>(Map.of(WorkloadEvidence.COMPUTE, computeS));
    parts.putAll(exposedS);
    parts.put(WorkloadEvidence.BUBBLE, bubbleS);
    parts.put(WorkloadEvidence.CHECKPOINT, checkpointS);
    return parts;
  }

  @Override
  public double stepS(double runS) {
    return stepTimeS;
  }

  /** The shares of the step, in words. */
  private String describeSplit() {
    Map<String, Double> parts = splitS();
    parts.put("checkpoints", parts.remove(WorkloadEvidence.CHECKPOINT));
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
