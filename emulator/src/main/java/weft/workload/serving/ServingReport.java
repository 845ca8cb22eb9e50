package weft.workload.serving;

import com.fasterxml.jackson.annotation.JsonRootName;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.units.Time;
import weft.workload.core.WorkloadReport;

/**
 * The {@code serving} block of a result.
 *
 * @param requests all that came; those that neither failed nor are unfinished have finished
 * @param retried how many were tried more than once
 * @param withinSlo of those that finished or failed
 * @param tokenMs over the requests, of each one's mean time between tokens
 * @param requestMs from a request's coming to its end, whether it finished or failed
 * @param overloaded whether the queue was still growing when the last requests came
 * @param preemptions how often a full KV cache put a request out
 * @param cachedPromptShare of the tokens of prompts, which the prefix cache had
 */
@JsonRootName("serving")
public record ServingReport(
    long requests,
    long failed,
    long unfinished,
    long retried,
    double tokensPerS,
    double withinSlo,
    @Nullable Spread ttftMs,
    @Nullable Spread tokenMs,
    @Nullable Spread requestMs,
    boolean overloaded,
    long preemptions,
    double cachedPromptShare)
    implements WorkloadReport {
  /** A distribution, in milliseconds. Percentiles are by nearest rank. */
  public record Spread(double mean, double p50, double p99, double max) {
    static @Nullable Spread of(DoubleStream timesPs) {
      double[] ms = timesPs.map(ps -> WorkloadReport.rounded(ps / 1e9)).sorted().toArray();
      return ms.length == 0
          ? null
          : new Spread(
              WorkloadReport.rounded(Arrays.stream(ms).average().orElseThrow()),
              WorkloadReport.percentile(ms, 50),
              WorkloadReport.percentile(ms, 99),
              ms[ms.length - 1]);
    }

    String describe() {
      return "mean "
          + Time.ofMicros(1e3 * mean)
          + ", p50 "
          + Time.ofMicros(1e3 * p50)
          + ", p99 "
          + Time.ofMicros(1e3 * p99)
          + ", max "
          + Time.ofMicros(1e3 * max);
    }
  }

  @Override
  public Optional<Double> tailUs() {
    return Optional.ofNullable(requestMs).map(spread -> 1e3 * spread.p99);
  }

  @Override
  public Optional<Shortcoming> shortcoming(long gpuMemoryBytes) {
    return failed == 0
        ? Optional.empty()
        : Optional.of(
            new Shortcoming(
                "fails-requests",
                Words.count(failed) + " of its " + Words.count(requests) + " requests failed"));
  }

  @Override
  public List<Headline> headlines() {
    return List.of(
        Headline.ofTime("p99 first token", "serving.ttft_ms.p99", 1e3),
        Headline.ofTime("p99 token", "serving.token_ms.p99", 1e3),
        new Headline("within SLO", "serving.within_slo", Words::percent),
        Headline.ofCount("tokens/s", "serving.tokens_per_s"));
  }

  @Override
  public List<Map.Entry<String, String>> summaryLines() {
    List<Map.Entry<String, String>> lines = new ArrayList<>();
    lines.add(
        Map.entry(
            "Requests",
            String.format(
                Locale.ROOT,
                "%,d: %,d failed, %,d tried again%s; %.1f%% within the objective; %,.0f tokens/s",
                requests,
                failed,
                retried,
                unfinished == 0 ? "" : ", " + Words.count(unfinished) + " unfinished",
                100 * withinSlo,
                tokensPerS)));
    Optional.ofNullable(ttftMs)
        .ifPresent(spread -> lines.add(Map.entry("First token", spread.describe())));
    Optional.ofNullable(tokenMs)
        .ifPresent(spread -> lines.add(Map.entry("Later tokens", spread.describe())));
    if (preemptions > 0 || cachedPromptShare > 0) {
      lines.add(
          Map.entry(
              "KV cache",
              "had "
                  + Words.percent(cachedPromptShare)
                  + " of the prompts' tokens; put requests out "
                  + Words.count(preemptions)
                  + " times"));
    }
    if (overloaded) {
      lines.add(
          Map.entry(
              "Overloaded",
              "requests came faster than they were served, and the queue grew to the end"));
    }
    return lines;
  }

  @Override
  public boolean servesRequests() {
    return true;
  }
}
