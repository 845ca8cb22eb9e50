package weft.workload.algorithm;

import weft.workload.schedule.Span;
import weft.workload.schedule.Step;
import weft.workload.schedule.Step.Effect;

/**
 * A reduce-scatter along each rail, in which every GPU sends straight to every other.
 *
 * @param fromRoot a scatter: the first node alone has data
 */
record RailExchange(RankBlock block, boolean fromRoot) implements Phase {
  private static final int PEERS_AT_ONCE = 32;

  @Override
  public int steps() {
    return (block.nodes() - 1 + PEERS_AT_ONCE - 1) / PEERS_AT_ONCE;
  }

  @Override
  public void describe(int rank, int step, Span span, Step into) {
    int last = Math.min(block.nodes() - 1, (step + 1) * PEERS_AT_ONCE);
    for (int distance = step * PEERS_AT_ONCE + 1; distance <= last; distance++) {
      int to = (rank + distance * block.width()) % block.size();
      int from = Math.floorMod(rank - distance * block.width(), block.size());
      if (!fromRoot || block.nodeOf(rank) == 0) {
        into.send(to, block.share(to, span));
      }
      if (!fromRoot || block.nodeOf(from) == 0) {
        into.receive(from, block.share(rank, span), fromRoot ? Effect.COPY : Effect.REDUCE);
      }
    }
  }
}
