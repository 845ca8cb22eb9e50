package weft.collective;

import weft.collective.Step.Effect;
import weft.trace.Task;

/**
 * An all-to-all in which the first rank gets more than its share of every input, and the others
 * less; or the way back, on which it sends that much.
 *
 * @param even its spans name a block by its place in all inputs, as those of {@link Shifts} do
 */
public record Skewed(Schedule even, int ranks, long inputBytes, Task.Skew skew)
    implements Schedule {
  @Override
  public int lanes() {
    return even.lanes();
  }

  @Override
  public int steps() {
    return even.steps();
  }

  @Override
  public int stepsAwaited(int lane, int step) {
    return even.stepsAwaited(lane, step);
  }

  @Override
  public void describe(int rank, int lane, int step, Step into) {
    even.describe(
        rank,
        lane,
        step,
        new Step() {
          @Override
          public void send(int peer, int peerLane, Span span) {
            into.send(peer, peerLane, weighed(span));
          }

          @Override
          public void receive(int peer, Span span, Effect effect) {
            into.receive(peer, weighed(span), effect);
          }
        });
  }

  private Span weighed(Span span) {
    long end =
        skew.returning()
            ? span.offset() / inputBytes
            : (span.offset() % inputBytes + span.bytes() / 2) * ranks / inputBytes;
    double weight = end == 0 ? skew.factor() : (ranks - skew.factor()) / (ranks - 1);
    return new Span(span.offset(), Math.round(span.bytes() * weight));
  }
}
