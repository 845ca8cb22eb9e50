package weft.workload.core;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** What the programs of one shard have achieved. */
public final class ProgressLog {
  private final LongArrayList flowRows;
  private final List<Supplier<Stream<SpanRow>>> spans;
  private final List<Supplier<RankRow>> ranks;
  private final UnaryOperator<RankRow> renumber;
  private final long firstFlow;

  public ProgressLog() {
    this(new LongArrayList(), new ArrayList<>(), new ArrayList<>(), UnaryOperator.identity(), 0);
  }

  private ProgressLog(
      LongArrayList flowRows,
      List<Supplier<Stream<SpanRow>>> spans,
      List<Supplier<RankRow>> ranks,
      UnaryOperator<RankRow> renumber,
      long firstFlow) {
    this.flowRows = flowRows;
    this.spans = spans;
    this.ranks = ranks;
    this.renumber = renumber;
    this.firstFlow = firstFlow;
  }

  /**
   * Where one rank's program stands.
   *
   * @param finished its repetitions of the collective, or the flows it sent
   * @param finishedPs when it finished the last of them
   * @param spentPs of a training job, its time by the kinds of {@link TimeSplit}
   */
  public record RankRow(
      int rank, boolean done, long finished, long finishedPs, List<Long> spentPs) {
    public RankRow {
      // The row crosses between JVMs, and only ArrayList is registered with Kryo.
      spentPs = new ArrayList<>(spentPs);
    }

    public RankRow(int rank, boolean done, long finished, long finishedPs) {
      this(rank, done, finished, finishedPs, List.of());
    }
  }

  /** A finished flow. It ends when its last acknowledgement is back at the sender. */
  public record FlowRow(long id, long startPs, long endPs) {
    private static final int WORDS = 3;

    /** Reads what {@link ProgressLog#packedFlows} wrote. */
    public static Stream<FlowRow> unpack(long[] words) {
      return IntStream.range(0, words.length / WORDS)
          .mapToObj(
              row ->
                  new FlowRow(words[WORDS * row], words[WORDS * row + 1], words[WORDS * row + 2]));
    }
  }

  /** A stretch of a training rank's time, spent on one of the kinds of {@link TimeSplit}. */
  public record SpanRow(int rank, int kind, long fromPs, long toPs) {
    private static final int WORDS = 4;

    /** Reads what {@link ProgressLog#packedSpans} wrote. */
    public static Stream<SpanRow> unpack(long[] words) {
      return IntStream.iterate(0, at -> at < words.length, at -> at + WORDS)
          .mapToObj(
              at ->
                  new SpanRow((int) words[at], (int) words[at + 1], words[at + 2], words[at + 3]));
    }
  }

  public long[] packedSpans() {
    return spans.stream()
        .flatMap(Supplier::get)
        .flatMapToLong(span -> LongStream.of(span.rank, span.kind, span.fromPs, span.toPs))
        .toArray();
  }

  public List<RankRow> ranks() {
    return ranks.stream().map(Supplier::get).toList();
  }

  public long[] packedFlows() {
    return flowRows.toLongArray();
  }

  /**
   * The log for a rank of one of several jobs. The rank is logged under its GPU, and its flows from
   * a given id on. Its spans are not kept.
   */
  public ProgressLog forRankOn(int gpu, long jobsFirstFlow) {
    return new ProgressLog(
        flowRows,
        new ArrayList<>(),
        ranks,
        row -> new RankRow(gpu, row.done(), row.finished(), row.finishedPs(), row.spentPs()),
        jobsFirstFlow);
  }

  public void follow(Supplier<RankRow> rank) {
    ranks.add(() -> renumber.apply(rank.get()));
  }

  public void followSpans(Supplier<Stream<SpanRow>> rank) {
    spans.add(rank);
  }

  public void flowFinished(long id, long startPs, long endPs) {
    flowRows.add(firstFlow + id);
    flowRows.add(startPs);
    flowRows.add(endPs);
  }
}
