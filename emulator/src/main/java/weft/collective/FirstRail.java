package weft.collective;

import java.util.Optional;

/**
 * The part of each node's first GPU in a schedule that looks the same from every rail. What it
 * sends to the mate n places on, it gets from the mate n places back, so it sends that to itself.
 * An NVSwitch hears from it alone, as the others would bring the same at the same time.
 *
 * @param lanesPerRail how far the lanes' numbers move on from one rail to the next
 */
record FirstRail(Schedule whole, Request request, int lanesPerRail) implements Schedule {
  /** Empty unless the nodes are whole, and the buffer is cut evenly into so many parts. */
  static Optional<Schedule> of(Schedule whole, Request request, int lanesPerRail, int parts) {
    boolean even = request.ranks() % request.width() == 0 && request.bytes() % parts == 0;
    return even && request.nodes() > 1
        ? Optional.of(new FirstRail(whole, request, lanesPerRail))
        : Optional.empty();
  }

  @Override
  public int lanes() {
    return whole.lanes();
  }

  @Override
  public int lanesOf(int rank) {
    return whole.lanesOf(rank);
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
  public long streamBytes() {
    return whole.streamBytes();
  }

  @Override
  public void describe(int rank, int lane, int step, Step into) {
    whole.describe(
        rank,
        lane,
        step,
        new Step() {
          @Override
          public void send(int peer, int peerLane, Span span) {
            if (railOf(peer) == 0) {
              into.send(peer, peerLane, span);
            } else if (rank < request.ranks()) {
              int theirs = peerLane == SAME_LANE ? lane : peerLane;
              into.send(rank, Math.floorMod(theirs - railOf(peer) * lanesPerRail, lanes()), span);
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

  /** A switch counts as on the first. */
  private int railOf(int peer) {
    return peer < request.ranks() ? peer % request.width() : 0;
  }
}
