package weft.collective;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.traffic.Operation;

/** Lanes that each take a part of the buffer through phases of their own. */
final class PhasedSchedule implements Schedule {
  private final List<Track> tracks;
  private final List<List<Slot>> slots = new ArrayList<>();
  private final int steps;

  /**
   * One lane.
   *
   * @param shareOf what of the span a rank owns, once it has been scattered
   * @param follows whether it begins each phase only when the lane before has finished it
   */
  record Track(Span span, List<Phase> phases, IntFunction<Span> shareOf, boolean follows) {}

  private record Slot(Phase phase, int step, int stepsAwaited) {}

  PhasedSchedule(List<Track> tracks) {
    this.tracks = tracks;
    for (Track track : tracks) {
      List<Slot> own = new ArrayList<>();
      for (Phase phase : track.phases()) {
        int end = own.size() + phase.steps();
        IntStream.range(0, phase.steps())
            .forEach(
                step -> own.add(new Slot(phase, step, step == 0 && track.follows() ? end : 0)));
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
  static List<Track> segments(Span span, int count, List<Phase> phases, Block owners) {
    return IntStream.range(0, count)
        .mapToObj(
            lane ->
                new Track(
                    span.part(lane, count),
                    phases,
                    rank -> owners.share(rank, span.part(lane, count)),
                    lane > 0))
        .toList();
  }

  @Override
  public int lanes() {
    return tracks.size();
  }

  @Override
  public int steps() {
    return steps;
  }

  @Override
  public int stepsAwaited(int lane, int step) {
    return step < slots.get(lane).size() ? slots.get(lane).get(step).stepsAwaited() : 0;
  }

  @Override
  public void describe(int rank, int lane, int step, Step into) {
    if (step < slots.get(lane).size()) {
      Slot slot = slots.get(lane).get(step);
      slot.phase().describe(rank, slot.step(), tracks.get(lane).span(), into);
    }
  }

  @Override
  public List<Span> share(int rank) {
    return tracks.stream().map(track -> track.shareOf().apply(rank)).toList();
  }
}
