package weft.workload.schedule;

import java.util.List;
import java.util.Optional;

/**
 * A collective, for all ranks. A rank runs its channels side by side, and the steps of a channel in
 * order. Steps are computed on demand: a ring over 100,000 ranks has 2 * 10^10 of them.
 */
public interface Schedule {
  int NO_CHANNEL = -1;

  /** The channels of a GPU. */
  int channels();

  /** The channels of a GPU, or of a switch that takes part. */
  default int channelsOf(int rank) {
    return channels();
  }

  /** The steps in each channel. A rank may have nothing to do in some. */
  int steps();

  void describe(int rank, int channel, int step, Step into);

  /**
   * If every step sends the same bytes along the same links: the steps that data takes to cross a
   * node. Otherwise 0.
   */
  default int periodSteps() {
    return 0;
  }

  /** Only the first steps, if the schedule has a period; otherwise the whole schedule. */
  default Schedule cutTo(int mostSteps) {
    return this;
  }

  /** How many steps the previous channel must have finished for this step to begin. */
  default int stepsAwaited(int channel, int step) {
    return 0;
  }

  /**
   * How many GPUs in a row pass the data on as it arrives. If any do, every step is such a relay:
   * it sends as far as it has received, without waiting for the whole.
   */
  default int relayDepth() {
    return 0;
  }

  /** How many of the relaying GPUs share their NIC with other streams. */
  default int fabricDepth() {
    return 0;
  }

  /** The size of the messages by which relays keep pace with each other. */
  default long streamBytes() {
    return 0;
  }

  /**
   * How many stripes of a rank's stream, each to a switch of its node, take turns; 1 if none do.
   */
  default int stripesOf(int rank) {
    return 1;
  }

  /** The channel that receives the sums of what this channel sends to a fabric switch. */
  default int returningChannel(int rank, int channel) {
    return NO_CHANNEL;
  }

  /** The most trees that share the slots of one fabric switch. */
  default int switchSharers() {
    return 1;
  }

  /** The share of each span of this step that is not zero, and so is sent. */
  default double density(int step) {
    return 1;
  }

  /** The bytes that a rank ends with in a reduce-scatter, and starts with in an all-gather. */
  default List<Span> share(int rank) {
    return List.of();
  }

  /**
   * If every rail does the same: the schedule by which the first GPU of each node does its part
   * alone.
   */
  default Optional<Schedule> onFirstRail() {
    return Optional.empty();
  }
}
