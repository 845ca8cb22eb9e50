package weft.workload.algorithm;

import java.util.List;
import weft.workload.schedule.Span;
import weft.workload.schedule.Step;
import weft.workload.schedule.Step.Effect;

/**
 * Recursive halving along each rail of each block. The nearest partner comes first, so the largest
 * messages cross the fewest switches.
 *
 * @param fromRoot a scatter: the first node alone has data
 */
record Halving(List<RankBlock> blocks, boolean fromRoot) implements Phase {
  @Override
  public int steps() {
    return blocks.get(0).halvings();
  }

  @Override
  public void describe(int rank, int step, Span span, Step into) {
    RankBlock block = RankBlock.containing(rank, blocks);
    int node = block.nodeOf(rank);
    if (step >= block.halvings() || (fromRoot && (block.firstRank() > 0 || node >= 2 << step))) {
      return;
    }
    boolean upper = (node & 1 << step) != 0;
    int partner = rank + (upper ? -1 : 1) * (block.width() << step);
    int keptParts = block.nodes() >> (step + 1);
    int firstKept = block.partOf(rank) / keptParts * keptParts;
    int firstGiven = firstKept + (upper ? -keptParts : keptParts);
    if (!fromRoot || !upper) {
      into.send(partner, span.parts(firstGiven, firstGiven + keptParts, block.size()));
    }
    if (!fromRoot || upper) {
      into.receive(
          partner,
          span.parts(firstKept, firstKept + keptParts, block.size()),
          fromRoot ? Effect.COPY : Effect.REDUCE);
    }
  }
}
