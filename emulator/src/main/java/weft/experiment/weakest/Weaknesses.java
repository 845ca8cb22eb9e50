package weft.experiment.weakest;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.output.text.Table;
import weft.units.Time;

/** What {@code weft weakest} finds, field for field as its JSON has it. */
public record Weaknesses(double healthyUs, List<Failure> failures, @Nullable List<Margin> margins) {
  /**
   * One failure, and what the workload does with it.
   *
   * @param slowdown absent unless it completes
   * @param alike how many others it stands for
   */
  public record Failure(
      String tier,
      String type,
      String target,
      String status,
      @Nullable Double slowdown,
      int alike) {
    public String cost() {
      return slowdown == null ? status : String.format(Locale.ROOT, "%,.3fx", slowdown);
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
    Table table = new Table("failure", "target", "status", "slowdown", "others alike");
    failures.forEach(
        failure ->
            table.add(
                failure.type,
                failure.target,
                failure.status,
                failure.slowdown == null ? "-" : failure.cost(),
                Words.count(failure.alike)));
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
}
