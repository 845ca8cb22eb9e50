package weft.collective;

import weft.traffic.Operation;

/**
 * Direct sends to the rank some places further round the ring: one place for send-recv, and every
 * distance in turn for all-to-all. Nothing is combined, so each rank's input has a span of its own.
 */
record Shifts(Request request, boolean spread) implements Schedule {
  Shifts(Request request) {
    this(request, request.topology().isRouted());
  }

  @Override
  public int lanes() {
    return Math.max(1, Math.min(request.channels(), distances()));
  }

  @Override
  public int steps() {
    return (distances() + lanes() - 1) / lanes();
  }

  @Override
  public void describe(int rank, int lane, int step, Step into) {
    // In a routed domain, the peers of one step must lie in all directions.
    int distance = 1 + (spread ? lane * steps() + step : step * lanes() + lane);
    if (distance <= distances()) {
      int to = (rank + distance) % request.ranks();
      int from = Math.floorMod(rank - distance, request.ranks());
      into.send(to, block(rank, to));
      into.receive(from, block(from, rank), Step.Effect.COPY);
    }
  }

  private int distances() {
    return Math.min(
        request.ranks() - 1, request.op() == Operation.SEND_RECV ? 1 : Integer.MAX_VALUE);
  }

  private Span block(int src, int dst) {
    Span input = new Span(src * request.bytes(), request.bytes());
    return request.op() == Operation.SEND_RECV ? input : input.part(dst, request.ranks());
  }
}
