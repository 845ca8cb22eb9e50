package weft.workload.algorithm;

import java.util.List;
import java.util.function.BiConsumer;
import weft.workload.schedule.Span;
import weft.workload.schedule.Step;

/** Each block has summed its own ranks. In one step, all send their sums to the final owners. */
record BlockExchange(List<RankBlock> blocks, RankBlock owners) implements Phase {
  @Override
  public int steps() {
    return blocks.size() > 1 ? 1 : 0;
  }

  @Override
  public void describe(int rank, int step, Span span, Step into) {
    RankBlock own = RankBlock.containing(rank, blocks);
    meet(rank, own, owners, span, into::send);
    if (!owners.has(rank)) {
      return;
    }
    // The sum from the owner's own block already has the owner in it, so it replaces what is there.
    meet(rank, owners, own, span, (peer, part) -> into.receive(peer, part, Step.Effect.COPY));
    for (RankBlock block : blocks) {
      if (!block.equals(own)) {
        meet(
            rank,
            owners,
            block,
            span,
            (peer, part) -> into.receive(peer, part, Step.Effect.REDUCE));
      }
    }
  }

  /**
   * Visits the other ranks of {@code theirs} whose part overlaps the part that {@code rank} has in
   * {@code mine}.
   */
  private static void meet(
      int rank, RankBlock mine, RankBlock theirs, Span span, BiConsumer<Integer, Span> visit) {
    long part = mine.partOf(rank);
    int first = (int) (part * theirs.size() / mine.size());
    int last = (int) (((part + 1) * theirs.size() - 1) / mine.size());
    Span share = mine.share(rank, span);
    for (int other = first; other <= last; other++) {
      int peer = theirs.holderOf(other);
      if (peer != rank) {
        visit.accept(peer, share.overlap(span.part(other, theirs.size())));
      }
    }
  }
}
