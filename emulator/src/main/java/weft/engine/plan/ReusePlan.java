package weft.engine.plan;

import com.google.common.primitives.Doubles;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.CongestionSpec;
import weft.scenario.spec.EngineSpec;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.trace.Trace;
import weft.transport.ChunkSizes;
import weft.workload.core.Demand;
import weft.workload.core.GroupTraffic;
import weft.workload.core.JobStream;
import weft.workload.core.PlacedJob;

/**
 * How a run reuses times. Nothing here depends on its faults, so an injection never changes how a
 * run is computed.
 *
 * @param wholeRounds whether all jobs are emulated together and their steady rounds skipped;
 *     otherwise the rounds are played operation by operation
 * @param byClass whether there are so many jobs that their like operations share excerpts
 * @param excerptHops the work that the excerpt of one operation should keep to
 * @param streamHops the work that the excerpt of one group's streams should keep to
 * @param railHops the work above which one rail of an operation stands for all, if the rails are
 *     alike
 * @param chunkHops an estimate of the work of all excerpts on a healthy cluster
 * @param mirroredRails the most rails that one stands for
 */
public record ReusePlan(
    boolean wholeRounds,
    boolean byClass,
    double excerptHops,
    double streamHops,
    double railHops,
    double chunkHops,
    int mirroredRails) {
  /** A ring is emulated twice, once for this many times the steps, which shows its pace. */
  public static final int LONG_OVER_SHORT = 3;

  /**
   * An operation that runs back to back is emulated once and this many times, which shows its pace.
   */
  private static final int REPETITIONS = 3;

  private static final int MANY_REPETITIONS = 40;
  private static final double LITTLE_HOPS = 2e5;

  /** Up to this many chunk-hops, a run is emulated whole even with shortcuts on. */
  public static final long WHOLE_HOPS = 8_000_000;

  /** The operations of a run share this much work, within the two limits below. */
  private static final double SHARED_HOPS = 3e7;

  private static final double LEAST_EXCERPT_HOPS = 3e5;
  private static final int FEWEST_STEPS = 4;

  /** Reuse has to save this factor. A whole run has exact queues, and can use several JVMs. */
  private static final double LEAST_SAVING = 2;

  /** Booking an operation costs a chunk-hop for this many scripts that it could meet. */
  private static final double SCRIPTS_PER_HOP = 20;

  /**
   * Whole rounds are emulated if those of all changes should take at most this work. Less is spent
   * on jobs that need the fabric less.
   */
  private static final double ALL_ROUNDS_HOPS = 4e8;

  /** One job has no rivals that drift against it, so excerpts serve it well. */
  private static final double ONE_JOB_ROUND_HOPS = 4e6;

  /** About so many cycles are emulated for the first pace, and one more for each job that ends. */
  private static final int CYCLES_TO_MEASURE = 4;

  /**
   * Past this work for the excerpts of all jobs, like operations share one, and streams are
   * shorter.
   */
  private static final double MOST_HOPS_JOB_BY_JOB = 1.5e8;

  private static final double STREAM_HOPS_BY_CLASS = 1.5e6;

  /** Empty if the run is emulated whole. {@code roundHops} is the work of one repetition. */
  static Optional<ReusePlan> of(
      Scenario scenario, List<PlacedJob> jobs, Demand demand, ChunkSizes chunks, double roundHops) {
    EngineSpec engine = scenario.engine();
    long wholeHops = engine.wholeHops().orElse(WHOLE_HOPS);
    double repetitions = repetitions(scenario, demand);
    boolean mayRewire =
        scenario.cluster().topology().slice().isPresent()
            && scenario.recovery().policy() != RecoverySpec.Policy.ABORT;
    if (!engine.shortcuts() || scenario.phases().size() > 1 || mayRewire) {
      return Optional.empty();
    }
    if (jobs.stream().anyMatch(job -> job.workload().booksOperations())) {
      return Optional.of(ofRounds(roundHops * repetitions));
    }
    if (roundHops * repetitions <= wholeHops) {
      return Optional.empty();
    }
    RoundCost round = RoundCost.of(scenario, jobs, chunks);
    boolean scripted = jobs.stream().allMatch(job -> job.workload().scripted().isPresent());
    if (suitsRounds(round, jobs)
        && (!scripted || round.chunkHops() <= mostRoundHops(engine, round, jobs.size()))) {
      double hops =
          Math.min(roundHops * repetitions, round.chunkHops() * (CYCLES_TO_MEASURE + jobs.size()));
      return wholeHops == 0 || round.mostCycles() > CYCLES_TO_MEASURE
          ? Optional.of(ofRounds(hops))
          : Optional.empty();
    }
    return scripted ? ofOperations(scenario, jobs, roundHops * repetitions) : Optional.empty();
  }

  /**
   * A replay always repeats steps that it has timed. With many jobs, like operations share an
   * excerpt.
   */
  static ReusePlan ofReplay(Scenario scenario, JobStream jobs) {
    EngineSpec engine = scenario.engine();
    List<StageOperation> operations =
        jobs.samples().stream()
            .flatMap(
                job ->
                    StageOperation.distinct(
                        StageOperation.byTask(
                            job.scripted(), job.scripted().roundSchedule().step()))
                        .stream())
            .toList();
    double jobsEach = (double) jobs.arrivals().size() / Math.max(1, jobs.samples().size());
    double excerptHops =
        engine
            .excerptHops()
            .map(Long::doubleValue)
            .orElse(
                Doubles.constrainToRange(
                    SHARED_HOPS / 2 / jobsEach / Math.max(1, operations.size()),
                    LEAST_EXCERPT_HOPS,
                    WHOLE_HOPS));
    double railHops = railHops(scenario, engine.wholeHops().orElse(WHOLE_HOPS));
    double ownHops =
        2
            * jobsEach
            * new ReusePlan(false, false, excerptHops, engine.streamHops(), railHops, 0, 1)
                .hopsOf(operations, scenario);
    boolean byClass = engine.shortcuts() && jobsEach > 1 && ownHops > SHARED_HOPS;
    return new ReusePlan(
        false,
        byClass,
        excerptHops,
        Math.min((double) engine.streamHops(), byClass ? 2 * excerptHops : Double.MAX_VALUE),
        railHops,
        byClass ? MOST_HOPS_JOB_BY_JOB / 2 : SHARED_HOPS / 2 + ownHops,
        1);
  }

  /**
   * One round of one job has nothing to skip. But excerpts of single sends miss what they share of
   * a queue pair.
   */
  private static boolean suitsRounds(RoundCost round, List<PlacedJob> jobs) {
    return round.mostCycles() > 1
        || (round.mostCycles() == 1
            && (jobs.size() > 1 || jobs.get(0).scripted().roundSchedule().step().width() == 1));
  }

  private static ReusePlan ofRounds(double hops) {
    return new ReusePlan(true, false, 0, 0, Double.POSITIVE_INFINITY, hops, 1);
  }

  private static double mostRoundHops(EngineSpec engine, RoundCost round, int jobs) {
    return engine
        .roundHops()
        .map(Long::doubleValue)
        .orElse(
            Math.max(
                ONE_JOB_ROUND_HOPS,
                jobs == 1
                    ? 0
                    : ALL_ROUNDS_HOPS * round.fabricShare() / (CYCLES_TO_MEASURE + jobs)));
  }

  private static Optional<ReusePlan> ofOperations(
      Scenario scenario, List<PlacedJob> jobs, double allHops) {
    EngineSpec engine = scenario.engine();
    long wholeHops = engine.wholeHops().orElse(WHOLE_HOPS);
    List<StageOperation> operations = new ArrayList<>();
    double bookingHops = 0;
    for (PlacedJob job : jobs) {
      for (Trace trace : job.scripted().roundSchedule().traces()) {
        List<StageOperation> own =
            StageOperation.distinct(StageOperation.byTask(job.scripted(), trace));
        operations.addAll(own);
        bookingHops +=
            own.stream().mapToDouble(StageOperation::count).sum()
                * trace.scripts().size()
                / SCRIPTS_PER_HOP;
      }
    }
    // Under congestion control an excerpt is run at least twice.
    int runs = scenario.network().congestion() instanceof CongestionSpec.Off ? 1 : 2;
    ReusePlan limits =
        new ReusePlan(
            false,
            false,
            engine
                .excerptHops()
                .map(Long::doubleValue)
                .orElse(
                    Doubles.constrainToRange(
                        SHARED_HOPS / runs / Math.max(1, operations.size()),
                        LEAST_EXCERPT_HOPS,
                        WHOLE_HOPS)),
            engine.streamHops(),
            railHops(scenario, wholeHops),
            0,
            1);
    Topology topology = scenario.cluster().topology();
    if (jobs.size() > 1 && runs * limits.hopsOf(operations, scenario) > MOST_HOPS_JOB_BY_JOB) {
      limits =
          new ReusePlan(
              false,
              true,
              limits.excerptHops,
              Math.min(limits.streamHops, STREAM_HOPS_BY_CLASS),
              limits.railHops,
              0,
              1);
    }
    double hops = runs * limits.hopsOf(operations, scenario);
    ReusePlan chosen = limits;
    boolean pays = wholeHops == 0 || LEAST_SAVING * (hops + bookingHops) < allHops;
    return !pays
        ? Optional.empty()
        : Optional.of(
            new ReusePlan(
                false,
                limits.byClass,
                limits.excerptHops,
                limits.streamHops,
                limits.railHops,
                hops,
                operations.stream()
                    .mapToInt(each -> chosen.railsOf(each, topology))
                    .max()
                    .orElse(1)));
  }

  /** Into how many like rails an operation is divided; 1 if it is not. */
  public int railsOf(StageOperation operation, Topology topology) {
    return operation.groups() == 1
            && operation.chunkHops() > railHops
            && operation.traffic(0).keepsRailsApart()
            && operation.members(0).length
                == topology.nodeOf(operation.members(0).length) * topology.gpusPerNode()
        ? topology.gpusPerNode()
        : 1;
  }

  /**
   * The steps to emulate, so that traffic of so many chunk-hops keeps to the limit as far as it
   * can.
   */
  public int stepsOf(GroupTraffic traffic, double hops) {
    if (traffic.streams()) {
      double share = streamHops / Math.min(hops, traffic.chunkHops());
      return share * LEAST_SAVING > 1
          ? traffic.steps()
          : LONG_OVER_SHORT * (int) Math.max(1, share * traffic.steps() / LONG_OVER_SHORT);
    }
    int unit = LONG_OVER_SHORT * Math.max(FEWEST_STEPS, traffic.periodSteps());
    double steps = unit * Math.max(1, Math.floor(traffic.steps() * excerptHops / hops / unit));
    return traffic.periodSteps() > 0 && 2 * steps <= traffic.steps()
        ? (int) steps
        : traffic.steps();
  }

  /** The steps of one group that keep to some work, as far as its traffic can be shortened. */
  public static int stepsWithin(GroupTraffic traffic, double hops) {
    return new ReusePlan(false, false, hops, hops, 0, 0, 1).stepsOf(traffic, traffic.chunkHops());
  }

  /** The same, with excerpts that may be so many times as large. */
  public ReusePlan widened(double factor) {
    return new ReusePlan(
        wholeRounds, byClass, factor * excerptHops, streamHops, railHops, 0, mirroredRails);
  }

  /**
   * The repetitions to emulate back to back for their pace; 0 if the first stands for all. Without
   * a root they overlap by a few percent at most, which is worth the work only if that is small, or
   * is for many.
   */
  public int repetitionsOf(GroupTraffic traffic, double hops) {
    GroupTraffic.Repeats repeats = traffic.repeats();
    boolean worth =
        repeats.hasRoot()
            || (repeats.count() >= MANY_REPETITIONS && !byClass)
            || hops <= LITTLE_HOPS;
    return worth && repeats.count() > 1 ? (int) Math.min(REPETITIONS, repeats.count()) : 0;
  }

  /** Without hashes, operations of one kind mostly come out alike, and share an excerpt. */
  private double hopsOf(List<StageOperation> operations, Scenario scenario) {
    boolean hashed = scenario.network().routing() == NetworkSpec.RoutingMode.ECMP;
    Map<Object, Double> byExcerpt = new LinkedHashMap<>();
    operations.forEach(
        each ->
            byExcerpt.merge(
                hashed && !byClass ? each : List.of(each.kind(), each.members(0).length),
                hopsOf(each, scenario.cluster().topology()),
                Math::max));
    return byExcerpt.values().stream().mapToDouble(Double::doubleValue).sum();
  }

  private double hopsOf(StageOperation operation, Topology topology) {
    GroupTraffic traffic = operation.traffic(0);
    double hops =
        operation.chunkHops()
            * stepsOf(traffic, operation.chunkHops() / railsOf(operation, topology))
            / Math.max(1, traffic.steps());
    return Math.max(
            hops / operation.groups() / railsOf(operation, topology), Math.min(hops, excerptHops))
        * (hops < operation.chunkHops()
            ? 1 + 1.0 / LONG_OVER_SHORT
            : 1 + repetitionsOf(traffic, hops / railsOf(operation, topology)));
  }

  /**
   * Rails are alike if they do not contend, and no hash, random loss or marking makes one differ.
   * Otherwise the worst stands for all only where the work would be out of reach.
   */
  private static double railHops(Scenario scenario, long wholeHops) {
    Topology topology = scenario.cluster().topology();
    NetworkSpec network = scenario.network();
    if (!topology.hasLikeRails() || topology.bisectionLinks() < topology.gpus() / 2.0) {
      return Double.POSITIVE_INFINITY;
    }
    boolean alike =
        !network.routing().hashes()
            && network.flowControl().isLossless()
            && network.congestion() instanceof CongestionSpec.Off;
    return alike
        ? (double) scenario.engine().excerptHops().orElse(wholeHops)
        : LEAST_SAVING * scenario.engine().streamHops();
  }

  /**
   * A run without any end is there to be watched, so it is emulated whole if one repetition is
   * small.
   */
  private static double repetitions(Scenario scenario, Demand demand) {
    if (Double.isFinite(demand.repetitions())) {
      return demand.repetitions();
    }
    double leastPs = leastPs(scenario.cluster(), demand, scenario.ranks());
    return scenario.engine().stopAt().map(end -> Math.max(1, end.ps() / leastPs)).orElse(1.0);
  }

  /** The time that one repetition needs on idle links. */
  static double leastPs(ClusterSpec cluster, Demand demand, int ranks) {
    return cluster.launchLatency().ps()
        + cluster.longestRoundTripPs()
        + (demand.bytes(Medium.FABRIC) * cluster.linkSpeed().psPerByte()
                + demand.bytes(Medium.NVLINK)
                    * cluster
                        .nvlink()
                        .map(links -> links.payloadRate(links.linksPerGpu()).psPerByte())
                        .orElse(0.0))
            / ranks;
  }
}
