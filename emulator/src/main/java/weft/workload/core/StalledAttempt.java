package weft.workload.core;

import java.util.List;
import java.util.stream.Stream;

/**
 * An attempt at a workload that stalled: on how many ranks it ran, and the rounds that all of them
 * had finished.
 */
public record StalledAttempt(int ranks, long rounds) {
  /** The earlier attempts, and then this one. */
  public List<StalledAttempt> after(List<StalledAttempt> earlier) {
    return Stream.concat(earlier.stream(), Stream.of(this)).toList();
  }
}
