package weft.workload.algorithm;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.topology.Lattice;
import weft.traffic.Operation;
import weft.workload.schedule.Algorithm;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Schedule;
import weft.workload.schedule.Span;
import weft.workload.schedule.Step;
import weft.workload.schedule.Step.Effect;

/**
 * Rings along one dimension after another, each on the part that the previous dimension left. The
 * buffer is cut into one channel for each first dimension and direction, so every link of a torus
 * is busy at once.
 */
final class TorusRings implements Algorithm {
  @Override
  public boolean supports(Operation op) {
    return !op.isPointToPoint();
  }

  @Override
  public Optional<String> obstacle(CollectiveRequest request) {
    return request.features().lattice().isPresent()
        ? Optional.empty()
        : Optional.of("needs all the GPUs of a mesh or torus without holes");
  }

  @Override
  public double roughTimePs(CollectiveRequest request) {
    return 0;
  }

  @Override
  public Schedule schedule(CollectiveRequest request) {
    Lattice lattice = request.features().lattice().orElseThrow();
    List<Integer> dimensions =
        IntStream.range(0, Lattice.DIMENSIONS)
            .filter(d -> lattice.shape().get(d) > 1 || (d == 0 && lattice.ranks() == 1))
            .boxed()
            .collect(Collectors.toCollection(ArrayList::new));
    List<PhasedSchedule.ChannelPlan> tracks = new ArrayList<>();
    for (int first = 0; first < dimensions.size(); first++) {
      Axes axes = Axes.of(lattice, List.copyOf(dimensions));
      for (int direction : List.of(1, -1)) {
        Span span = request.buffer().part(tracks.size(), 2 * dimensions.size());
        List<Phase> rings =
            IntStream.range(0, dimensions.size())
                .<Phase>mapToObj(level -> new Lap(axes, level, direction))
                .toList();
        List<Phase> scatter =
            IntStream.range(0, dimensions.size())
                .<Phase>mapToObj(level -> new Scatter(axes, level))
                .toList();
        tracks.add(
            new PhasedSchedule.ChannelPlan(
                span,
                PhasedSchedule.phasesOf(request.op(), rings, scatter),
                rank -> axes.held(axes.placeOf(rank), axes.order().size(), span),
                false));
      }
      Collections.rotate(dimensions, -1);
    }
    return new PhasedSchedule(tracks);
  }

  /**
   * The lattice as one channel sees it. Where its first dimension is twisted, a ring goes round
   * twice before it closes, and so covers both halves of the long dimension {@code halved}.
   */
  private record Axes(Lattice lattice, List<Integer> order, List<Integer> sides, int halved) {
    static Axes of(Lattice lattice, List<Integer> order) {
      List<Integer> sides = new ArrayList<>(lattice.shape());
      int halved =
          lattice.twistsRound(order.get(0))
              ? sides.indexOf(Collections.max(sides))
              : Lattice.NOBODY;
      if (halved != Lattice.NOBODY) {
        Collections.swap(sides, order.get(0), halved);
      }
      return new Axes(lattice, order, sides, halved);
    }

    int side(int level) {
      return sides.get(order.get(level));
    }

    int[] placeOf(int rank) {
      int[] place = lattice.placeOf(rank);
      if (halved != Lattice.NOBODY && place[halved] >= sides.get(halved)) {
        place[order.get(0)] += sides.get(halved);
        place = lattice.placeOf(lattice.rankAt(place));
        place[order.get(0)] += sides.get(halved);
      }
      return place;
    }

    /** The rank at another position of this level's ring. */
    int rankAt(int[] place, int level, int position) {
      int[] other = place.clone();
      other[order.get(level)] = Math.floorMod(position, side(level));
      return lattice.rankAt(other);
    }

    /** The part of a span that a rank holds after a number of levels. */
    Span held(int[] place, int levels, Span span) {
      Span held = span;
      for (int level = 0; level < levels; level++) {
        held = held.part(place[order.get(level)], side(level));
      }
      return held;
    }
  }

  /** A reduce-scatter round the rings of one dimension. */
  private record Lap(Axes axes, int level, int direction) implements Phase {
    @Override
    public int steps() {
      return axes.side(level) - 1;
    }

    @Override
    public void describe(int rank, int step, Span span, Step into) {
      int[] place = axes.placeOf(rank);
      int side = axes.side(level);
      int position = place[axes.order().get(level)];
      Span held = axes.held(place, level, span);
      int piece = position - direction * (step + 1);
      into.send(
          axes.rankAt(place, level, position + direction),
          held.part(Math.floorMod(piece, side), side));
      into.receive(
          axes.rankAt(place, level, position - direction),
          held.part(Math.floorMod(piece - direction, side), side),
          Effect.REDUCE);
    }
  }

  /** The ranks that have the root's data send it along one dimension. */
  private record Scatter(Axes axes, int level) implements Phase {
    @Override
    public int steps() {
      return 1;
    }

    @Override
    public void describe(int rank, int step, Span span, Step into) {
      int[] place = axes.placeOf(rank);
      if (axes.order().stream().skip(level + 1L).anyMatch(later -> place[later] > 0)) {
        return;
      }
      if (place[axes.order().get(level)] > 0) {
        into.receive(axes.rankAt(place, level, 0), axes.held(place, level + 1, span), Effect.COPY);
        return;
      }
      for (int position = 1; position < axes.side(level); position++) {
        into.send(
            axes.rankAt(place, level, position),
            axes.held(place, level, span).part(position, axes.side(level)));
      }
    }
  }
}
