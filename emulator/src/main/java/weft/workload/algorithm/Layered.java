package weft.workload.algorithm;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import weft.input.Words;
import weft.topology.ScaleUpDomain;
import weft.traffic.Operation;
import weft.workload.schedule.Algorithm;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Schedule;
import weft.workload.schedule.Span;

/**
 * For nodes of GPUs that are cabled to each other, under an outer layer that is about as fast. Most
 * of the buffer is summed within each node first, in segments, and then along the rails. Where that
 * would leave the outer layer idle, the rest goes straight to its owners beside it.
 */
final class Layered implements Algorithm {
  private static final int MOST_RANKS = 1024;
  private static final int MOST_SEGMENTS = 8;
  private static final int PARTS = 1024;

  @Override
  public boolean supports(Operation op) {
    return !op.isPointToPoint();
  }

  @Override
  public Optional<String> obstacle(CollectiveRequest request) {
    return request.ranks() % request.width() == 0 && request.ranks() <= MOST_RANKS
        ? Optional.empty()
        : Optional.of("needs whole nodes, and at most " + Words.count(MOST_RANKS) + " GPUs");
  }

  /** The first choice for full meshes, whose links the others would use a few at a time. */
  @Override
  public double roughTimePs(CollectiveRequest request) {
    ScaleUpDomain domain = request.topology().domainOf(0);
    return request.topology().isRouted()
            && request.topology().gpusPerNode() > 1
            && domain.lattice().isEmpty()
            && domain.graph().switches() == 0
        ? 0
        : Double.POSITIVE_INFINITY;
  }

  @Override
  public Schedule schedule(CollectiveRequest request) {
    RankBlock nodes = new RankBlock(0, request.width(), request.nodes());
    RankBlock everyone = new RankBlock(0, request.ranks(), 1);
    int layeredParts = (int) Math.round(PARTS * layeredShare(request));
    List<PhasedSchedule.ChannelPlan> tracks =
        new ArrayList<>(tracks(request, request.buffer().parts(0, layeredParts, PARTS), nodes));
    if (layeredParts < PARTS) {
      tracks.addAll(tracks(request, request.buffer().parts(layeredParts, PARTS, PARTS), everyone));
    }
    return new PhasedSchedule(tracks);
  }

  private static List<PhasedSchedule.ChannelPlan> tracks(
      CollectiveRequest request, Span span, RankBlock block) {
    Function<Boolean, List<Phase>> phases =
        fromRoot ->
            List.of(new NodeExchange(List.of(block), fromRoot), new RailExchange(block, fromRoot));
    return PhasedSchedule.segments(
        span,
        segments(request),
        PhasedSchedule.phasesOf(request.op(), phases.apply(false), phases.apply(true)),
        block);
  }

  /** The share for which both layers take equally long. */
  private static double layeredShare(CollectiveRequest request) {
    double width = request.width();
    double nodes = request.nodes();
    if (request.topology().isDirect() || width == 1 || nodes == 1) {
      return 1;
    }
    // Each layer's time for a rank's share of the buffer, if all goes straight or all in layers.
    double innerStraight = (width - 1) * request.costs().nvlinkPsPerByte();
    double outerLayered = (nodes - 1) * request.costs().nicPsPerByte();
    double gap = outerLayered * width - innerStraight;
    return Math.max(
        0, Math.min(1, gap / (innerStraight * (nodes - 1) + outerLayered * (width - 1))));
  }

  /**
   * Segments let both layers work at once. A segment must be large enough to be worth a step's
   * latency.
   */
  private static int segments(CollectiveRequest request) {
    double insidePs = (double) request.bytes() * request.costs().nvlinkPsPerByte();
    double worth = insidePs / request.costs().latencyPs(0, request.ranks() - 1);
    return request.nodes() == 1 ? 1 : (int) Math.max(1, Math.min(MOST_SEGMENTS, Math.sqrt(worth)));
  }
}
