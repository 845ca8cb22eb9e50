package weft.workload.schedule;

/** A schedule that streams, with only a share of every stream. */
public record ShortenedSchedule(Schedule whole, double share) implements Schedule {
  @Override
  public int channels() {
    return whole.channels();
  }

  @Override
  public int channelsOf(int rank) {
    return whole.channelsOf(rank);
  }

  @Override
  public int steps() {
    return whole.steps();
  }

  @Override
  public void describe(int rank, int channel, int step, Step into) {
    whole.describe(rank, channel, step, into);
  }

  @Override
  public int stepsAwaited(int channel, int step) {
    return whole.stepsAwaited(channel, step);
  }

  @Override
  public int relayDepth() {
    return whole.relayDepth();
  }

  @Override
  public long streamBytes() {
    return (long) Math.ceil(share * whole.streamBytes());
  }

  @Override
  public int stripesOf(int rank) {
    return whole.stripesOf(rank);
  }

  @Override
  public int returningChannel(int rank, int channel) {
    return whole.returningChannel(rank, channel);
  }

  @Override
  public double density(int step) {
    return share * whole.density(step);
  }
}
