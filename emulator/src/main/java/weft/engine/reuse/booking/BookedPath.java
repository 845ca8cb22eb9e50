package weft.engine.reuse.booking;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import weft.engine.path.Blame;
import weft.engine.path.CriticalPath;
import weft.engine.path.Leg;

/** The critical path of a job whose operations were played: that of each of its rounds. */
public final class BookedPath {
  private BookedPath() {}

  /** Of like rounds in a row, its legs show the first. */
  public static CriticalPath of(int job, Ledger ledger, long endPs) {
    List<Leg> legs = new ArrayList<>();
    Map<Blame, Double> totalsPs = new LinkedHashMap<>();
    for (Booking booking : ledger.bookings(endPs)) {
      if (booking.job() == job) {
        CriticalPath round = booking.round().path();
        double times =
            booking.finishedBy(endPs)
                + (double) booking.withinPs(endPs) / Math.max(1, booking.round().takenPs);
        round
            .totals()
            .forEach(total -> totalsPs.merge(total.blame(), times * total.lengthPs(), Double::sum));
        round.legs().stream()
            .filter(leg -> booking.fromPs() + leg.toPs() <= endPs)
            .forEach(
                leg ->
                    legs.add(
                        new Leg(
                            leg.device(),
                            booking.fromPs() + leg.fromPs(),
                            booking.fromPs() + leg.toPs(),
                            leg.blame())));
      }
    }
    return CriticalPath.of(legs, totalsPs, true);
  }
}
