package weft.engine.reuse.booking;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.engine.reuse.route.Footprint;
import weft.engine.reuse.route.PortIndex;
import weft.engine.reuse.timing.Occurrence;
import weft.event.Hash;
import weft.event.TrafficCounters;

/** The traffic and the work that a ledger has booked by a time. */
public final class BookedTotals {
  private final PortIndex index;
  private final long untilPs;
  private final Map<Occurrence, Double> amounts = new LinkedHashMap<>();

  /** What excerpts saw, and how many times each has happened. */
  private final Map<Occurrence.Observed, Double> observed = new LinkedHashMap<>();

  /** By fault and job. */
  private final Table<Integer, Integer, Double> costsPs = HashBasedTable.create();

  private final List<Occurrence.Observed> stuck = new ArrayList<>();
  private long digest;

  public BookedTotals(Ledger ledger, PortIndex index, long untilPs) {
    this.index = index;
    this.untilPs = untilPs;
    Map<PlayedRound, Double> wholeRounds = new LinkedHashMap<>();
    List<Booking> bookings = ledger.bookings(untilPs);
    Map<Integer, Integer> lastAttempts =
        bookings.stream().collect(Collectors.toMap(Booking::job, Booking::attempt, Math::max));
    for (Booking booking : bookings) {
      PlayedRound round = booking.round();
      long finished = booking.finishedBy(untilPs);
      long withinPs = booking.withinPs(untilPs);
      wholeRounds.merge(round, (double) finished, Double::sum);
      if (withinPs > 0) {
        round.addUntil(amounts, withinPs);
      }
      digest += finished == 0 ? 0 : Hash.of(Hash.of(round.digest, booking.fromPs()), finished);
      double share = finished + Math.min(1, (double) withinPs / Math.max(1, round.takenPs));
      booking
          .costsPs()
          .forEach((fault, ps) -> costsPs.row(fault).merge(booking.job(), ps * share, Double::sum));
      round.transitions.values().stream()
          .filter(each -> finished > 0 || each.getKey() <= withinPs)
          .forEach(each -> observed.merge(each.getValue(), 1.0, Double::sum));
      if (round.stalled && withinPs >= round.takenPs) {
        digest += Hash.of(round.digest, booking.fromPs());
        round.stuck.forEach(each -> observed.putIfAbsent(each, 1 / each.times()));
        stuck.addAll(
            booking.attempt() == lastAttempts.getOrDefault(booking.job(), 0)
                ? round.stuck
                : List.of());
      }
    }
    wholeRounds.forEach((round, times) -> round.addTo(amounts, times));
    amounts.forEach(
        (what, amount) ->
            what.observed()
                .filter(seen -> !seen.timed() && amount > 0)
                .ifPresent(seen -> observed.merge(seen, amount, Double::sum)));
  }

  /** How long the GPUs have computed, in sum and at full speed. */
  public double computedPs() {
    return amounts.getOrDefault(PlayedRound.COMPUTE, 0.0);
  }

  /** How often each operation has happened. */
  public Map<Occurrence, Double> amounts() {
    return amounts;
  }

  public Map<Occurrence.Observed, Double> observed() {
    return observed;
  }

  /** The excerpts that the last attempt waits for in vain. */
  public List<Occurrence.Observed> stuck() {
    return stuck;
  }

  /** What each of so many faults has added to the rounds of a job. */
  public long[] faultDelaysPs(int job, int faults) {
    return IntStream.range(0, faults)
        .mapToLong(fault -> Math.round(costsPs.row(fault).getOrDefault(job, 0.0)))
        .toArray();
  }

  /** The bytes of every port, as {@link PortIndex} numbers them. */
  public double[] wireBytes() {
    double[] bytes = new double[index.size()];
    amounts.forEach(
        (what, amount) -> {
          Footprint footprint = what.footprint();
          for (int i = 0; i < footprint.ports().length; i++) {
            bytes[footprint.ports()[i]] += amount * footprint.wireBytes()[i];
          }
        });
    return bytes;
  }

  public TrafficCounters counters() {
    TrafficCounters counters = new TrafficCounters();
    amounts.forEach((what, amount) -> counters.bookedBytes += amount * what.payloadBytes());
    observed.forEach(
        (seen, amount) -> {
          TrafficCounters one = seen.report().counters();
          counters.addCongestion(one, amount * seen.times());
          counters.maxQueueBytes = Math.max(counters.maxQueueBytes, one.maxQueueBytes);
        });

    counters.digest = digest;
    counters.progressPs = untilPs;
    return counters;
  }
}
