package weft.engine.path;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The chain of computations and messages that a run waited for.
 *
 * @param legs in order, and few enough to draw. Each stands for the time around it.
 * @param totals a leg for each blame, as long as all its time on the path
 * @param repeats whether the work that the path does not cover is like that which it does
 */
public record CriticalPath(
    List<Leg> legs, List<Leg> totals, long fromPs, long toPs, boolean repeats) {
  private static final int MOST_LEGS = 1000;

  /** The path of some legs, which are in order. */
  public static CriticalPath of(List<Leg> legs, boolean repeats) {
    Map<Blame, Double> totalsPs = new LinkedHashMap<>();
    legs.forEach(leg -> totalsPs.merge(leg.blame(), (double) leg.lengthPs(), Double::sum));
    return of(legs, totalsPs, repeats);
  }

  /** A path that has more in its totals than the legs show. */
  public static CriticalPath of(List<Leg> legs, Map<Blame, Double> totalsPs, boolean repeats) {
    // Only ArrayList is registered with Kryo.
    List<Leg> totals = new ArrayList<>();
    totalsPs.forEach((blame, ps) -> totals.add(new Leg(0, 0, Math.round(ps), blame)));
    return legs.isEmpty()
        ? new CriticalPath(new ArrayList<>(), totals, 0, 0, false)
        : new CriticalPath(
            fewer(legs), totals, legs.get(0).fromPs(), legs.get(legs.size() - 1).toPs(), repeats);
  }

  /** The share of its time that each blame has. */
  public Map<Blame, Double> shares() {
    double allPs = totals.stream().mapToLong(Leg::lengthPs).sum();
    Map<Blame, Double> shares = new LinkedHashMap<>();
    totals.forEach(total -> shares.put(total.blame(), total.lengthPs() / Math.max(1, allPs)));
    return shares;
  }

  /**
   * Short legs in a row become one, with the blame that has fallen furthest behind its true share.
   */
  private static List<Leg> fewer(List<Leg> legs) {
    if (legs.size() <= MOST_LEGS) {
      return new ArrayList<>(legs);
    }
    long leastPs = legs.stream().mapToLong(Leg::lengthPs).sum() / MOST_LEGS;
    List<Leg> kept = new ArrayList<>();
    Map<Blame, Long> owedPs = new LinkedHashMap<>();
    long gatheredPs = 0;
    for (Leg leg : legs) {
      owedPs.merge(leg.blame(), leg.lengthPs(), Long::sum);
      gatheredPs += leg.lengthPs();
      if (gatheredPs >= leastPs) {
        Blame most = Collections.max(owedPs.entrySet(), Map.Entry.comparingByValue()).getKey();
        kept.add(new Leg(leg.device(), leg.toPs() - gatheredPs, leg.toPs(), most));
        owedPs.merge(most, -gatheredPs, Long::sum);
        gatheredPs = 0;
      }
    }
    return kept;
  }
}
