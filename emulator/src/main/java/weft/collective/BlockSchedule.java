package weft.collective;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.scenario.Operation;

/**
 * Collectives as a scatter and a gather. Ranks are covered by blocks that can be halved
 * (Rabenseifner's binary blocks), so no rank moves much more than its share at any count. The
 * buffer is cut into segments, one to a lane, that follow each other through the phases.
 */
final class BlockSchedule implements Schedule {
  private final Span buffer;
  private final int segments;
  private final Block owners;
  private final List<Slot> slots = new ArrayList<>();

  /** One step of a lane: a step of a phase. */
  private record Slot(Phase phase, int step, int stepsAwaited) {}

  /** A {@code width} of 1 ignores the nodes. */
  BlockSchedule(Request request, int width, int segments) {
    this.buffer = request.buffer();
    this.segments = segments;
    int ranks = request.ranks();
    List<Block> blocks = Block.cover(ranks, width);
    Block everyone =
        ranks % width == 0 ? new Block(0, width, ranks / width) : new Block(0, ranks, 1);
    boolean allOwn =
        request.op() == Operation.ALL_GATHER || request.op() == Operation.REDUCE_SCATTER;
    owners = allOwn ? everyone : blocks.get(0);

    List<Phase> reduceScatter =
        List.of(
            new NodeExchange(blocks, false),
            new Halving(blocks, false),
            new Handover(blocks, owners));
    List<Phase> scatter = List.of(new NodeExchange(blocks, true), new Halving(blocks, true));
    switch (request.op()) {
      case REDUCE_SCATTER -> add(reduceScatter, List.of());
      case ALL_GATHER -> add(List.of(), reduceScatter);
      case ALL_REDUCE -> add(reduceScatter, reduceScatter);
      case BROADCAST -> add(scatter, reduceScatter);
      case REDUCE -> add(reduceScatter, scatter);
      default -> throw new IllegalArgumentException(request.op().toString());
    }
  }

  static boolean supports(Operation op) {
    return op != Operation.ALL_TO_ALL && op != Operation.SEND_RECV;
  }

  /** The rough time of a reduce-scatter of {@code bytes} inside the nodes. */
  static double roughInsidePs(Request request, double bytes) {
    int width = request.width();
    return width > 1
        ? request.costs().latencyPs(0, 1)
            + bytes * (width - 1) / width * request.costs().nvlinkPsPerByte()
        : 0;
  }

  /** The rough time of the rest of it: that of the block that is slowest to halve and hand over. */
  static double roughBetweenPs(Request request, int width, double bytes) {
    Request.Costs costs = request.costs();
    List<Block> blocks = Block.cover(request.ranks(), width);
    int owners = blocks.get(0).size();
    double slowestPs = 0;
    for (Block block : blocks) {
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

  private static double psPerByte(Request request, int reach) {
    Request.Costs costs = request.costs();
    return reach < request.width()
        ? costs.nvlinkPsPerByte()
        : costs.nicPsPerByte() * costs.crowding(reach);
  }

  private void add(List<Phase> forward, List<Phase> backward) {
    for (Phase phase :
        Stream.concat(forward.stream(), Phase.reversed(backward).stream()).toList()) {
      int end = slots.size() + phase.steps();
      for (int step = 0; step < phase.steps(); step++) {
        slots.add(new Slot(phase, step, step == 0 ? end : 0));
      }
    }
  }

  @Override
  public int lanes() {
    return segments;
  }

  @Override
  public int steps() {
    return slots.size();
  }

  @Override
  public int stepsAwaited(int step) {
    return slots.get(step).stepsAwaited();
  }

  @Override
  public void describe(int rank, int lane, int step, Step into) {
    Slot slot = slots.get(step);
    slot.phase().describe(rank, slot.step(), buffer.part(lane, segments), into);
  }

  @Override
  public List<Span> share(int rank) {
    return IntStream.range(0, segments)
        .mapToObj(lane -> owners.share(rank, buffer.part(lane, segments)))
        .toList();
  }
}
