package weft.workload.algorithm;

import java.util.List;
import weft.traffic.Operation;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Schedule;

/**
 * Collectives as a scatter and a gather. Ranks are divided into blocks that can be halved
 * (Rabenseifner's binary blocks), so no rank moves much more than its share at any count. The
 * buffer is cut into segments, one for each channel, which are pipelined through the phases.
 */
final class BlockSchedule {
  private BlockSchedule() {}

  /** A {@code width} of 1 ignores the nodes. */
  static Schedule of(CollectiveRequest request, int width, int segments) {
    int ranks = request.ranks();
    List<RankBlock> blocks = RankBlock.cover(ranks, width);
    RankBlock everyone =
        ranks % width == 0 ? new RankBlock(0, width, ranks / width) : new RankBlock(0, ranks, 1);
    boolean allOwn =
        request.op() == Operation.ALL_GATHER || request.op() == Operation.REDUCE_SCATTER;
    RankBlock owners = allOwn ? everyone : blocks.get(0);
    List<Phase> reduceScatter =
        List.of(
            new NodeExchange(blocks, false),
            new Halving(blocks, false),
            new BlockExchange(blocks, owners));
    List<Phase> scatter = List.of(new NodeExchange(blocks, true), new Halving(blocks, true));
    return new PhasedSchedule(
        PhasedSchedule.segments(
            request.buffer(),
            segments,
            PhasedSchedule.phasesOf(request.op(), reduceScatter, scatter),
            owners));
  }

  static boolean supports(Operation op) {
    return op != Operation.ALL_TO_ALL && op != Operation.SEND_RECV;
  }

  /** The rough time of a reduce-scatter of {@code bytes} inside the nodes. */
  static double roughInsidePs(CollectiveRequest request, double bytes) {
    int width = request.width();
    return width > 1
        ? request.costs().latencyPs(0, 1)
            + bytes * (width - 1) / width * request.costs().nvlinkPsPerByte()
        : 0;
  }

  /**
   * The rough time between the nodes: that of the block which is slowest to halve and hand over.
   */
  static double roughBetweenPs(CollectiveRequest request, int width, double bytes) {
    CollectiveRequest.Costs costs = request.costs();
    List<RankBlock> blocks = RankBlock.cover(request.ranks(), width);
    int owners = blocks.get(0).size();
    double slowestPs = 0;
    for (RankBlock block : blocks) {
      double timePs = 0;
      for (int reach = width; reach < block.size(); reach *= 2) {
        timePs += costs.latencyPs(0, reach) + bytes / (2 * reach) * psPerByte(request, reach);
      }
      if (blocks.size() > 1) {
        // A small block's many flows spread evenly; the few of a large one collide.
        double psPerByte =
            block.size() * 8 < owners && owners >= request.width()
                ? costs.nicPsPerByte()
                : psPerByte(request, owners);
        timePs += costs.latencyPs(0, owners) + bytes / block.size() * psPerByte;
      }
      slowestPs = Math.max(slowestPs, timePs);
    }
    return slowestPs;
  }

  /** How many times an operation scatters or gathers the buffer. */
  static int passes(Operation op) {
    return op == Operation.ALL_GATHER || op == Operation.REDUCE_SCATTER ? 1 : 2;
  }

  private static double psPerByte(CollectiveRequest request, int reach) {
    CollectiveRequest.Costs costs = request.costs();
    return reach < request.width()
        ? costs.nvlinkPsPerByte()
        : costs.nicPsPerByte() * costs.contentionFactor(reach);
  }
}
