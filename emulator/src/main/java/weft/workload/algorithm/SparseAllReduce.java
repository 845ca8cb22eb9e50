package weft.workload.algorithm;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import weft.traffic.Operation;
import weft.workload.schedule.Algorithm;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Schedule;
import weft.workload.schedule.Span;
import weft.workload.schedule.Sparsity;
import weft.workload.schedule.Step;

/**
 * All-reduce that skips zero blocks between nodes, as OmniReduce does. A node sums its GPUs'
 * buffers densely; each GPU then sends the blocks that are not zero straight to their aggregators
 * on its rail, which send back those of the sum.
 */
final class SparseAllReduce implements Algorithm {

  @Override
  public boolean supports(Operation op) {
    return op == Operation.ALL_REDUCE;
  }

  @Override
  public Schedule schedule(CollectiveRequest request) {
    int width = request.ranks() % request.width() == 0 ? request.width() : 1;
    RankBlock everyone = new RankBlock(0, width, request.ranks() / width);
    Phase inside = new NodeExchange(List.of(everyone), false);
    Phase between = new RailExchange(everyone, false);
    Sparsity sparsity = request.features().sparsity();
    List<Slot> slots = new ArrayList<>();
    add(slots, inside, 1);
    add(slots, between, sparsity.ofSum(width));
    add(slots, between.reversed(), sparsity.ofSum(request.ranks()));
    add(slots, inside.reversed(), 1);
    return new Slots(request.buffer(), slots);
  }

  private static void add(List<Slot> slots, Phase phase, double density) {
    IntStream.range(0, phase.steps()).forEach(step -> slots.add(new Slot(phase, step, density)));
  }

  private record Slot(Phase phase, int step, double density) {}

  private record Slots(Span buffer, List<Slot> slots) implements Schedule {
    @Override
    public int channels() {
      return 1;
    }

    @Override
    public int steps() {
      return slots.size();
    }

    @Override
    public double density(int step) {
      return slots.get(step).density();
    }

    @Override
    public void describe(int rank, int channel, int step, Step into) {
      slots.get(step).phase().describe(rank, slots.get(step).step(), buffer, into);
    }
  }
}
