package weft.trace;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A workload that can run to its end.
 *
 * @param scripts each is run by an equal run of the ranks. Sends and receives name a script, and
 *     mean the rank at the same place in its run.
 * @param collectives by their number, as the first rank to come to each has it
 * @param messageBytes by the message's number
 */
public record Trace(
    int ranks,
    List<Script> scripts,
    List<RankGroup> groups,
    List<Task.Collective> collectives,
    List<Long> messageBytes) {
  /** Over all scripts. A collective's number must fit 23 bits of a tag. */
  public static final int MOST_TASKS = 8_000_000;

  /** A rank has a slot for a collective of each. */
  static final int MOST_GROUPS_OF_A_RANK = 100;

  public static final long LARGEST_BYTES = 1L << 40;

  /** An hour. */
  public static final long LONGEST_PS = 3_600_000_000_000_000L;

  /** Each group must lie within the ranks of one script. */
  public static Trace ofStages(int ranks, List<Script> scripts, List<RankGroup> groups) {
    return TraceLinker.link("the training step", ranks, scripts, groups);
  }

  /** The ranks that run one script. */
  public int width() {
    return ranks / scripts.size();
  }

  /** Whether its ranks are stages, each cut evenly into groups. */
  public boolean isStaged() {
    return !groups.isEmpty()
        && groups.stream()
            .allMatch(
                group -> group.stride() > 0 && width() % (group.stride() * group.size()) == 0);
  }

  public Script scriptOf(int rank) {
    return scripts.get(rank / width());
  }

  /** The rank that this one means by a script's number. */
  public int peer(int rank, int script) {
    return script * width() + rank % width();
  }

  public long tasks() {
    return IntStream.range(0, ranks).mapToLong(rank -> scriptOf(rank).size()).sum();
  }
}
