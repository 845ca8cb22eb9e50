package weft.workload.algorithm;

import java.util.List;
import java.util.stream.IntStream;
import weft.workload.schedule.Span;
import weft.workload.schedule.Step;
import weft.workload.schedule.Step.Effect;

/** A few steps over one span of the buffer, from which schedules are put together. */
interface Phase {
  int steps();

  void describe(int rank, int step, Span span, Step into);

  /**
   * This phase run backwards, which turns a reduce-scatter into an all-gather and a scatter into a
   * gather.
   */
  default Phase reversed() {
    return new Reversed(this);
  }

  /** The phases run backwards, last first. */
  static List<Phase> reversed(List<Phase> phases) {
    return IntStream.range(0, phases.size())
        .mapToObj(i -> phases.get(phases.size() - 1 - i).reversed())
        .toList();
  }

  /** Sends become receives that copy, and receives become sends. */
  record Reversed(Phase forward) implements Phase {
    @Override
    public int steps() {
      return forward.steps();
    }

    @Override
    public void describe(int rank, int step, Span span, Step into) {
      forward.describe(
          rank,
          steps() - 1 - step,
          span,
          new Step() {
            @Override
            public void send(int peer, int peerChannel, Span part) {
              into.receive(peer, part, Effect.COPY);
            }

            @Override
            public void receive(int peer, Span part, Effect effect) {
              into.send(peer, part);
            }
          });
    }
  }
}
