package weft.analysis.result;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.units.Time;
import weft.workload.job.JobReport;
import weft.workload.training.TrainingReport;

/**
 * The figures of a run, field for field as {@code result.json} has them. docs/results.md explains
 * them.
 */
public record Result(
    int format,
    String status,
    @Nullable String reason,
    int gpus,
    double timeUs,
    String digest,
    Payload bytes,
    Network network,
    @Nullable Collective collective,
    @Nullable Flows flows,
    @Nullable TraceReport trace,
    @Nullable TrainingReport training,
    @Nullable List<JobReport> jobs,
    List<FaultReport> faults,
    List<Restart> restarts,
    @Nullable List<Reconfiguration> reconfigurations,
    @Nullable List<PhaseReport> phases,
    @Nullable Energy energy,
    @Nullable List<String> deadlockCycle,
    @Nullable Double idealUs,
    @Nullable List<Finding> diagnosis,
    @Nullable Baseline baseline,
    Engine engine) {
  public static final int FORMAT = 1;
  public static final String COMPLETED = "completed";
  public static final String FAILED = "failed";
  public static final String DEADLOCK = "deadlock";
  public static final String CANCELLED = "cancelled";

  /** Bytes of payload, end to end. */
  public record Payload(
      long sent, long delivered, long dropped, long retransmitted, long inFlight) {}

  /** Congestion, and the chunk sizes that were used. */
  public record Network(
      int chunkBytes,
      @Nullable Integer nvlinkChunkBytes,
      long pfcPauses,
      long ecnMarks,
      long maxQueueBytes,
      long timeouts,
      long pfcWatchdogTrips) {}

  /** Times and bandwidths are of one operation, and absent if none was finished. */
  public record Collective(
      String op,
      long sizeBytes,
      String algorithm,
      @Nullable String protocol,
      @Nullable Integer channels,
      int ranks,
      long count,
      @Nullable Double timeUs,
      @Nullable Double algbwGbs,
      @Nullable Double busbwGbs) {}

  /** The flows that finished, and Jain's index of their throughputs. */
  public record Flows(long count, @Nullable Spread fctUs, @Nullable Double fairness) {}

  /** The tasks of all ranks of a trace, and how many of them were finished. */
  public record TraceReport(int ranks, long tasks, long finished) {}

  /** A distribution; percentiles are by nearest rank. */
  public record Spread(double min, double mean, double p50, double p99, double max) {}

  /** One fault's timeline. A time is absent if the run ended first. */
  public record FaultReport(
      String type,
      String target,
      @Nullable Double happenedUs,
      @Nullable Double detectedUs,
      @Nullable Double throttledUs,
      @Nullable Double reroutedUs,
      @Nullable Double reconfiguredUs,
      @Nullable Double repairedUs,
      @Nullable Double recoveredUs,
      long bytesLost,
      int ranksAffected) {}

  /** A new attempt at the job. */
  public record Restart(double atUs, int ranks) {}

  /**
   * A change of the optical switches' circuits: when it began, the mirrors stood, and the links
   * were up.
   */
  public record Reconfiguration(
      double atUs, double settledUs, double readyUs, int circuits, String change) {
    /** In words. */
    public String describe() {
      return change
          + ": "
          + Words.count(circuits)
          + " circuits moved in "
          + Time.ofMicros(settledUs - atUs)
          + ", links up "
          + Time.ofMicros(readyUs - settledUs)
          + " later";
    }
  }

  /** One phase of a job that has several. It has no time unless it was finished. */
  public record PhaseReport(
      String op,
      long sizeBytes,
      String algorithm,
      @Nullable String shape,
      double startUs,
      @Nullable Double timeUs) {}

  /** What the whole cluster used and cost. */
  public record Energy(
      double joules,
      double facilityJoules,
      Map<String, Double> joulesByPart,
      @Nullable Double networkPjPerBit,
      double meanKw,
      double peakKw,
      double swingKw,
      @Nullable Battery battery,
      double costUsd,
      @Nullable Double usdPerExaflop,
      double hottestC) {}

  /** The swing that a battery leaves the grid, and how much of its charge that took. */
  public record Battery(double gridSwingKw, double usedKwh) {}

  /** The same scenario without its faults. There is a slowdown only if both runs completed. */
  public record Baseline(String status, double timeUs, @Nullable Double slowdown) {}

  /** This result, set against that of the run without faults. */
  public Result against(Result healthy) {
    boolean comparable =
        status.equals(COMPLETED) && healthy.status.equals(COMPLETED) && healthy.timeUs > 0;
    return with(
        jobs,
        new Baseline(healthy.status, healthy.timeUs, comparable ? timeUs / healthy.timeUs : null));
  }

  /** This result, with each of several jobs set against the result of running it alone. */
  public Result againstAlone(Function<String, Result> runAlone) {
    return jobs == null || jobs.size() == 1
        ? this
        : with(
            jobs.stream()
                .map(
                    job ->
                        job.status().equals(COMPLETED)
                            ? job.against(
                                Objects.requireNonNull(runAlone.apply(job.name()).jobs).get(0))
                            : job)
                .toList(),
            baseline);
  }

  private Result with(@Nullable List<JobReport> newJobs, @Nullable Baseline newBaseline) {
    return new Result(
        format,
        status,
        reason,
        gpus,
        timeUs,
        digest,
        bytes,
        network,
        collective,
        flows,
        trace,
        training,
        newJobs,
        faults,
        restarts,
        reconfigurations,
        phases,
        energy,
        deadlockCycle,
        idealUs,
        diagnosis,
        newBaseline,
        engine);
  }

  /** How the run was computed. Only this may differ between two runs of one scenario. */
  public record Engine(
      long chunkHops,
      double wallS,
      int jvms,
      int threads,
      int actors,
      long rounds,
      long busiestHops,
      long exchangedBytes,
      @Nullable Boolean excerpts,
      @Nullable Integer mirroredRails) {}
}
