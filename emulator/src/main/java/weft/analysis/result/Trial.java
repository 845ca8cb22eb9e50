package weft.analysis.result;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.input.BadInputException;
import weft.units.Time;
import weft.workload.core.WorkloadReport;

/**
 * A piece of advice that has been run.
 *
 * @param status that of its run, or {@code refused} with a reason
 * @param gain the share of the time that it saves for the same work; absent unless both runs
 *     completed, and differ by more than timing alone explains
 */
public record Trial(
    List<String> settings,
    String status,
    @Nullable String reason,
    @Nullable Double timeUs,
    @Nullable Double gain) {
  static Trial of(List<String> settings, Result before, Function<List<String>, Result> runner) {
    try {
      Result after = runner.apply(settings);
      boolean comparable =
          before.status().equals(Result.COMPLETED)
              && after.status().equals(Result.COMPLETED)
              && before.timeUs() > 0
              && !isWithinRange(after.timeUs(), before);
      return new Trial(
          settings,
          after.status(),
          null,
          after.timeUs(),
          comparable
              ? WorkloadReport.rounded(1 - timeForSameWork(after) / timeForSameWork(before))
              : null);
    } catch (BadInputException e) {
      return new Trial(settings, "refused", e.getMessage(), null, null);
    }
  }

  public String describe() {
    return String.join(" ", settings)
        + ": "
        + (timeUs == null ? status + "; " + reason : status + " after " + Time.ofMicros(timeUs))
        + (gain == null
            ? ""
            : String.format(
                Locale.ROOT,
                ", %.1f%% %s time for the same work",
                100 * Math.abs(gain),
                gain < 0 ? "more" : "less"));
  }

  private static boolean isWithinRange(double us, Result result) {
    List<Double> range = result.timeRangeUs();
    return range != null && range.get(0) <= us && us <= range.get(1);
  }

  private static double timeForSameWork(Result result) {
    return result.timeUs()
        / result
            .workload()
            .report()
            .flatMap(WorkloadReport::workDone)
            .flatMap(WorkloadReport.WorkDone::tokensEach)
            .orElse(1.0);
  }
}
