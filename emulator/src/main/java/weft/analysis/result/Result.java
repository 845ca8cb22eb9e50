package weft.analysis.result;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import weft.event.TrafficCounters;
import weft.fault.FaultType;
import weft.input.Words;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.Finding;
import weft.workload.core.WorkloadBlock;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;

/**
 * The figures of a run, field for field as {@code result.json} has them. docs/reference/results.md
 * explains them.
 */
public record Result(
    int format,
    String status,
    @Nullable String reason,
    int gpus,
    double timeUs,
    @Nullable List<Double> timeRangeUs,
    String digest,
    Payload bytes,
    Network network,
    @JsonUnwrapped WorkloadBlock workload,
    List<FaultReport> faults,
    List<Restart> restarts,
    @Nullable List<Reconfiguration> reconfigurations,
    @Nullable List<PhaseReport> phases,
    @Nullable Energy energy,
    @Nullable List<String> deadlockCycle,
    @Nullable Double idealUs,
    @Nullable List<Finding> diagnosis,
    @Nullable Baseline baseline,
    @Nullable List<Trial> tried,
    @Nullable List<String> warnings,
    Engine engine) {
  public static final int FORMAT = 1;
  public static final String COMPLETED = WorkloadOutcome.COMPLETED;
  public static final String FAILED = WorkloadOutcome.FAILED;
  public static final String DEADLOCK = "deadlock";
  public static final String CANCELLED = WorkloadOutcome.CANCELLED;

  /** Bytes of payload, end to end. An hour on a large cluster moves more than a long holds. */
  public record Payload(
      @JsonProperty("sent") BigInteger allSent,
      @JsonProperty("delivered") BigInteger allDelivered,
      long dropped,
      long retransmitted,
      long inFlight) {
    public static Payload of(TrafficCounters counters) {
      BigInteger booked = BigDecimal.valueOf(Math.rint(counters.bookedBytes)).toBigInteger();
      return new Payload(
          booked.add(BigInteger.valueOf(counters.sentBytes)),
          booked.add(BigInteger.valueOf(counters.deliveredBytes)),
          counters.droppedBytes,
          counters.retransmittedBytes,
          counters.inFlightBytes());
    }

    /** At most the largest long. */
    public long sent() {
      return saturated(allSent);
    }

    /** At most the largest long. */
    public long delivered() {
      return saturated(allDelivered);
    }

    private static long saturated(BigInteger bytes) {
      return bytes.min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
    }
  }

  /** Congestion, and the chunk sizes that were used. */
  public record Network(
      int chunkBytes,
      @Nullable Integer nvlinkChunkBytes,
      long pfcPauses,
      long ecnMarks,
      long maxQueueBytes,
      long timeouts,
      long pfcWatchdogTrips,
      long trimmedPackets) {}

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
      int ranksAffected,
      @Nullable Double costUs,
      @Nullable Double tailCostUs,
      @Nullable Boolean costMeasured,
      @Nullable String job,
      @Nullable String state) {
    /** Whether it is a drain whose target stayed in use, as a job could not do without it. */
    public boolean staysInUse() {
      return type.equals(Words.of(FaultType.DRAIN)) && happenedUs != null && reroutedUs == null;
    }

    /** The same, with its cost. */
    public FaultReport costing(FaultCost cost) {
      return new FaultReport(
          type,
          target,
          happenedUs,
          detectedUs,
          throttledUs,
          reroutedUs,
          reconfiguredUs,
          repairedUs,
          recoveredUs,
          bytesLost,
          ranksAffected,
          cost.us,
          cost.tailUs,
          cost.measured,
          cost.job,
          state);
    }
  }

  /**
   * The time that a fault added to a run, or to the job that it delayed most.
   *
   * @param tailUs what it added to the slowest requests of a serving job
   * @param measured whether a run without it has shown that
   */
  public record FaultCost(
      double us, @Nullable Double tailUs, boolean measured, @Nullable String job) {}

  /** A new attempt at the job, which is named if it is one of several. */
  public record Restart(double atUs, int ranks, @Nullable String job) {
    public Restart(double atUs, int ranks) {
      this(atUs, ranks, null);
    }
  }

  /**
   * A change of the optical switches' circuits: when it began, when the mirrors had settled, and
   * when the links were up.
   */
  public record Reconfiguration(
      double atUs, double settledUs, double readyUs, int circuits, String change) {
    /** The reconfiguration as one line of text. */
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

  /**
   * The swing of power that the grid still sees with a battery, and the charge that smoothing it
   * took.
   */
  public record Battery(double gridSwingKw, double usedKwh) {}

  /** The same scenario without its faults. There is a slowdown only if both runs completed. */
  public record Baseline(String status, double timeUs, @Nullable Double slowdown) {}

  /** The links that a file of the fabric's state calls unhealthy, the dearest first. */
  @JsonProperty(access = JsonProperty.Access.READ_ONLY)
  @JsonInclude(JsonInclude.Include.NON_EMPTY)
  public List<Repair> repairs() {
    return Repair.inOrder(faults);
  }

  /** Absent unless the run is a replay. */
  @JsonProperty(access = JsonProperty.Access.READ_ONLY)
  public WorkloadReport.@Nullable ReplayTotals replay() {
    return workload.report().flatMap(WorkloadReport::replayTotals).orElse(null);
  }

  /** The jobs that shared the fabric; none if the scenario had one workload. */
  public List<WorkloadReport.JobSummary> jobSummaries() {
    return workload.report().map(WorkloadReport::jobSummaries).orElse(List.of());
  }

  /** The diagnosis of one of several jobs, or of the run. */
  public record Explanation(
      Optional<String> job,
      double timeUs,
      @Nullable Double idealUs,
      List<Finding> findings,
      boolean ofRequests) {
    /** What its findings are shares of, in words. */
    public String describe() {
      return ofRequests
          ? "where the slowest 1% of the requests spent their time"
          : String.format(
              Locale.ROOT,
              "the ideal of %s is %.0f%% of the %s",
              Time.ofMicros(Objects.requireNonNull(idealUs)),
              timeUs == 0 ? 100 : 100 * idealUs / timeUs,
              job.isPresent() ? "job" : "run");
    }
  }

  /** One for each job if they have their own, or else that of the run if it has one. */
  public List<Explanation> explanations() {
    List<Explanation> ofJobs =
        jobSummaries().stream()
            .flatMap(
                job ->
                    job
                        .diagnosis()
                        .map(
                            own ->
                                new Explanation(
                                    Optional.of(job.name()),
                                    job.timeUs(),
                                    own.idealUs(),
                                    own.findings(),
                                    job.report()
                                        .filter(WorkloadReport::servesRequests)
                                        .isPresent()))
                        .stream())
            .toList();
    return ofJobs.isEmpty() && diagnosis != null
        ? List.of(
            new Explanation(
                Optional.empty(),
                timeUs,
                idealUs,
                diagnosis,
                workload.report().filter(WorkloadReport::servesRequests).isPresent()))
        : ofJobs;
  }

  /** This result, set against that of the run without faults. */
  public Result against(Result healthy) {
    boolean comparable =
        status.equals(COMPLETED) && healthy.status.equals(COMPLETED) && healthy.timeUs > 0;
    return edited(
        next ->
            next.baseline =
                new Baseline(
                    healthy.status, healthy.timeUs, comparable ? timeUs / healthy.timeUs : null));
  }

  /** This result with its diagnosis, those of its jobs, and the costs of its faults. */
  public Result explained(
      WorkloadReport.JobFindings ofRun,
      List<WorkloadReport.JobFindings> ofJobs,
      List<FaultReport> priced) {
    return withReport(report -> report.withDiagnoses(ofJobs))
        .edited(
            next -> {
              next.faults = priced;
              next.idealUs = ofRun.idealUs();
              next.diagnosis = ofRun.findings();
            });
  }

  /** This result with the range of its time, and of those of its jobs that have one. */
  Result withRanges(List<Double> ofRun, List<Optional<List<Double>>> ofJobs) {
    return withReport(report -> report.withRanges(ofJobs)).edited(next -> next.timeRangeUs = ofRun);
  }

  /** The further runs that its workload asks for, such as each job's run alone. */
  public List<Scenario> workloadRuns(Scenario scenario) {
    return workload
        .report()
        .map(report -> report.referenceRuns(scenario, Engine.OPERATIONS.equals(engine.probes())))
        .orElse(List.of());
  }

  /** This result with what came of those. */
  public Result withWorkloadRuns(List<Result> outcomes) {
    return withReport(
        report -> report.withReferenceRuns(outcomes.stream().map(Result::workload).toList()));
  }

  /** The settings of each piece of its advice that has some. */
  public List<List<String>> advisedSettings() {
    return explanations().stream()
        .flatMap(each -> each.findings().stream())
        .map(Finding::settings)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  /** This result with the warnings of the text that its scenario was first read from. */
  public Result withWarnings(List<String> all) {
    return edited(next -> next.warnings = all.isEmpty() ? null : all);
  }

  /** This result, if at least so many JVMs worked on it and its further runs. */
  public Result onJvms(int jvms) {
    return edited(next -> next.engine = engine.onJvms(Math.max(jvms, engine.jvms)));
  }

  /** This result with what each piece of its advice really gains. */
  public Result withTrials(Function<List<String>, Result> runner) {
    return edited(
        next ->
            next.tried =
                advisedSettings().stream()
                    .map(settings -> Trial.of(settings, this, runner))
                    .toList());
  }

  private Result withReport(UnaryOperator<WorkloadReport> change) {
    return edited(next -> next.workload = WorkloadBlock.of(workload.report().map(change)));
  }

  private Result edited(Consumer<ResultDraft> edit) {
    ResultDraft next = new ResultDraft(this);
    edit.accept(next);
    return next.result();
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
      @Nullable Integer mirroredRails,
      @Nullable String probes,
      @Nullable Double emulatedShare,
      @Nullable Double auditError) {
    /** The probes of a run that skipped rounds. */
    public static final String ROUNDS = "rounds";

    /** Those of a run whose rounds were played. */
    public static final String OPERATIONS = "operations";

    public Engine onJvms(int count) {
      return new Engine(
          chunkHops,
          wallS,
          count,
          threads,
          actors,
          rounds,
          busiestHops,
          exchangedBytes,
          excerpts,
          mirroredRails,
          probes,
          emulatedShare,
          auditError);
    }
  }

  /**
   * What designs are ranked by: the time of the run or, of a serving job, of its slowest requests.
   */
  public double rankedUs() {
    return workload.report().flatMap(WorkloadReport::tailUs).orElse(timeUs);
  }
}
