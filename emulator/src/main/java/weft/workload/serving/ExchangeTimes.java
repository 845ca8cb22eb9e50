package weft.workload.serving;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import weft.units.Time;

/**
 * How long a replica's exchanges of one kind have taken on the network, by their tokens. Only sizes
 * that are powers of two are emulated, and others lie on the line between.
 */
final class ExchangeTimes {
  /** A size is emulated again after this long, and then after ever longer. */
  private static final long FIRST_GAP_PS = Time.SECOND_PS / 4;

  private static final int GAP_GROWTH = 4;
  private static final int KEPT = 5;

  private final long longestGapPs;
  private final Map<Integer, Samples> bySize = new HashMap<>();

  /**
   * The latest times of one size. Their median stands for all: one exchange that met a KV cache
   * must not count for every layer of every iteration.
   */
  private static final class Samples {
    final List<Long> takenPs = new ArrayList<>();
    long medianPs;
    long gapPs = FIRST_GAP_PS;
    long duePs;
  }

  ExchangeTimes(long longestGapPs) {
    this.longestGapPs = longestGapPs;
  }

  void forget() {
    bySize.clear();
  }

  /**
   * A size that has to be emulated before the time of so many tokens is known; 0 if there is none.
   */
  int due(int tokens, long nowPs) {
    int below = Integer.highestOneBit(tokens);
    return isDue(below, nowPs) ? below : below < tokens && isDue(2 * below, nowPs) ? 2 * below : 0;
  }

  void add(int tokens, long takenPs, long nowPs) {
    Samples own = bySize.computeIfAbsent(tokens, size -> new Samples());
    own.takenPs.add(takenPs);
    own.takenPs.subList(0, Math.max(0, own.takenPs.size() - KEPT)).clear();
    own.medianPs = own.takenPs.stream().sorted().toList().get((own.takenPs.size() - 1) / 2);
    own.duePs = nowPs + own.gapPs;
    own.gapPs = Math.min(longestGapPs, GAP_GROWTH * own.gapPs);
  }

  double psFor(int tokens) {
    int below = Integer.highestOneBit(tokens);
    return below == tokens
        ? medianPs(below)
        : medianPs(below) + (medianPs(2 * below) - medianPs(below)) * (tokens - below) / below;
  }

  private boolean isDue(int size, long nowPs) {
    Samples own = bySize.get(size);
    return own == null || own.duePs <= nowPs;
  }

  private double medianPs(int size) {
    return (double) Objects.requireNonNull(bySize.get(size)).medianPs;
  }
}
