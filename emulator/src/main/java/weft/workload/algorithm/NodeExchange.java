package weft.workload.algorithm;

import java.util.List;
import weft.workload.schedule.Span;
import weft.workload.schedule.Step;
import weft.workload.schedule.Step.Effect;

/**
 * A reduce-scatter inside each node, in one step: through NVSwitches every GPU reaches every other.
 *
 * @param fromRoot a scatter: rank 0 alone has data
 */
record NodeExchange(List<RankBlock> blocks, boolean fromRoot) implements Phase {
  @Override
  public int steps() {
    return blocks.get(0).width() > 1 ? 1 : 0;
  }

  @Override
  public void describe(int rank, int step, Span span, Step into) {
    RankBlock block = RankBlock.containing(rank, blocks);
    int width = block.width();
    int rail = block.railOf(rank);
    for (int distance = 1; distance < width; distance++) {
      int to = (rail + distance) % width;
      int from = rank - rail + (rail + width - distance) % width;
      if (!fromRoot || rank == 0) {
        into.send(rank - rail + to, span.part(to, width));
      }
      if (!fromRoot || from == 0) {
        into.receive(from, span.part(rail, width), fromRoot ? Effect.COPY : Effect.REDUCE);
      }
    }
  }
}
