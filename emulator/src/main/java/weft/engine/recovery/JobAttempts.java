package weft.engine.recovery;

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
import weft.fault.HealthTimeline;
import weft.input.Words;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.JobPhase;
import weft.scenario.spec.RecoverySpec.Policy;
import weft.scenario.spec.Scenario;
import weft.topology.OpticalPod;
import weft.topology.Slice;
import weft.topology.Topology;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;

/** The attempts of a job. They follow from its stalls alone, so every shard keeps an equal copy. */
public final class JobAttempts {
  private static final int MOST_RESTARTS = 16;

  /** Traffic in flight has drained after this many crossings of a circuit. */
  private static final int CROSSINGS_TO_DRAIN = 4;

  private final Scenario scenario;
  private final HealthTimeline health;
  private final List<Attempt> attempts = new ArrayList<>();
  private final List<AttemptEnd> ends = new ArrayList<>();
  private String whyNoRestart = "";

  public JobAttempts(Scenario scenario, HealthTimeline health, Workload workload) {
    this.scenario = scenario;
    this.health = health;
    add(
        0,
        IntStream.range(0, scenario.ranks()).boxed().toList(),
        new Attempt.Progress(0, 0, 0, false),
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

  /** How each attempt ended. */
  public List<AttemptEnd> ends() {
    return new ArrayList<>(ends);
  }

  public boolean hasNextPhase() {
    return current().progress().phase() + 1 < scenario.phases().size();
  }

  /** Why the policy could not go on after the last stall; empty under {@code abort}. */
  public String whyNoRestart() {
    return whyNoRestart;
  }

  /** The GPUs of the current attempt that are dead or cut off at a time. */
  public List<Integer> lostAt(long ps) {
    BitSet usable = UsableGpus.at(scenario, health, ps);
    return current().gpus().stream().filter(gpu -> !usable.get(gpu)).toList();
  }

  /** Begins the next phase, or applies the policy. Returns whether there is a new attempt. */
  public boolean recover(AttemptEnd end) {
    ends.add(end);
    Policy policy = scenario.recovery().policy();
    if (end.phaseOver()) {
      beginNextPhase(end.atPs());
    } else if (policy != Policy.ABORT
        && attempts.size() - current().progress().phase() > MOST_RESTARTS) {
      whyNoRestart = "it had restarted " + MOST_RESTARTS + " times";
    } else if (policy == Policy.SPARE && current().slice().isPresent()) {
      swapCubes(end, current().slice().get());
    } else if (policy != Policy.ABORT) {
      moveRanks(end, policy);
    }
    return attempts.size() > ends.size();
  }

  private void beginNextPhase(long endedPs) {
    ClusterSpec cluster = scenario.cluster();
    Attempt last = current();
    int phase = last.progress().phase() + 1;
    // The other devices learn of the end one hop later.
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
        new Attempt.Progress(phase, startPs, 0, last.progress().relocated()),
        slice,
        rewiring);
  }

  private void swapCubes(AttemptEnd end, Slice slice) {
    BitSet usable = UsableGpus.at(scenario, health, end.atPs());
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
            : Optional.of(rewiring(end.atPs(), next, Words.some(swaps)));
    start(
        rewiring.map(Attempt.Rewiring::readyPs).orElse(end.atPs())
            + scenario.recovery().restart().ps(),
        next.chips(),
        after(end, false),
        Optional.of(next),
        rewiring);
  }

  private void moveRanks(AttemptEnd end, Policy policy) {
    BitSet usable = UsableGpus.at(scenario, health, end.atPs());
    List<Integer> gpus = policy == Policy.SHRINK ? shrunk(usable) : withSpares(usable);
    int fewest =
        policy == Policy.SPARE ? current().gpus().size() : scenario.workload().fewestRanks();
    if (gpus.size() < fewest) {
      whyNoRestart =
          policy == Policy.SPARE ? "too few spare GPUs were left" : "too few GPUs were left";
    } else {
      start(
          end.atPs() + scenario.recovery().restart().ps(),
          gpus,
          after(end, true),
          current().slice(),
          Optional.empty());
    }
  }

  private Attempt.Progress after(AttemptEnd end, boolean relocated) {
    Attempt.Progress progress = current().progress();
    return new Attempt.Progress(
        progress.phase(),
        progress.beganPs(),
        progress.finishedBefore() + end.finished(),
        relocated);
  }

  private Attempt.Rewiring rewiring(long atPs, Slice next, String change) {
    ClusterSpec cluster = scenario.cluster();
    ClusterSpec.NvLink links = cluster.nvlink().orElseThrow();
    long settledPs = atPs + cluster.ocs().mirrorTime().ps();
    long linkUpPs =
        Math.max(
            cluster.ocs().linkUpTime().ps(),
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
      Attempt.Progress progress,
      Optional<Slice> slice,
      Optional<Attempt.Rewiring> rewiring) {
    JobPhase phase = scenario.phases().get(progress.phase());
    add(
        startPs,
        gpus,
        progress,
        Workload.of(
            phase.workload(),
            new WorkloadRequest(
                scenario,
                phase.slice(),
                gpus.size(),
                progress.finishedBefore(),
                progress.relocated(),
                0)),
        slice,
        rewiring);
  }

  private void add(
      long startPs,
      List<Integer> gpus,
      Attempt.Progress progress,
      Workload workload,
      Optional<Slice> slice,
      Optional<Attempt.Rewiring> rewiring) {
    BitSet members = new BitSet();
    gpus.forEach(members::set);
    attempts.add(
        new Attempt(attempts.size(), startPs, gpus, members, progress, workload, slice, rewiring));
  }

  /**
   * Whole nodes come first, so that consecutive ranks still share a node as the algorithms expect.
   */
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
