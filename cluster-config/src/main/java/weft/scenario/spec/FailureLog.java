package weft.scenario.spec;

import java.util.List;

/**
 * The failures that a campaign replays.
 *
 * @param outages by their starts
 * @param namedGpus the GPUs of each host; empty if the hosts are anonymous, and are dealt to the
 *     cluster's
 * @param hosts those that the log covers, whether they fail or not
 * @param gpusEach of an anonymous host
 */
public record FailureLog(
    List<Outage> outages, List<List<Integer>> namedGpus, int hosts, int gpusEach) {
  /** A time for which a host is down. Hosts count from 0, in the order of their first failures. */
  public record Outage(int host, double startS, double endS) {}

  /** Until the last thing that it says. */
  public double spanS() {
    return outages.stream()
        .mapToDouble(each -> Double.isFinite(each.endS) ? each.endS : each.startS)
        .max()
        .orElseThrow();
  }
}
