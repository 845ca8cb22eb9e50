package weft.engine.reuse.booking;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import weft.engine.core.RunEnding;
import weft.engine.recovery.AttemptEnd;

/**
 * What has been booked of a run. One thread writes it, ahead of the clock, and another reads it.
 */
public final class Ledger {
  private final List<Booking> bookings = new ArrayList<>();
  private final List<AttemptEnd> attemptEnds = new ArrayList<>();
  private final Map<Integer, Long> healthyStepsPs = new HashMap<>();
  private long[] endsAlonePs = {};
  private long knownUntilPs;
  private Optional<RunEnding> ending = Optional.empty();

  /** Everything before this time has been booked. */
  public synchronized long knownUntilPs() {
    return ending.map(RunEnding::atPs).orElse(knownUntilPs);
  }

  /** Present once the run's own end has been found. */
  public synchronized Optional<RunEnding> ending() {
    return ending;
  }

  /** The stalls up to a time. */
  public synchronized List<AttemptEnd> attemptEnds(long untilPs) {
    return attemptEnds.stream()
        .filter(end -> end.atPs() <= untilPs)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  /** The bookings that begin before a time. */
  synchronized List<Booking> bookings(long untilPs) {
    return bookings.stream().filter(booking -> booking.fromPs() < untilPs).toList();
  }

  synchronized long healthyStepPs(int job) {
    return healthyStepsPs.getOrDefault(job, 0L);
  }

  synchronized void noteHealthyStep(int job, long ps) {
    healthyStepsPs.putIfAbsent(job, ps);
  }

  synchronized void add(Booking booking) {
    bookings.add(booking);
  }

  /** Ends a booking after fewer rounds, and returns it as it then is. */
  synchronized Booking shorten(Booking booking, long count) {
    Booking shorter =
        new Booking(
            booking.job(),
            booking.attempt(),
            booking.fromPs(),
            count,
            booking.periodPs(),
            booking.round(),
            booking.costsPs(),
            booking.error());
    bookings.set(bookings.lastIndexOf(booking), shorter);
    return shorter;
  }

  /** The share of its time until a moment by which the job that is furthest off may be off. */
  public synchronized double errorUntil(long ps) {
    ToDoubleFunction<Booking> lengthPs =
        booking -> (double) (Math.min(ps, booking.untilPs()) - booking.fromPs());
    return bookings(ps).stream().collect(Collectors.groupingBy(Booking::job)).values().stream()
        .mapToDouble(
            own ->
                own.stream()
                        .mapToDouble(booking -> booking.error() * lengthPs.applyAsDouble(booking))
                        .sum()
                    / own.stream().mapToDouble(lengthPs).sum())
        .max()
        .orElse(0);
  }

  /**
   * For each job, when it would end with the others idle; never, if it would not. Empty unless
   * there are several.
   */
  public synchronized long[] endsAlonePs() {
    return endsAlonePs;
  }

  synchronized void noteEndsAlone(long[] endsPs) {
    endsAlonePs = endsPs;
  }

  synchronized void add(AttemptEnd end) {
    attemptEnds.add(end);
  }

  /** Says that everything before a time has been booked. */
  public synchronized void knownUntil(long ps) {
    knownUntilPs = Math.max(knownUntilPs, ps);
  }

  /** Says how the run ends. */
  public synchronized void end(RunEnding.Kind kind, long atPs, long progressPs) {
    ending = Optional.of(new RunEnding(kind, atPs, progressPs, new ArrayList<>(attemptEnds)));
  }
}
