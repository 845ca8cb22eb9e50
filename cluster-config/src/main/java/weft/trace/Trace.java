package weft.trace;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A workload that can run to its end.
 *
 * @param scripts one for each rank, or one for all
 * @param collectives by their number, as the first rank to come to each has it
 * @param messageBytes by the message's number
 */
public record Trace(
    int ranks,
    List<Script> scripts,
    List<Group> groups,
    List<Task.Collective> collectives,
    List<Long> messageBytes) {
  /** Over all scripts. A collective's number must fit 23 bits of a tag. */
  static final int MOST_TASKS = 8_000_000;

  /** A rank has a slot for a collective of each. */
  static final int MOST_GROUPS_OF_A_RANK = 100;

  static final long LARGEST_BYTES = 1L << 40;

  /** An hour. */
  static final long LONGEST_PS = 3_600_000_000_000_000L;

  public Script scriptOf(int rank) {
    return scripts.get(scripts.size() == 1 ? 0 : rank);
  }

  public long tasks() {
    return IntStream.range(0, ranks).mapToLong(rank -> scriptOf(rank).size()).sum();
  }
}
