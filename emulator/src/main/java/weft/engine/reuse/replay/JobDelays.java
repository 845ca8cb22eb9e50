package weft.engine.reuse.replay;

import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.IntStream;
import weft.engine.plan.RunPlan;
import weft.engine.reuse.booking.RepeatedSteps;
import weft.engine.reuse.route.Footprint;
import weft.engine.reuse.route.PortIndex;
import weft.fault.Fault;

/**
 * Keeps each running job's delay up to date. Jobs that share ports are measured together after
 * every change, as far as the budget goes. In between, a job's delay follows the load of its
 * rivals, and the next measurement audits that.
 */
final class JobDelays {
  /** The work of all played measurements: see {@link RepeatedSteps#work}. */
  private static final double ALL_WORK = 6e6;

  /** So much of it may be spent at once, and the rest as the jobs arrive. */
  private static final double FIRST_SHARE = 0.05;

  /** Of up to so many jobs, every set and every pair is measured. */
  private static final int FEW_JOBS = 32;

  private final JointSteps joint;
  private final RepeatedSteps steps;
  private final PortIndex index;
  private final boolean measuresAll;
  private final Set<ReplayedJob> present = new LinkedHashSet<>();
  private final Set<ReplayedJob> changed = new LinkedHashSet<>();
  private final Map<List<Object>, double[]> measured = new HashMap<>();

  /** By pattern: the sums of the delays that were measured, and of the loads that caused them. */
  private final Map<Integer, double[]> usual = new HashMap<>();

  private final DoubleSummaryStatistics errors = new DoubleSummaryStatistics();

  JobDelays(RunPlan plan, JointSteps joint, RepeatedSteps steps, PortIndex index) {
    this.joint = joint;
    this.steps = steps;
    this.index = index;
    measuresAll =
        !plan.scenario().engine().shortcuts()
            || plan.workload().jobStream().orElseThrow().arrivals().size() <= FEW_JOBS;
  }

  void add(ReplayedJob job) {
    job.ownLoad = weightOf(job.step().busy());
    present.forEach(other -> join(job, other));
    present.add(job);
    changed.add(job);
  }

  void remove(ReplayedJob job) {
    present.remove(job);
    changed.remove(job);
    job.rivals.keySet().forEach(other -> other.rivals.remove(job));
    changed.addAll(job.rivals.keySet());
    job.rivals.clear();
  }

  /** Takes all changes since the last call, when a share of the jobs has arrived. */
  void update(List<Fault> faults, double arrivedShare) {
    while (!changed.isEmpty()) {
      List<ReplayedJob> set =
          Streams.stream(
                  Traverser.<ReplayedJob>forGraph(job -> job.rivals.keySet())
                      .breadthFirst(changed.iterator().next()))
              .sorted(Comparator.comparingInt(job -> job.number))
              .toList();
      set.forEach(changed::remove);
      set.forEach(this::estimate);
      if (set.size() > 1
          && (measuresAll
              || set.stream().anyMatch(job -> !usual.containsKey(patternOf(job)))
              || steps.work() < ALL_WORK * (FIRST_SHARE + arrivedShare))) {
        measure(set, faults);
      }
    }
  }

  private void measure(List<ReplayedJob> set, List<Fault> faults) {
    double[] delays = delaysOf(set, faults);
    for (int at = 0; at < delays.length; at++) {
      ReplayedJob job = set.get(at);
      if (usual.containsKey(patternOf(job))) {
        errors.accept(Math.abs(job.delay - delays[at]) / (1 + delays[at]));
      }
      job.delay = delays[at];
      job.error = 0;
      job.measuredDelay = delays[at];
      job.measuredLoad = job.rivalsLoad();
      job.rivals.forEach(
          (other, rival) -> {
            if (measuresAll || set.size() == 2) {
              boolean first = job.number < other.number;
              rival.delay =
                  OptionalDouble.of(
                      delaysOf(first ? List.of(job, other) : List.of(other, job), faults)[
                          first ? 0 : 1]);
            }
          });
    }
    for (ReplayedJob job : set) {
      double[] sums = usual.computeIfAbsent(patternOf(job), any -> new double[2]);
      sums[0] += job.measuredDelay;
      sums[1] += job.measuredLoad;
    }
  }

  private double[] delaysOf(List<ReplayedJob> set, List<Fault> faults) {
    return measured.computeIfAbsent(
        List.of(set.stream().map(job -> job.number).toList(), faults),
        key -> joint.delays(set, faults));
  }

  /** Load beyond what it was measured under delays it as it does the others of its pattern. */
  private void estimate(ReplayedJob job) {
    double load = job.rivalsLoad();
    double[] sums = usual.getOrDefault(patternOf(job), new double[] {0, 1});
    job.delay =
        load <= job.measuredLoad
            ? load == 0 ? 0 : job.measuredDelay * load / job.measuredLoad
            : job.measuredDelay + (load - job.measuredLoad) * sums[0] / sums[1];
    job.error = load == 0 ? 0 : errors.getAverage();
  }

  private static int patternOf(ReplayedJob job) {
    return job.work.orElseThrow().pattern();
  }

  /** Makes two jobs rivals if they share a port. */
  private void join(ReplayedJob one, ReplayedJob other) {
    Footprint ones = one.step().busy();
    Footprint others = other.step().busy();
    double sum = 0;
    double most = 0;
    int where = -1;
    for (int i = 0, j = 0; i < ones.ports().length && j < others.ports().length; ) {
      int order = Integer.compare(ones.ports()[i], others.ports()[j]);
      double both = order == 0 ? ones.wireBytes()[i] * others.wireBytes()[j] : 0;
      sum += both;
      where = both > most ? ones.ports()[i] : where;
      most = Math.max(most, both);
      i += order <= 0 ? 1 : 0;
      j += order >= 0 ? 1 : 0;
    }
    if (where >= 0) {
      one.rivals.put(
          other, new ReplayedJob.Rival(sum / one.ownLoad, index.device(where), index.port(where)));
      other.rivals.put(
          one, new ReplayedJob.Rival(sum / other.ownLoad, index.device(where), index.port(where)));
    }
  }

  private double weightOf(Footprint busy) {
    return Math.max(
        1e-12,
        IntStream.range(0, busy.ports().length)
            .filter(at -> index.isListed(busy.ports()[at]))
            .mapToDouble(at -> busy.wireBytes()[at])
            .sum());
  }
}
