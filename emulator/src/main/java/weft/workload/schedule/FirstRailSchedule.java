package weft.workload.schedule;

import java.util.Optional;

/**
 * The part of each node's first GPU in a schedule that is the same on every rail. What the GPU
 * sends to its neighbour n places on, it would get from the neighbour n places back, so it sends
 * that to itself. An NVSwitch receives only from this GPU, as the others would send the same at the
 * same time.
 *
 * @param channelsPerRail the offset between the channel numbers of adjacent rails
 */
public record FirstRailSchedule(Schedule whole, CollectiveRequest request, int channelsPerRail)
    implements Schedule {
  /** Empty unless the nodes are whole, and the buffer divides evenly into the parts. */
  public static Optional<Schedule> of(
      Schedule whole, CollectiveRequest request, int channelsPerRail, int parts) {
    boolean even = request.ranks() % request.width() == 0 && request.bytes() % parts == 0;
    return even && request.nodes() > 1
        ? Optional.of(new FirstRailSchedule(whole, request, channelsPerRail))
        : Optional.empty();
  }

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
  public int relayDepth() {
    return whole.relayDepth();
  }

  @Override
  public int stripesOf(int rank) {
    return whole.stripesOf(rank);
  }

  @Override
  public long streamBytes() {
    return whole.streamBytes();
  }

  @Override
  public void describe(int rank, int channel, int step, Step into) {
    whole.describe(
        rank,
        channel,
        step,
        new Step() {
          @Override
          public void send(int peer, int peerChannel, Span span) {
            if (railOf(peer) == 0) {
              into.send(peer, peerChannel, span);
            } else if (rank < request.ranks()) {
              int theirs = peerChannel == SAME_CHANNEL ? channel : peerChannel;
              into.send(
                  rank, Math.floorMod(theirs - railOf(peer) * channelsPerRail, channels()), span);
            }
          }

          @Override
          public void receive(int peer, Span span, Effect effect) {
            if (railOf(peer) == 0) {
              into.receive(peer, span, effect);
            } else if (rank < request.ranks()) {
              into.receive(rank, span, effect);
            }
          }
        });
  }

  /** A switch counts as being on the first rail. */
  private int railOf(int peer) {
    return peer < request.ranks() ? peer % request.width() : 0;
  }
}
