package weft.collective;

import java.util.Collections;
import java.util.Comparator;
import java.util.stream.IntStream;
import weft.scenario.Operation;

/**
 * An exchange inside each node, then halving and doubling along each rail. The buffer goes in
 * segments, so that NVLink works on one while the NICs work on another.
 */
final class Hierarchical implements Algorithm {
  private static final int MOST_SEGMENTS = 8;

  @Override
  public boolean supports(Operation op) {
    return BlockSchedule.supports(op);
  }

  @Override
  public Schedule schedule(Request request) {
    return new BlockSchedule(request, request.width(), bestSegments(request));
  }

  @Override
  public double roughTimePs(Request request) {
    return roughTimePs(request, bestSegments(request));
  }

  private static int bestSegments(Request request) {
    return Collections.min(
        IntStream.rangeClosed(1, MOST_SEGMENTS).boxed().toList(),
        Comparator.comparingDouble(segments -> Math.rint(roughTimePs(request, segments))));
  }

  /** The first segment goes through both stages; the slower stage then paces the others. */
  private static double roughTimePs(Request request, int segments) {
    double[] stagesPs =
        BlockSchedule.roughStagesPs(request, request.width(), (double) request.bytes() / segments);
    return BlockSchedule.passes(request.op())
        * (stagesPs[0] + stagesPs[1] + (segments - 1) * Math.max(stagesPs[0], stagesPs[1]));
  }
}
