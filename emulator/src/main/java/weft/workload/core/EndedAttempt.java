package weft.workload.core;

import java.util.List;
import java.util.stream.Stream;

/**
 * An attempt at a workload that another has followed.
 *
 * @param rounds those that all of its ranks had finished
 * @param saved whether it saved all of them before it stopped, as it does unless it stalled
 */
public record EndedAttempt(int ranks, long rounds, boolean saved) {
  /** The earlier attempts, and then this one. */
  public List<EndedAttempt> after(List<EndedAttempt> earlier) {
    return Stream.concat(earlier.stream(), Stream.of(this)).toList();
  }
}
