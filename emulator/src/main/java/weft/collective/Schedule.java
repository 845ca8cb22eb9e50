package weft.collective;

import java.util.List;

/**
 * A collective, for all ranks. A rank runs its lanes side by side, and the steps of a lane in
 * order. Steps are worked out when asked for: a ring over 100,000 ranks has 2 * 10^10 of them.
 */
public interface Schedule {
  int lanes();

  /** The steps in each lane. A rank may have nothing to do in some. */
  int steps();

  void describe(int rank, int lane, int step, Step into);

  /** How many steps the lane before must have finished for this step to begin. */
  default int stepsAwaited(int step) {
    return 0;
  }

  /**
   * How many GPUs in a row pass the data on as it arrives. If any do, every step is such a relay:
   * it sends the span that it receives, without waiting for the whole.
   */
  default int relayDepth() {
    return 0;
  }

  /** The bytes that a rank ends with in a reduce-scatter, and starts with in an all-gather. */
  default List<Span> share(int rank) {
    return List.of();
  }
}
