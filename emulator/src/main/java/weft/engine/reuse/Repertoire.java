package weft.engine.reuse;

import com.google.common.math.IntMath;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import weft.engine.recovery.Attempt;
import weft.fault.Fault;
import weft.topology.Topology;
import weft.trace.RankGroup;
import weft.trace.Script;
import weft.workload.core.StagedScripts;
import weft.workload.core.TaskCost;

/** The acts of one attempt at a job, and how little of each has to be emulated. */
final class Repertoire {
  /** The chunk-hops up to which an act is emulated whole. */
  static final double BUDGET_HOPS = 2e6;

  private static final int FEWEST_STEPS = 4;

  /** A ring is emulated twice, once for this many times the steps. */
  static final int LONG_OVER_SHORT = 3;

  private final Topology topology;
  private final List<Integer> gpus;
  private final StagedScripts workload;
  private final int width;
  private final List<Exposure> exposures;
  private final Map<Act, Integer> counts = new LinkedHashMap<>();
  private final Act[] messages;
  private final Map<Act, TaskCost> efforts = new HashMap<>();
  private final Map<Act, List<Long>> shapes = new HashMap<>();

  /**
   * How an act is emulated.
   *
   * @param places as in {@link Excerpt}
   * @param steps of the {@code wholeSteps} that it has
   */
  record ExcerptSize(Act act, BitSet places, int steps, int wholeSteps) {
    double share() {
      return steps == wholeSteps ? 1 : (double) steps / wholeSteps;
    }

    Excerpt excerpt(int someSteps, List<Fault> faults, long startPs) {
      return new Excerpt(List.of(new Excerpt.Part(act, someSteps, 1)), places, faults, startPs);
    }

    /** One excerpt if it is whole; else a long one and a short one. */
    List<Excerpt> excerpts(List<Fault> faults) {
      return IntStream.of(steps, steps / LONG_OVER_SHORT)
          .limit(steps == wholeSteps ? 1 : 2)
          .mapToObj(some -> excerpt(some, faults, 0))
          .toList();
    }
  }

  Repertoire(Topology topology, Attempt attempt, List<Fault> faults) {
    this.topology = topology;
    this.gpus = attempt.gpus();
    this.workload = attempt.workload().stagedScripts().orElseThrow();
    this.width = workload.trace().width();
    exposures =
        faults.stream()
            .filter(fault -> !fault.type().killsGpus())
            .map(fault -> Exposure.of(topology, fault))
            .toList();
    messages = new Act[workload.trace().messageBytes().size()];
    List<Script> scripts = workload.trace().scripts();
    for (int stage = 0; stage < scripts.size(); stage++) {
      for (int task = 0; task < scripts.get(stage).size(); task++) {
        Script.Node node = scripts.get(stage).node(task);
        Optional<Act> act = Act.of(stage, node.task());
        act.ifPresent(own -> counts.merge(own, 1, Integer::sum));
        act.filter(own -> own.kind() == Act.SENDS).ifPresent(own -> messages[node.match()] = own);
      }
    }
  }

  Set<Act> acts() {
    return counts.keySet();
  }

  /** The act of each message, by its number. */
  List<Act> messages() {
    return List.of(messages);
  }

  /** How often its stage carries it out. */
  int count(Act act) {
    return counts.getOrDefault(act, 0);
  }

  int teams() {
    return width / workload.modelParallelRanks();
  }

  /** Those that some threats strike. */
  IntStream teams(Act act, List<Exposure> threats) {
    return threats.stream()
        .flatMapToInt(each -> struck(act, each))
        .map(place -> place / workload.modelParallelRanks());
  }

  TaskCost cost(Act act) {
    return efforts.computeIfAbsent(act, key -> workload.costOf(act.task(), act.stage() * width));
  }

  /** The act of a kind that moves the most in a stage. */
  Optional<Act> heaviest(int stage, int kind) {
    return counts.entrySet().stream()
        .filter(entry -> entry.getKey().stage() == stage || entry.getKey().target() == stage)
        .filter(entry -> entry.getKey().kindIn(stage) == kind)
        .max(
            Comparator.comparingDouble(entry -> (double) entry.getKey().bytes() * entry.getValue()))
        .map(Map.Entry::getKey);
  }

  /** The faults that can disturb an act. */
  List<Exposure> threats(Act act) {
    return exposures.stream().filter(each -> struck(act, each).findAny().isPresent()).toList();
  }

  /** What stands for an act under some of its threats. With none it may be of another stage. */
  ExcerptSize sample(Act asked, List<Exposure> threats) {
    Act act = threats.isEmpty() ? typical(asked) : asked;
    TaskCost cost = cost(act);
    int tile = tile(act);
    double affordable = BUDGET_HOPS / Math.max(1, cost.hopsPerRank() * tile);
    BitSet places = new BitSet();
    places.set(
        0, tile * (isIsolated(act) ? 1 : Math.max(1, Math.min(width / tile, (int) affordable))));
    IntStream.concat(moved(act), threats.stream().flatMapToInt(each -> struck(act, each)))
        .forEach(place -> places.set(place / tile * tile, (place / tile + 1) * tile));
    int unit = LONG_OVER_SHORT * Math.max(FEWEST_STEPS, cost.periodSteps());
    double units = Math.floor(cost.steps() * affordable * tile / places.cardinality() / unit);
    double steps = unit * Math.max(1, units);
    boolean cut = cost.periodSteps() > 0 && 2 * steps <= cost.steps();
    return new ExcerptSize(act, places, cut ? (int) steps : cost.steps(), cost.steps());
  }

  /** The first places of a stage, enough to hold whole groups of all these samples. */
  int commonPlaces(List<ExcerptSize> samples) {
    int tile =
        samples.stream()
            .mapToInt(sample -> tile(sample.act()))
            .reduce(1, (a, b) -> a / IntMath.gcd(a, b) * b);
    int most =
        samples.stream().mapToInt(sample -> sample.places().nextClearBit(0)).max().orElseThrow();
    return (most + tile - 1) / tile * tile;
  }

  /** The first stage's act that is wired alike, unless hashes differ and all are affordable. */
  private Act typical(Act act) {
    int stages = workload.trace().scripts().size();
    boolean cheap = cost(act).hopsPerRank() * width * stages <= BUDGET_HOPS;
    if (moved(act).findAny().isPresent() || (cheap && !isIsolated(act))) {
      return act;
    }
    return acts().stream()
        .filter(other -> other.resembles(act) && shape(other).equals(shape(act)))
        .filter(other -> moved(other).findAny().isEmpty())
        .findFirst()
        .orElseThrow();
  }

  /** The mean distance to the next rank, in half hops, and the longest. */
  private List<Long> shape(Act act) {
    return shapes.computeIfAbsent(
        act,
        key -> {
          IntSummaryStatistics hops =
              IntStream.range(act.stage() * width, (act.stage() + 1) * width)
                  .map(rank -> topology.hops(gpus.get(rank), gpus.get(next(act, rank))))
                  .summaryStatistics();
          return List.of(Math.round(2 * hops.getAverage()), (long) hops.getMax());
        });
  }

  private int next(Act act, int rank) {
    if (act.kind() == Act.SENDS) {
      return workload.trace().peer(rank, act.target());
    }
    RankGroup group = workload.trace().groups().get(act.kind());
    return group.member(rank, (group.positionOf(rank) + 1) % group.size());
  }

  /** The fewest neighbouring ranks that hold whole groups. A stage's sends all go one way. */
  private int tile(Act act) {
    if (act.kind() == Act.SENDS) {
      return width;
    }
    RankGroup group = workload.trace().groups().get(act.kind());
    return group.stride() * group.size();
  }

  /** Whether each tile has its links to itself. */
  private boolean isIsolated(Act act) {
    return act.kind() != Act.SENDS
        && !topology.isRouted()
        && topology.gpusPerNode() % tile(act) == 0;
  }

  private IntStream struck(Act act, Exposure exposure) {
    TaskCost cost = cost(act);
    return placesWhere(act, rank -> exposure.reaches(gpus.get(rank), cost));
  }

  private IntStream moved(Act act) {
    return placesWhere(act, rank -> gpus.get(rank) != rank);
  }

  private IntStream placesWhere(Act act, IntPredicate ofRank) {
    return IntStream.range(0, width)
        .filter(
            place ->
                ofRank.test(act.stage() * width + place)
                    || ofRank.test(act.target() * width + place));
  }
}
