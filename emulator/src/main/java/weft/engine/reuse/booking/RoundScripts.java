package weft.engine.reuse.booking;

import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.engine.plan.RunPlan;
import weft.engine.plan.StageOperation;
import weft.engine.reuse.timing.OperationClasses;
import weft.engine.reuse.timing.PlacedOperation;
import weft.engine.reuse.timing.Recorder;
import weft.engine.reuse.timing.Timing;
import weft.fault.Fault;
import weft.trace.Script;
import weft.trace.Task;
import weft.trace.Trace;
import weft.workload.core.ScriptCursor;
import weft.workload.core.Scripted;
import weft.workload.core.WorkloadEvidence;
import weft.workload.placement.Placement;
import weft.workload.progress.ProgressLog;

/** One kind of round of one job, on the GPUs that the job has in an attempt. */
final class RoundScripts {
  /** The slowest replicas are played, and one of middling speed that stands for the others. */
  private static final int MOST_PLAYED = 4;

  private final Scripted scripted;
  private final Trace trace;
  private final boolean saves;
  private final int replicaRanks;
  private final Placement placement;
  private final List<List<@Nullable TimedOperation>> byTask = new ArrayList<>();
  private final List<TimedOperation> operations;
  private final long[] computePs;

  /** The share of a round by which larger excerpts have moved its time. */
  double excerptError;

  /** The excerpts of some kinds of operation are {@code widened} by a factor. */
  RoundScripts(
      Scripted scripted,
      boolean saves,
      List<Integer> gpus,
      int variant,
      RunPlan plan,
      Recorder recorder,
      Optional<OperationClasses> classes,
      Map<Task, Double> widened) {
    this.scripted = scripted;
    this.saves = saves;
    trace =
        saves
            ? scripted.roundSchedule().checkpoints().orElseThrow().trace()
            : scripted.roundSchedule().step();
    replicaRanks = scripted.replicaRanks();
    placement = new Placement(plan.topology(), gpus.subList(0, trace.ranks()));
    computePs = trace.scripts().stream().mapToLong(Script::gpuPs).toArray();
    List<List<@Nullable StageOperation>> listed = StageOperation.byTask(scripted, trace);
    Map<List<Object>, Recorder.Recorded> recorded = new HashMap<>();
    Map<StageOperation, TimedOperation> timed = new LinkedHashMap<>();
    List<PlacedOperation> all =
        StageOperation.distinct(listed).stream()
            .map(
                operation ->
                    new PlacedOperation(
                        operation,
                        gpus::get,
                        variant,
                        new PlacedOperation.Recurrence(
                            saves
                                ? 1
                                : (double) operation.count() * scripted.roundSchedule().steps(),
                            computePs[0] / operation.count()),
                        plan.topology(),
                        plan.reuse()
                            .orElseThrow()
                            .widened(widened.getOrDefault(operation.kind(), 1.0))))
            .toList();
    if (classes.isEmpty()) {
      recorder.offer(all);
    }
    for (PlacedOperation placed : all) {
      timed.put(
          placed.operation(),
          new TimedOperation(
              placed,
              recorder,
              recorder.healthy(placed, recorded, classes),
              replicas(),
              replicaRanks,
              gpu -> placement.numberOf(gpu) >= 0));
    }
    for (List<@Nullable StageOperation> own : listed) {
      List<@Nullable TimedOperation> tasks = new ArrayList<>();
      own.forEach(operation -> tasks.add(timed.get(operation)));
      byTask.add(tasks);
    }
    operations = List.copyOf(timed.values());
  }

  Trace trace() {
    return trace;
  }

  boolean saves() {
    return saves;
  }

  int replicas() {
    return trace.width() / replicaRanks;
  }

  int replicaRanks() {
    return replicaRanks;
  }

  List<TimedOperation> operations() {
    return operations;
  }

  TimedOperation operationOf(int stage, int task) {
    return Objects.requireNonNull(byTask.get(stage).get(task));
  }

  ScriptCursor.Listener listenerFor(int stage, ProgressLog log) {
    return saves ? ScriptCursor.Listener.NOBODY : scripted.listenerFor(stage * trace.width(), log);
  }

  /** The ranks on the GPUs that a fault strikes. */
  IntStream ranksOf(Fault fault) {
    return fault.target().gpus().stream().mapToInt(placement::numberOf).filter(rank -> rank >= 0);
  }

  /** Whether none of some faults strikes its GPUs or its routes. */
  boolean isSparedBy(List<Fault> faults, List<Integer> positions) {
    return positions.stream()
        .allMatch(
            position ->
                ranksOf(faults.get(position)).findAny().isEmpty()
                    && operations.stream().noneMatch(each -> each.isThreat(faults, position)));
  }

  String activityOf(TimedOperation timed) {
    return saves ? WorkloadEvidence.CHECKPOINT : scripted.activityOf(timed.operation().task());
  }

  int gpuOf(int rank) {
    return placement.deviceOf(rank);
  }

  int replicaOf(int rank) {
    return rank % trace.width() / replicaRanks;
  }

  /**
   * The replicas to play while some faults act, slowest first. The last is the one that stands for
   * the others.
   */
  int[] replicas(List<Fault> faults, List<Integer> acting) {
    double[] sumsPs = new double[replicas()];
    for (TimedOperation each : replicas() == 1 ? List.<TimedOperation>of() : operations) {
      Timing timing = each.timingUnder(faults, acting);
      Arrays.setAll(
          sumsPs,
          replica ->
              sumsPs[replica] + each.operation().count() * timing.takenPs(each.partsOf(replica)));
    }
    for (int position : acting) {
      Fault fault = faults.get(position);
      ranksOf(fault)
          .filter(rank -> fault.type().slowsLinks())
          .map(rank -> rank - rank % replicaRanks)
          .distinct()
          .forEach(
              rank ->
                  sumsPs[replicaOf(rank)] +=
                      computePs[rank / trace.width()] * (1 / fault.level() - 1));
    }
    List<Integer> slowestFirst =
        IntStream.range(0, replicas())
            .boxed()
            .sorted(Comparator.comparingDouble(replica -> -sumsPs[replica]))
            .toList();
    if (replicas() <= MOST_PLAYED) {
      return Ints.toArray(slowestFirst);
    }
    int middling = slowestFirst.get(replicas() / 2 + 1);
    return IntStream.concat(
            IntStream.range(0, MOST_PLAYED - 1)
                .filter(at -> at == 0 || sumsPs[slowestFirst.get(at)] > sumsPs[middling])
                .map(slowestFirst::get),
            IntStream.of(middling))
        .toArray();
  }
}
