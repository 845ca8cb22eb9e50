package weft.experiment.weakest;

import com.google.common.collect.Streams;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.output.text.Table;
import weft.units.Time;

/** What {@code weft weakest} finds, field for field as its JSON has it. */
public record Weaknesses(double healthyUs, List<Failure> failures, @Nullable List<Margin> margins) {
  /**
   * One failure, and what the workload does with it.
   *
   * @param slowdown that of the job which is hit worst; absent unless all complete
   * @param alike how many others it stands for
   * @param jobs the slowdown of each of several
   */
  public record Failure(
      String tier,
      String type,
      String target,
      String status,
      @Nullable Double slowdown,
      int alike,
      @Nullable Map<String, Double> jobs) {
    public String cost() {
      return slowdown == null ? status : factor(slowdown);
    }

    /** A job that does not complete is worse off than any that does. */
    double harm() {
      return slowdown == null ? Double.POSITIVE_INFINITY : slowdown;
    }
  }

  /**
   * The fewest failures of a tier that were found to exceed a slowdown.
   *
   * @param count absent if none were
   * @param of how many the tier has
   */
  public record Margin(String tier, @Nullable Integer count, int of, List<String> targets) {}

  public String text() {
    List<String> jobs =
        failures.stream()
            .map(Failure::jobs)
            .filter(Objects::nonNull)
            .flatMap(each -> each.keySet().stream())
            .distinct()
            .toList();
    Table table =
        new Table(
            Streams.concat(
                    Stream.of("failure", "target", "status", "slowdown"),
                    jobs.stream().map(Words::quote),
                    Stream.of("others alike"))
                .toArray(String[]::new));
    failures.forEach(
        failure ->
            table.add(
                Streams.concat(
                        Stream.of(
                            failure.type, failure.target, failure.status, factor(failure.slowdown)),
                        jobs.stream()
                            .map(
                                job -> factor(failure.jobs == null ? null : failure.jobs.get(job))),
                        Stream.of(Words.count(failure.alike)))
                    .toArray(String[]::new)));
    String text = "Without a failure it takes " + Time.ofMicros(healthyUs) + ".\n\n" + table;
    if (margins == null) {
      return text;
    }
    Table tiers = new Table("tier", "failures that exceed it", "of", "beginning with");
    margins.forEach(
        margin ->
            tiers.add(
                margin.tier,
                margin.count == null ? "-" : Words.count(margin.count),
                Words.count(margin.of),
                margin.targets.stream().limit(3).collect(Collectors.joining(", "))));
    return text + "\n" + tiers;
  }

  private static String factor(@Nullable Double slowdown) {
    return slowdown == null ? "-" : String.format(Locale.ROOT, "%,.3fx", slowdown);
  }
}
