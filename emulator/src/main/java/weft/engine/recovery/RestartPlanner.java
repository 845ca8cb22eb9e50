package weft.engine.recovery;

import com.google.common.math.LongMath;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import weft.engine.plan.RunPlan;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.fault.HealthTimeline;
import weft.input.Words;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.topology.Slice;
import weft.units.Time;
import weft.workload.core.PlacedJob;

/** Decides when and where the jobs of a run start again. */
final class RestartPlanner {
  /**
   * A job that stalls so often in a row, with no work kept and no change in the faults, would do so
   * for ever.
   */
  private static final int MOST_FRUITLESS_ATTEMPTS = 16;

  private final Scenario scenario;
  private final HealthTimeline health;

  /** By job: its fruitless attempts in a row, and its stalls. */
  private final Map<Integer, Integer> fruitless = new TreeMap<>();

  private final Map<Integer, Integer> stalls = new TreeMap<>();
  private String whyNoRestart = "";

  /** What a job was given, and when. */
  record Grant<T>(long atPs, T hardware) {}

  RestartPlanner(Scenario scenario, HealthTimeline health) {
    this.scenario = scenario;
    this.health = health;
  }

  /** Why the policy could not go on after the last stall; empty under {@code abort}. */
  String whyNoRestart() {
    return whyNoRestart;
  }

  /**
   * The GPU of each rank of a job's next attempt. It cannot have those that are {@code taken}, but
   * for its own.
   */
  Optional<Grant<List<Integer>>> gpusFor(
      PlacedJob job, AttemptEnd end, RestartRule rule, BitSet taken) {
    return firstGrant(
        job,
        end,
        rule.shortage(),
        alive -> choose(job, rule, taken, alive).map(chosen -> inOrderOfRanks(job.gpus(), chosen)));
  }

  /** The first time after {@code ps} at which a drain begins that a job might move for. */
  long nextDrainPs(long ps) {
    return scenario.recovery().policy() == RecoverySpec.Policy.ABORT
        ? Time.NEVER_PS
        : health.faults().stream()
            .filter(fault -> fault.type() == FaultType.DRAIN)
            .mapToLong(fault -> Math.max(1, fault.atPs()))
            .filter(atPs -> atPs > ps)
            .min()
            .orElse(Time.NEVER_PS);
  }

  /**
   * Whether a job leaves GPUs that a drain takes from it at a time. One that could never start
   * again stays on them.
   */
  boolean leavesDrained(PlacedJob job, RestartRule rule, BitSet taken, long ps) {
    BitSet drained =
        UsableGpus.at(
            scenario,
            new HealthTimeline(
                scenario.cluster().topology(),
                health.faults().stream().filter(fault -> fault.type() != FaultType.DRAIN).toList()),
            ps);
    drained.andNot(UsableGpus.at(scenario, health, ps));
    return !job.failed()
        && job.spec().savingTime().isPresent()
        && drained.intersects(rule.working(job.gpus()))
        && LongStream.iterate(ps, atPs -> atPs < RunPlan.LONGEST_PS, this::nextRepairPs)
            .anyMatch(atPs -> choose(job, rule, taken, usableAt(atPs)).isPresent());
  }

  /** Whether an elastic job that has stalled still has all GPUs of some replica. */
  boolean keepsAReplica(PlacedJob job, long ps) {
    BitSet left = RestartRule.setOf(job.gpus());
    health.faults().stream()
        .filter(
            fault ->
                fault.type().killsGpus() && fault.atPs() <= ps && fault.endPs() > job.startPs())
        .forEach(fault -> fault.target().gpus().forEach(left::clear));
    return scenario.recovery().policy() == RecoverySpec.Policy.ELASTIC
        && job.spec().ranksOn(left.cardinality()) > 0;
  }

  private static Optional<BitSet> choose(
      PlacedJob job, RestartRule rule, BitSet taken, BitSet alive) {
    BitSet others = (BitSet) taken.clone();
    job.gpus().forEach(others::clear);
    BitSet usable = rule.inService(alive);
    usable.andNot(others);
    return rule.choose(rule.working(job.gpus()), usable);
  }

  /** A repaired GPU joins an elastic job once its process has started. */
  private BitSet usableAt(long ps) {
    BitSet usable = UsableGpus.at(scenario, health, ps);
    if (scenario.recovery().rejoinPs() > 0) {
      usable.and(UsableGpus.at(scenario, health, ps - scenario.recovery().rejoinPs()));
    }
    return usable;
  }

  /** The slice with a spare cube in place of each that has lost a chip. */
  Optional<Grant<Slice>> cubesFor(PlacedJob job, AttemptEnd end, Slice slice) {
    return firstGrant(
        job, end, "there were too few spare cubes", usable -> withSpareCubes(slice, usable));
  }

  /**
   * The first time after {@code ps} at which a shrunk job looks whether it can grow; never, if
   * there is none.
   */
  long nextLookPs(PlacedJob job, RestartRule rule, long ps) {
    if (job.failed() || job.spec().savingTime().isEmpty() || !rule.isShrunk(job.gpus().size())) {
      return Time.NEVER_PS;
    }
    // A job that has only just started gets as long as its watchdog allows.
    long firstPs = job.startPs() + scenario.recovery().watchdog().ps();
    return ps < firstPs ? firstPs : nextRepairPs(ps);
  }

  /**
   * Whether a job restarts at a time to take GPUs back. One that has lost a rank cannot save its
   * work.
   */
  boolean grows(PlacedJob job, RestartRule rule, long ps) {
    if (nextLookPs(job, rule, ps - 1) != ps) {
      return false;
    }
    BitSet held = rule.working(job.gpus());
    List<Fault> begun = health.faults().stream().filter(fault -> fault.atPs() <= ps).toList();
    HealthTimeline lasting =
        new HealthTimeline(
            scenario.cluster().topology(),
            begun.stream().filter(fault -> fault.endPs() == Time.NEVER_PS).toList());
    return begun.stream()
            .filter(fault -> fault.type().killsGpus() && fault.endPs() > job.startPs())
            .noneMatch(fault -> fault.target().gpus().stream().anyMatch(held::get))
        && rule.grows(job.gpus().size(), usableAt(ps), UsableGpus.at(scenario, lasting, ps));
  }

  /** Asks for hardware when an attempt ends, and again after each repair. */
  private <T> Optional<Grant<T>> firstGrant(
      PlacedJob job, AttemptEnd end, String shortage, Function<BitSet, Optional<T>> fromUsable) {
    RecoverySpec recovery = scenario.recovery();
    if (recovery.policy() == RecoverySpec.Policy.ABORT) {
      return Optional.empty();
    }
    boolean stalled = end.stalled();
    int most = recovery.mostRestarts().orElse(Integer.MAX_VALUE);
    if (stalled && stalls.merge(end.job(), 1, Integer::sum) > most) {
      whyNoRestart =
          "recovery.max-restarts allows "
              + (most == 0 ? "no restart" : "only " + Words.count(most));
      return Optional.empty();
    }
    boolean inVain =
        stalled
            && end.reached().savedPs() <= job.startPs()
            && health.lastChangePs(end.atPs()) < job.startPs();
    int times = inVain ? fruitless.getOrDefault(end.job(), 0) + 1 : 0;
    fruitless.put(end.job(), times);
    boolean stuck = times >= MOST_FRUITLESS_ATTEMPTS;
    for (long atPs = stuck ? nextRepairPs(end.atPs()) : end.atPs();
        atPs < RunPlan.LONGEST_PS;
        atPs = nextRepairPs(atPs)) {
      Optional<T> hardware = fromUsable.apply(usableAt(atPs));
      if (hardware.isPresent()) {
        return Optional.of(new Grant<>(atPs, hardware.get()));
      }
    }
    whyNoRestart =
        end.atPs() >= RunPlan.LONGEST_PS
            ? "a run lasts 100 days at most"
            : (stuck ? "it had stalled " + times + " times in a row with nothing done" : shortage)
                + ", with no repair due that would help";
    return Optional.empty();
  }

  /** A repair counts once the whole fabric knows of it. */
  private long nextRepairPs(long afterPs) {
    return health.faults().stream()
        .mapToLong(
            fault ->
                LongMath.saturatedAdd(
                    fault.endPs(),
                    scenario.recovery().convergedAfterPs() + scenario.recovery().rejoinPs()))
        .filter(ps -> ps > afterPs)
        .min()
        .orElse(Time.NEVER_PS);
  }

  private List<Integer> inOrderOfRanks(List<Integer> before, BitSet chosen) {
    if (scenario.recovery().policy().shrinks()) {
      // Whole nodes come first, so that consecutive ranks still share a node as the algorithms
      // expect.
      return chosen.stream()
          .boxed()
          .collect(
              Collectors.groupingBy(
                  scenario.cluster().topology()::nodeOf, TreeMap::new, Collectors.toList()))
          .values()
          .stream()
          .sorted(Comparator.comparingInt(node -> -node.size()))
          .flatMap(List::stream)
          .toList();
    }
    // Ranks stay where they are, and each lost one takes the next new GPU.
    List<Integer> ranks = before.subList(0, chosen.cardinality());
    BitSet fresh = (BitSet) chosen.clone();
    ranks.forEach(fresh::clear);
    Iterator<Integer> spares = fresh.stream().iterator();
    List<Integer> gpus = new ArrayList<>();
    ranks.forEach(gpu -> gpus.add(chosen.get(gpu) ? gpu : spares.next()));
    return gpus;
  }

  private Optional<Slice> withSpareCubes(Slice slice, BitSet usable) {
    Iterator<Integer> spares =
        IntStream.range(0, scenario.cluster().topology().gpus() / Slice.CUBE_CHIPS)
            .filter(
                cube ->
                    usable.get(cube * Slice.CUBE_CHIPS, (cube + 1) * Slice.CUBE_CHIPS).cardinality()
                        == Slice.CUBE_CHIPS)
            .filter(cube -> !slice.cubes().contains(cube))
            .iterator();
    List<Integer> cubes = new ArrayList<>(slice.cubes());
    for (int cube :
        slice.chips().stream()
            .filter(chip -> !usable.get(chip))
            .map(chip -> chip / Slice.CUBE_CHIPS)
            .distinct()
            .toList()) {
      if (!spares.hasNext()) {
        return Optional.empty();
      }
      cubes.set(cubes.indexOf(cube), spares.next());
    }
    return Optional.of(slice.on(cubes));
  }
}
