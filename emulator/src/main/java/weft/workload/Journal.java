package weft.workload;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the programs of one shard have achieved. */
public final class Journal {
  private final LongArrayList flowRows = new LongArrayList();
  private final List<Supplier<RankRow>> ranks = new ArrayList<>();

  /**
   * Where one rank's program stands.
   *
   * @param finished its repetitions of the collective, or the flows it sent
   * @param finishedPs when it finished the last of them
   */
  public record RankRow(int rank, boolean done, long finished, long finishedPs) {}

  /** A finished flow. It ends when its last acknowledgement is back at the sender. */
  public record FlowRow(long id, long startPs, long endPs) {
    private static final int WORDS = 3;

    /** Reads what {@link Journal#packedFlows} wrote. */
    public static Stream<FlowRow> unpack(long[] words) {
      return IntStream.range(0, words.length / WORDS)
          .mapToObj(
              row ->
                  new FlowRow(words[WORDS * row], words[WORDS * row + 1], words[WORDS * row + 2]));
    }
  }

  public List<RankRow> ranks() {
    return ranks.stream().map(Supplier::get).toList();
  }

  public long[] packedFlows() {
    return flowRows.toLongArray();
  }

  void follow(Supplier<RankRow> rank) {
    ranks.add(rank);
  }

  void flowFinished(long id, long startPs, long endPs) {
    flowRows.add(id);
    flowRows.add(startPs);
    flowRows.add(endPs);
  }
}
