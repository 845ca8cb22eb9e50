package weft.workload.algorithm;

import weft.traffic.Operation;
import weft.workload.schedule.Algorithm;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Schedule;

/** Recursive halving, then doubling: few steps and few bytes, but one link at a time. */
final class HalvingDoubling implements Algorithm {
  @Override
  public boolean supports(Operation op) {
    return BlockSchedule.supports(op);
  }

  @Override
  public Schedule schedule(CollectiveRequest request) {
    return BlockSchedule.of(request, 1, 1);
  }

  @Override
  public double roughTimePs(CollectiveRequest request) {
    return BlockSchedule.passes(request.op())
        * BlockSchedule.roughBetweenPs(request, 1, (double) request.bytes());
  }
}
