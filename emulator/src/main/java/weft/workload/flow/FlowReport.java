package weft.workload.flow;

import com.fasterxml.jackson.annotation.JsonRootName;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.traffic.Traffic;
import weft.units.Time;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;

/**
 * The {@code flows} block of a result: the flows that finished.
 *
 * @param fairness Jain's index of their throughputs
 */
@JsonRootName("flows")
public record FlowReport(long count, @Nullable Spread fctUs, @Nullable Double fairness)
    implements WorkloadReport {
  /** A distribution. Percentiles are by nearest rank. */
  public record Spread(double min, double mean, double p50, double p99, double max) {}

  static FlowReport of(Traffic traffic, WorkloadOutcome outcome) {
    double[] us =
        outcome
            .flows()
            .get()
            .mapToDouble(flow -> (flow.endPs() - flow.startPs()) / 1e6)
            .sorted()
            .toArray();
    if (us.length == 0) {
      return new FlowReport(0, null, null);
    }
    double[] rates =
        outcome
            .flows()
            .get()
            .mapToDouble(
                flow -> (double) traffic.flow(flow.id()).bytes() / (flow.endPs() - flow.startPs()))
            .sorted()
            .toArray();
    double sum = Arrays.stream(rates).sum();
    double fairness =
        sum * sum / (rates.length * Arrays.stream(rates).map(rate -> rate * rate).sum());
    double mean = WorkloadReport.rounded(Arrays.stream(us).average().orElseThrow());
    return new FlowReport(
        us.length,
        new Spread(
            us[0],
            mean,
            WorkloadReport.percentile(us, 50),
            WorkloadReport.percentile(us, 99),
            us[us.length - 1]),
        WorkloadReport.rounded(fairness));
  }

  @Override
  public Optional<WorkDone> workDone() {
    return Optional.of(new WorkDone(count, Optional.empty()));
  }

  @Override
  public List<Headline> headlines() {
    return List.of(Headline.ofTime("p99 flow", "flows.fct_us.p99", 1));
  }

  @Override
  public List<Map.Entry<String, String>> summaryLines() {
    return fctUs == null
        ? List.of()
        : List.of(
            Map.entry(
                "Flow times",
                String.format(
                    "min %s, mean %s, p50 %s, p99 %s, max %s",
                    Time.ofMicros(fctUs.min),
                    Time.ofMicros(fctUs.mean),
                    Time.ofMicros(fctUs.p50),
                    Time.ofMicros(fctUs.p99),
                    Time.ofMicros(fctUs.max))));
  }
}
