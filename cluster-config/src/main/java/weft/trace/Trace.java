package weft.trace;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A trace that has been checked not to hang.
 *
 * @param scripts each script is run by an equal range of ranks. A send or receive names a script,
 *     and means the rank at the same position in that script's range.
 * @param collectives indexed by their number, as the first rank to reach each describes it
 * @param messageBytes indexed by the message's number
 */
public record Trace(
    int ranks,
    List<Script> scripts,
    List<RankGroup> groups,
    List<Task.Collective> collectives,
    List<Long> messageBytes) {
  /** The limit over all scripts. A collective's number must fit 23 bits of a tag. */
  public static final int MOST_TASKS = 8_000_000;

  /** A rank has one slot for the running collective of each of its groups. */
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

  /** True if the ranks are pipeline stages, each divided evenly into groups. */
  public boolean isStaged() {
    return !groups.isEmpty()
        && groups.stream()
            .allMatch(
                group -> group.stride() > 0 && width() % (group.stride() * group.size()) == 0);
  }

  public Script scriptOf(int rank) {
    return scripts.get(rank / width());
  }

  /** The peer that a rank means when its script names another script. */
  public int peer(int rank, int script) {
    return script * width() + rank % width();
  }

  public long tasks() {
    return IntStream.range(0, ranks).mapToLong(rank -> scriptOf(rank).size()).sum();
  }
}
