package weft.job;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.fault.Health;
import weft.input.Words;
import weft.scenario.ClusterSpec;
import weft.scenario.RecoverySpec.Policy;
import weft.scenario.Scenario;
import weft.scenario.WorkloadSpec;
import weft.topology.OpticalPod;
import weft.topology.Slice;
import weft.topology.Topology;
import weft.workload.Workload;

/** The attempts of a job. They follow from its stalls alone, so every shard keeps an equal copy. */
public final class Job {
  private static final int MOST_RESTARTS = 16;

  /** What was under way has died out after so many crossings of a circuit. */
  private static final int CROSSINGS_TO_DRAIN = 4;

  private final Scenario scenario;
  private final Health health;
  private final List<Attempt> attempts = new ArrayList<>();
  private final List<Stall> stalls = new ArrayList<>();
  private String whyNoRestart = "";

  public Job(Scenario scenario, Health health, Workload workload) {
    this.scenario = scenario;
    this.health = health;
    add(
        0,
        IntStream.range(0, scenario.ranks()).boxed().toList(),
        new Attempt.Stage(0, 0, 0, false),
        workload,
        scenario.cluster().topology().slice(),
        Optional.empty());
  }

  public Attempt current() {
    return attempts.get(attempts.size() - 1);
  }

  public List<Attempt> attempts() {
    return Collections.unmodifiableList(attempts);
  }

  /** The one that ended each attempt. */
  public List<Stall> stalls() {
    return new ArrayList<>(stalls);
  }

  public boolean hasNextPhase() {
    return current().stage().phase() + 1 < scenario.phases().size();
  }

  /** Why the policy could not go on after the last stall; empty under {@code abort}. */
  public String whyNoRestart() {
    return whyNoRestart;
  }

  /** The GPUs of the current attempt that are dead or cut off at a time. */
  public List<Integer> lostAt(long ps) {
    BitSet usable = Survivors.at(scenario, health, ps);
    return current().gpus().stream().filter(gpu -> !usable.get(gpu)).toList();
  }

  /** Begins the next phase, or applies the policy. Returns whether there is a new attempt. */
  public boolean recover(Stall stall) {
    stalls.add(stall);
    Policy policy = scenario.recovery().policy();
    if (stall.phaseOver()) {
      beginNextPhase(stall.atPs());
    } else if (policy != Policy.ABORT
        && attempts.size() - current().stage().phase() > MOST_RESTARTS) {
      whyNoRestart = "it had restarted " + MOST_RESTARTS + " times";
    } else if (policy == Policy.SPARE && current().slice().isPresent()) {
      swapCubes(stall, current().slice().get());
    } else if (policy != Policy.ABORT) {
      moveRanks(stall, policy);
    }
    return attempts.size() > stalls.size();
  }

  private void beginNextPhase(long endedPs) {
    ClusterSpec cluster = scenario.cluster();
    Attempt last = current();
    int phase = last.stage().phase() + 1;
    // Word of the end takes a hop to spread.
    long atPs = endedPs + cluster.linkLatency().ps() + cluster.switchLatency().ps();
    Optional<Slice> slice =
        last.slice()
            .map(before -> scenario.phases().get(phase).slice().orElseThrow().on(before.cubes()));
    Optional<Attempt.Rewiring> rewiring =
        slice
            .filter(next -> !next.toString().equals(last.slice().orElseThrow().toString()))
            .map(next -> rewiring(atPs, next, last.slice().orElseThrow() + " to " + next));
    long startPs = rewiring.map(Attempt.Rewiring::readyPs).orElse(atPs);
    start(
        startPs,
        last.gpus(),
        new Attempt.Stage(phase, startPs, 0, last.stage().relocated()),
        slice,
        rewiring);
  }

  private void swapCubes(Stall stall, Slice slice) {
    BitSet usable = Survivors.at(scenario, health, stall.atPs());
    IntPredicate whole =
        cube ->
            usable.get(cube * Slice.CUBE_CHIPS, (cube + 1) * Slice.CUBE_CHIPS).cardinality()
                == Slice.CUBE_CHIPS;
    Iterator<Integer> spares =
        IntStream.range(0, scenario.cluster().topology().gpus() / Slice.CUBE_CHIPS)
            .filter(whole)
            .filter(cube -> !slice.cubes().contains(cube))
            .iterator();
    List<Integer> cubes = new ArrayList<>(slice.cubes());
    List<String> swaps = new ArrayList<>();
    for (int cube :
        slice.chips().stream()
            .filter(chip -> !usable.get(chip))
            .map(chip -> chip / Slice.CUBE_CHIPS)
            .distinct()
            .toList()) {
      if (!spares.hasNext()) {
        whyNoRestart = "there was no spare cube for cube/" + cube;
        return;
      }
      int spare = spares.next();
      cubes.set(cubes.indexOf(cube), spare);
      swaps.add("cube/" + spare + " for cube/" + cube);
    }
    Slice next = slice.on(cubes);
    Optional<Attempt.Rewiring> rewiring =
        swaps.isEmpty()
            ? Optional.empty()
            : Optional.of(rewiring(stall.atPs(), next, Words.some(swaps)));
    start(
        rewiring.map(Attempt.Rewiring::readyPs).orElse(stall.atPs())
            + scenario.recovery().restart().ps(),
        next.chips(),
        after(stall, false),
        Optional.of(next),
        rewiring);
  }

  private void moveRanks(Stall stall, Policy policy) {
    BitSet usable = Survivors.at(scenario, health, stall.atPs());
    List<Integer> gpus = policy == Policy.SHRINK ? shrunk(usable) : withSpares(usable);
    int fewest =
        policy == Policy.SPARE
            ? current().gpus().size()
            : scenario.workload() instanceof WorkloadSpec.Flows ? 2 : 1;
    if (gpus.size() < fewest) {
      whyNoRestart =
          policy == Policy.SPARE ? "too few spare GPUs were left" : "too few GPUs were left";
    } else {
      start(
          stall.atPs() + scenario.recovery().restart().ps(),
          gpus,
          after(stall, true),
          current().slice(),
          Optional.empty());
    }
  }

  private Attempt.Stage after(Stall stall, boolean relocated) {
    Attempt.Stage stage = current().stage();
    return new Attempt.Stage(
        stage.phase(), stage.beganPs(), stage.finishedBefore() + stall.finished(), relocated);
  }

  private Attempt.Rewiring rewiring(long atPs, Slice next, String change) {
    ClusterSpec cluster = scenario.cluster();
    ClusterSpec.NvLink links = cluster.nvlink().orElseThrow();
    long settledPs = atPs + cluster.outskirts().mirrorTime().ps();
    long linkUpPs =
        Math.max(
            cluster.outskirts().linkUpTime().ps(),
            CROSSINGS_TO_DRAIN * (links.latency().ps() + links.fibreLatency().ps()));
    return new Attempt.Rewiring(
        atPs,
        settledPs,
        settledPs + linkUpPs,
        ((OpticalPod) cluster.topology()).circuitsMoved(current().slice().orElseThrow(), next),
        change);
  }

  private void start(
      long startPs,
      List<Integer> gpus,
      Attempt.Stage stage,
      Optional<Slice> slice,
      Optional<Attempt.Rewiring> rewiring) {
    add(
        startPs,
        gpus,
        stage,
        Workload.of(
            scenario,
            scenario.phases().get(stage.phase()),
            gpus.size(),
            stage.finishedBefore(),
            stage.relocated()),
        slice,
        rewiring);
  }

  private void add(
      long startPs,
      List<Integer> gpus,
      Attempt.Stage stage,
      Workload workload,
      Optional<Slice> slice,
      Optional<Attempt.Rewiring> rewiring) {
    BitSet members = new BitSet();
    gpus.forEach(members::set);
    attempts.add(
        new Attempt(attempts.size(), startPs, gpus, members, stage, workload, slice, rewiring));
  }

  /** Whole nodes come first, so that algorithms still find a node in each run of ranks. */
  private List<Integer> shrunk(BitSet usable) {
    Topology topology = scenario.cluster().topology();
    Map<Integer, List<Integer>> byNode =
        current().gpus().stream()
            .filter(usable::get)
            .collect(Collectors.groupingBy(topology::nodeOf, TreeMap::new, Collectors.toList()));
    return byNode.values().stream()
        .sorted(Comparator.comparingInt(node -> -node.size()))
        .flatMap(List::stream)
        .toList();
  }

  /** Each lost rank moves to a free GPU; one that finds none is left out. */
  private List<Integer> withSpares(BitSet usable) {
    BitSet free = (BitSet) usable.clone();
    free.andNot(current().members());
    Iterator<Integer> spares = free.stream().iterator();
    List<Integer> gpus = new ArrayList<>();
    for (int gpu : current().gpus()) {
      if (usable.get(gpu) || spares.hasNext()) {
        gpus.add(usable.get(gpu) ? gpu : spares.next());
      }
    }
    return gpus;
  }
}
