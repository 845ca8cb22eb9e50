package weft.collective;

import weft.traffic.Operation;

/** Recursive halving, then doubling: few steps and few bytes, but one link at a time. */
final class HalvingDoubling implements Algorithm {
  @Override
  public boolean supports(Operation op) {
    return BlockSchedule.supports(op);
  }

  @Override
  public Schedule schedule(Request request) {
    return BlockSchedule.of(request, 1, 1);
  }

  @Override
  public double roughTimePs(Request request) {
    return BlockSchedule.passes(request.op())
        * BlockSchedule.roughBetweenPs(request, 1, (double) request.bytes());
  }
}
