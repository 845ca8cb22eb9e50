package weft.workload.schedule;

import weft.trace.Task;
import weft.workload.schedule.Step.Effect;

/**
 * An all-to-all in which the first rank receives more than its share of every input, and the others
 * less; or the reverse, in which the first rank sends that much.
 *
 * @param even its spans name a block by its place in all inputs, as those of {@link DirectSends} do
 */
public record SkewedSchedule(Schedule even, int ranks, long inputBytes, Task.Skew skew)
    implements Schedule {
  @Override
  public int channels() {
    return even.channels();
  }

  @Override
  public int steps() {
    return even.steps();
  }

  @Override
  public int stepsAwaited(int channel, int step) {
    return even.stepsAwaited(channel, step);
  }

  @Override
  public void describe(int rank, int channel, int step, Step into) {
    even.describe(
        rank,
        channel,
        step,
        new Step() {
          @Override
          public void send(int peer, int peerChannel, Span span) {
            into.send(peer, peerChannel, weighed(span));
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
