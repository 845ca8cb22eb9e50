package weft.collective;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import weft.collective.Step.Effect;

/**
 * Plays a schedule on symbolic data, in a random order of lanes. A byte's value is the set of ranks
 * whose input has been summed into it; summing one twice fails at once.
 */
final class SymbolicRun {
  private final Schedule schedule;
  private final int ranks;
  private final List<Map<Long, BitSet>> memory = new ArrayList<>();
  private final Map<Address, Parcel> mail = new HashMap<>();
  private final Cursor[][] cursors;

  private record Address(int src, int dst, int lane, int step) {}

  private record Parcel(Span span, List<BitSet> values) {}

  private record Wanted(Address address, Span span, Effect effect) {}

  private final class Cursor implements Step {
    final int rank;
    final int lane;
    final Map<Address, Span> sends = new HashMap<>();
    final List<Wanted> receives = new ArrayList<>();
    int step;
    boolean begun;

    Cursor(int rank, int lane) {
      this.rank = rank;
      this.lane = lane;
    }

    @Override
    public void send(int peer, int peerLane, Span span) {
      assertThat(peer).isNotEqualTo(rank).isBetween(0, ranks - 1);
      if (span.bytes() > 0) {
        assertThat(
                sends.put(
                    new Address(rank, peer, peerLane == SAME_LANE ? lane : peerLane, step), span))
            .isNull();
      }
    }

    @Override
    public void receive(int peer, Span span, Effect effect) {
      if (span.bytes() > 0) {
        receives.add(new Wanted(new Address(peer, rank, lane, step), span, effect));
      }
    }
  }

  SymbolicRun(Schedule schedule, int ranks) {
    this.schedule = schedule;
    this.ranks = ranks;
    cursors = new Cursor[ranks][schedule.lanes()];
    for (int rank = 0; rank < ranks; rank++) {
      memory.add(new HashMap<>());
      for (int lane = 0; lane < schedule.lanes(); lane++) {
        cursors[rank][lane] = new Cursor(rank, lane);
      }
    }
  }

  /** Gives a rank its own input in a span. */
  void fill(int rank, Span span) {
    BitSet own = new BitSet();
    own.set(rank);
    LongStream.range(span.offset(), span.end()).forEach(at -> memory.get(rank).put(at, own));
  }

  List<BitSet> read(int rank, Span span) {
    return LongStream.range(span.offset(), span.end())
        .mapToObj(at -> memory.get(rank).getOrDefault(at, new BitSet()))
        .toList();
  }

  /** Runs to the end, and fails if a lane is stuck or a message is left over. */
  void play(long seed) {
    List<Cursor> open = Stream.of(cursors).flatMap(Stream::of).collect(Collectors.toList());
    Random random = new Random(seed);
    boolean moved = true;
    while (moved) {
      open.removeIf(cursor -> cursor.step == schedule.steps());
      Collections.shuffle(open, random);
      moved = false;
      for (Cursor cursor : open) {
        moved |= move(cursor);
      }
    }
    assertThat(open).as("stuck lanes").isEmpty();
    assertThat(mail).as("messages that nobody receives").isEmpty();
  }

  private boolean move(Cursor cursor) {
    if (!cursor.begun) {
      if (cursor.lane > 0
          && cursors[cursor.rank][cursor.lane - 1].step < schedule.stepsAwaited(cursor.step)) {
        return false;
      }
      schedule.describe(cursor.rank, cursor.lane, cursor.step, cursor);
      cursor.begun = true;
      if (schedule.relayDepth() == 0) {
        post(cursor);
      }
      return true;
    }
    if (!cursor.receives.stream().allMatch(wanted -> mail.containsKey(wanted.address()))) {
      return false;
    }
    cursor.receives.forEach(wanted -> take(cursor.rank, wanted));
    cursor.receives.clear();
    post(cursor);
    cursor.begun = false;
    cursor.step++;
    return true;
  }

  private void post(Cursor cursor) {
    cursor.sends.forEach(
        (address, span) -> mail.put(address, new Parcel(span, read(cursor.rank, span))));
    cursor.sends.clear();
  }

  private void take(int rank, Wanted wanted) {
    Parcel parcel = mail.remove(wanted.address());
    assertThat(parcel.span()).isEqualTo(wanted.span());
    List<BitSet> held = read(rank, wanted.span());
    for (int i = 0; i < held.size(); i++) {
      BitSet value = (BitSet) parcel.values().get(i).clone();
      if (value.isEmpty() || (wanted.effect() == Effect.REDUCE && value.intersects(held.get(i)))) {
        throw new AssertionError(wanted + " brings " + value + " to " + held.get(i));
      }
      if (wanted.effect() == Effect.REDUCE) {
        value.or(held.get(i));
      }
      memory.get(rank).put(wanted.span().offset() + i, value);
    }
  }
}
