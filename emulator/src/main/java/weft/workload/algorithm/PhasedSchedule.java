package weft.workload.algorithm;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.traffic.Operation;
import weft.workload.schedule.Schedule;
import weft.workload.schedule.Span;
import weft.workload.schedule.Step;

/** A schedule whose channels each take a part of the buffer through their own phases. */
final class PhasedSchedule implements Schedule {
  private final List<ChannelPlan> plans;
  private final List<List<PlannedStep>> slots = new ArrayList<>();
  private final int steps;

  /**
   * One channel.
   *
   * @param shareOf the part of the span that a rank owns after the scatter
   * @param follows true if it begins each phase only when the previous channel has finished that
   *     phase
   */
  record ChannelPlan(Span span, List<Phase> phases, IntFunction<Span> shareOf, boolean follows) {}

  private record PlannedStep(Phase phase, int step, int stepsAwaited) {}

  PhasedSchedule(List<ChannelPlan> plans) {
    this.plans = plans;
    for (ChannelPlan plan : plans) {
      List<PlannedStep> own = new ArrayList<>();
      for (Phase phase : plan.phases()) {
        int end = own.size() + phase.steps();
        IntStream.range(0, phase.steps())
            .forEach(
                step ->
                    own.add(new PlannedStep(phase, step, step == 0 && plan.follows() ? end : 0)));
      }
      slots.add(own);
    }
    steps = slots.stream().mapToInt(List::size).max().orElse(0);
  }

  /**
   * An operation, from the phases that sum every rank's share and those that hand out the root's.
   */
  static List<Phase> phasesOf(Operation op, List<Phase> reduceScatter, List<Phase> scatter) {
    List<Phase> forward =
        op == Operation.ALL_GATHER
            ? List.of()
            : op == Operation.BROADCAST ? scatter : reduceScatter;
    List<Phase> backward =
        op == Operation.REDUCE_SCATTER
            ? List.of()
            : op == Operation.REDUCE ? scatter : reduceScatter;
    return Stream.concat(forward.stream(), Phase.reversed(backward).stream()).toList();
  }

  /** Segments of a span that follow each other through the phases. */
  static List<ChannelPlan> segments(Span span, int count, List<Phase> phases, RankBlock owners) {
    return IntStream.range(0, count)
        .mapToObj(
            channel ->
                new ChannelPlan(
                    span.part(channel, count),
                    phases,
                    rank -> owners.share(rank, span.part(channel, count)),
                    channel > 0))
        .toList();
  }

  @Override
  public int channels() {
    return plans.size();
  }

  @Override
  public int steps() {
    return steps;
  }

  @Override
  public int stepsAwaited(int channel, int step) {
    return step < slots.get(channel).size() ? slots.get(channel).get(step).stepsAwaited() : 0;
  }

  @Override
  public void describe(int rank, int channel, int step, Step into) {
    if (step < slots.get(channel).size()) {
      PlannedStep slot = slots.get(channel).get(step);
      slot.phase().describe(rank, slot.step(), plans.get(channel).span(), into);
    }
  }

  @Override
  public List<Span> share(int rank) {
    return plans.stream().map(plan -> plan.shareOf().apply(rank)).toList();
  }
}
