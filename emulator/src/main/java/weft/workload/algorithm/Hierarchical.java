package weft.workload.algorithm;

import java.util.List;
import weft.traffic.Operation;
import weft.workload.schedule.Algorithm;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Schedule;

/**
 * An exchange inside each node, then halving and doubling along each rail. The buffer goes in
 * segments, so that NVLink works on one while the NICs work on another.
 */
final class Hierarchical implements Algorithm {
  private static final List<Integer> SEGMENTS = List.of(1, 2, 4, 8, 16);
  private static final double CLOSE = 1.05;

  @Override
  public boolean supports(Operation op) {
    return BlockSchedule.supports(op);
  }

  @Override
  public Schedule schedule(CollectiveRequest request) {
    return BlockSchedule.of(request, request.width(), bestSegments(request));
  }

  @Override
  public double roughTimePs(CollectiveRequest request) {
    return roughTimePs(request, bestSegments(request));
  }

  /**
   * The fewest segments that come close to the best time: each one more has its own messages to pay
   * for.
   */
  private static int bestSegments(CollectiveRequest request) {
    double bestPs =
        SEGMENTS.stream()
            .mapToDouble(segments -> roughTimePs(request, segments))
            .min()
            .orElseThrow();
    return SEGMENTS.stream()
        .filter(segments -> roughTimePs(request, segments) <= CLOSE * bestPs)
        .findFirst()
        .orElseThrow();
  }

  /** The first segment goes through both stages; the slower stage then paces the others. */
  private static double roughTimePs(CollectiveRequest request, int segments) {
    double segmentBytes = (double) request.bytes() / segments;
    double insidePs = BlockSchedule.roughInsidePs(request, segmentBytes);
    double betweenPs = BlockSchedule.roughBetweenPs(request, request.width(), segmentBytes);
    return BlockSchedule.passes(request.op())
        * (insidePs + betweenPs + (segments - 1) * Math.max(insidePs, betweenPs));
  }
}
