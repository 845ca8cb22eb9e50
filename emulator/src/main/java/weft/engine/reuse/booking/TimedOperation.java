package weft.engine.reuse.booking;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import weft.engine.plan.StageOperation;
import weft.engine.reuse.timing.PlacedOperation;
import weft.engine.reuse.timing.Recorder;
import weft.engine.reuse.timing.Timing;
import weft.fault.Fault;

/** One operation of an attempt, with its timing under each set of faults that it has met. */
final class TimedOperation {
  private final PlacedOperation placed;
  private final Recorder recorder;
  private final Timing healthy;
  private final int[][] partsOfReplica;
  private final int[] allParts;
  private final IntPredicate isMember;
  private final Map<List<Integer>, Timing> byFaults = new HashMap<>();
  private final BitSet checked = new BitSet();
  private final BitSet touching = new BitSet();
  private List<Integer> lastActing = List.of();
  private Timing last;

  /** {@code isMember} tells the job's GPUs. */
  TimedOperation(
      PlacedOperation placed,
      Recorder recorder,
      Timing healthy,
      int replicas,
      int replicaRanks,
      IntPredicate isMember) {
    this.placed = placed;
    this.recorder = recorder;
    this.healthy = healthy;
    this.isMember = isMember;
    last = healthy;
    partsOfReplica =
        IntStream.range(0, replicas)
            .mapToObj(
                replica -> placed.partsAt(replica * replicaRanks, (replica + 1) * replicaRanks))
            .toArray(int[][]::new);
    allParts = IntStream.range(0, placed.parts()).toArray();
  }

  StageOperation operation() {
    return placed.operation();
  }

  Timing healthy() {
    return healthy;
  }

  int[] partsOf(int replica) {
    return partsOfReplica[replica];
  }

  /**
   * The parts that some played replicas stand for: their own, and with the last all that no other
   * plays.
   */
  Timing.Parts loadedParts(int[] replicas, int playedBits) {
    boolean typical = playedBits >> (replicas.length - 1) == 1;
    if (playedBits == (1 << replicas.length) - 1) {
      return Timing.Parts.ALL;
    }
    return new Timing.Parts(
        IntStream.range(0, replicas.length)
            .filter(playedIndex -> (playedBits >> playedIndex & 1) == (typical ? 0 : 1))
            .flatMap(playedIndex -> IntStream.of(partsOf(replicas[playedIndex])))
            .distinct()
            .boxed()
            .toList(),
        typical);
  }

  int[] allParts() {
    return allParts;
  }

  @SuppressWarnings(
      "ReferenceEquality") // The calendar gives the same list until something changes.
  Timing timingUnder(List<Fault> faults, List<Integer> acting) {
    if (acting != lastActing) {
      lastActing = acting;
      last =
          acting.stream().noneMatch(position -> isThreat(faults, position))
              ? healthy
              : byFaults.computeIfAbsent(
                  considered(faults, acting),
                  positions -> recorder.struck(placed, healthy, faults, positions));
    }
    return last;
  }

  /**
   * Whether a fault strikes its healthy routes. The death of a member ends the job, and needs no
   * emulation.
   */
  boolean isThreat(List<Fault> faults, int position) {
    if (!checked.get(position)) {
      checked.set(position);
      touching.set(
          position,
          !killsMember(faults.get(position))
              && recorder.touches(faults.get(position), healthy.occurrence().footprint()));
    }
    return touching.get(position);
  }

  double transitionShare(List<Fault> faults, List<Integer> open) {
    return recorder.transitionShare(placed, faults, considered(faults, open));
  }

  Recorder.Transition transition(List<Fault> faults, List<Integer> open, long startPs) {
    return recorder.transition(placed, faults, considered(faults, open), startPs);
  }

  /** Its threats; and after a cut any fault, because the detour may meet it. */
  private List<Integer> considered(List<Fault> faults, List<Integer> positions) {
    boolean detours =
        positions.stream()
            .anyMatch(
                position ->
                    isThreat(faults, position) && faults.get(position).type().changesRoutes());
    return positions.stream()
        .filter(
            position -> detours ? !killsMember(faults.get(position)) : isThreat(faults, position))
        .toList();
  }

  private boolean killsMember(Fault fault) {
    return fault.type().killsGpus() && fault.target().gpus().stream().anyMatch(isMember::test);
  }
}
