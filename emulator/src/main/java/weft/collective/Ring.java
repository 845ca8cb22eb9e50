package weft.collective;

import java.util.List;
import java.util.stream.IntStream;
import weft.collective.Step.Effect;
import weft.traffic.Operation;

/** Rings, one for each channel: bandwidth-optimal, with a latency that grows with the ranks. */
final class Ring implements Algorithm {
  @Override
  public boolean supports(Operation op) {
    return true;
  }

  @Override
  public Schedule schedule(Request request) {
    return switch (request.op()) {
      case ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER ->
          new Circuit(
              request,
              RingOrder.all(request),
              (request.op() == Operation.ALL_REDUCE ? 2 : 1) * (request.ranks() - 1));
      case BROADCAST, REDUCE -> new Chain(request, RingOrder.all(request));
      case ALL_TO_ALL -> RailShifts.suits(request) ? new RailShifts(request) : new Shifts(request);
      case SEND_RECV -> new Shifts(request);
    };
  }

  @Override
  public double roughTimePs(Request request) {
    int ranks = request.ranks();
    int width = request.width();
    int nodes = request.nodes();
    double lapPs = width > 1 ? (ranks - nodes) * request.costs().latencyPs(0, 1) : 0;
    for (int node = 0; node < nodes && nodes > 1; node++) {
      lapPs += request.costs().latencyPs(node * width, (node + 1) % nodes * width);
    }
    double laps = request.op().busFactor(ranks);
    return laps * (lapPs + request.bytes() * request.streamPsPerByte());
  }

  /**
   * Every rank passes one piece on at each step: a lap that reduces, a lap that copies, or both.
   */
  private record Circuit(Request request, List<RingOrder> rings, int steps) implements Schedule {
    @Override
    public int lanes() {
      return rings.size();
    }

    @Override
    public int periodSteps() {
      return request.nodes() > 1 ? request.width() : 1;
    }

    @Override
    public Schedule cutTo(int mostSteps) {
      return mostSteps < steps ? new Circuit(request, rings, mostSteps) : this;
    }

    @Override
    public void describe(int rank, int lane, int step, Step into) {
      RingOrder ring = rings.get(lane);
      int lap = request.ranks() - 1;
      int turn = request.op() == Operation.ALL_GATHER ? step + lap : step;
      int piece = ring.positionOf(rank) - turn - 1;
      into.send(ring.after(rank, 1), piece(lane, piece));
      into.receive(
          ring.after(rank, -1), piece(lane, piece - 1), turn < lap ? Effect.REDUCE : Effect.COPY);
    }

    @Override
    public List<Span> share(int rank) {
      return IntStream.range(0, lanes())
          .mapToObj(lane -> piece(lane, rings.get(lane).positionOf(rank)))
          .toList();
    }

    private Span piece(int lane, int index) {
      return request
          .buffer()
          .part(lane, lanes())
          .part(Math.floorMod(index, request.ranks()), request.ranks());
    }
  }

  /**
   * The ring, opened at the root. Data streams away from the root, or is summed on the way to it.
   */
  private record Chain(Request request, List<RingOrder> rings) implements Schedule {
    @Override
    public int lanes() {
      return rings.size();
    }

    @Override
    public int steps() {
      return 1;
    }

    @Override
    public int relayDepth() {
      return request.ranks();
    }

    @Override
    public long streamBytes() {
      return request.bytes() / lanes();
    }

    @Override
    public void describe(int rank, int lane, int step, Step into) {
      boolean broadcast = request.op() == Operation.BROADCAST;
      Span span = request.buffer().part(lane, lanes());
      int previous = rings.get(lane).after(rank, -1);
      int next = rings.get(lane).after(rank, 1);
      if ((broadcast ? rank : previous) != 0) {
        into.receive(previous, span, broadcast ? Effect.COPY : Effect.REDUCE);
      }
      if ((broadcast ? next : rank) != 0) {
        into.send(next, span);
      }
    }
  }
}
