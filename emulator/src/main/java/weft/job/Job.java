package weft.job;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.fault.Health;
import weft.scenario.RecoverySpec.Policy;
import weft.scenario.Scenario;
import weft.scenario.WorkloadSpec;
import weft.topology.Topology;
import weft.workload.Workload;

/** The attempts of a job. They follow from its stalls alone, so every shard keeps an equal copy. */
public final class Job {
  private static final int MOST_RESTARTS = 16;

  private final Scenario scenario;
  private final Health health;
  private final List<Attempt> attempts = new ArrayList<>();
  private final List<Stall> stalls = new ArrayList<>();
  private String whyNoRestart = "";

  public Job(Scenario scenario, Health health, Workload workload) {
    this.scenario = scenario;
    this.health = health;
    attempts.add(
        new Attempt(0, 0, IntStream.range(0, scenario.ranks()).boxed().toList(), 0, workload));
  }

  public Attempt current() {
    return attempts.get(attempts.size() - 1);
  }

  public List<Attempt> attempts() {
    return Collections.unmodifiableList(attempts);
  }

  public List<Stall> stalls() {
    return new ArrayList<>(stalls);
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

  /** Applies the policy. Returns whether there is a new attempt. */
  public boolean recover(Stall stall) {
    stalls.add(stall);
    Policy policy = scenario.recovery().policy();
    if (policy == Policy.ABORT) {
      return false;
    }
    long startPs = stall.atPs() + scenario.recovery().restart().ps();
    BitSet usable = Survivors.at(scenario, health, stall.atPs());
    List<Integer> gpus = policy == Policy.SHRINK ? shrunk(usable) : withSpares(usable);
    int fewest =
        policy == Policy.SPARE
            ? current().gpus().size()
            : scenario.workload() instanceof WorkloadSpec.Flows ? 2 : 1;
    if (gpus.size() < fewest) {
      whyNoRestart =
          policy == Policy.SPARE ? "too few spare GPUs were left" : "too few GPUs were left";
    } else if (attempts.size() > MOST_RESTARTS) {
      whyNoRestart = "it had restarted " + MOST_RESTARTS + " times";
    } else {
      long finished = current().finishedBefore() + stall.finished();
      attempts.add(
          new Attempt(
              attempts.size(),
              startPs,
              gpus,
              finished,
              Workload.of(scenario, gpus.size(), finished, true)));
    }
    return whyNoRestart.isEmpty();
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
