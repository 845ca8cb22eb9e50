package weft.experiment.sweep;

import com.google.common.collect.Streams;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.analysis.result.Result;
import weft.input.Words;
import weft.output.chart.Units;
import weft.output.text.Table;
import weft.workload.core.WorkloadReport;

/** Designs as text. */
public record DesignTable(Designs designs) {
  private static final String LEGEND =
      "front: no design that costs as little (cost), or draws as little (power), is faster\n";
  private static final String SEEDS_LEGEND =
      "95%: the interval of the mean over the seeds. tie: the best is no faster than chance"
          + " explains\n";

  /** A line for each design. */
  public String byRows() {
    List<List<String>> cells = cells();
    Table table = new Table(cells.get(0).toArray(String[]::new));
    cells.stream().skip(1).forEach(row -> table.add(row.toArray(String[]::new)));
    return table + notes();
  }

  /** What stands under the lines. */
  public String notes() {
    return reasons(designs::number) + legend();
  }

  /** A column for each design. */
  public String byColumns() {
    List<List<String>> cells = cells();
    Table table =
        new Table(
            Stream.concat(Stream.of(""), designs.all().stream().map(Design::run))
                .toArray(String[]::new));
    IntStream.range(1, cells.get(0).size())
        .forEach(
            line -> table.add(cells.stream().map(row -> row.get(line)).toArray(String[]::new)));
    return table
        + reasons(Design::run)
        + legend()
        + (designs.keys().isEmpty() ? "The scenarios are the same.\n" : "");
  }

  /** The headings and a line for each design, without the columns that none has a figure in. */
  public List<List<String>> cells() {
    List<WorkloadReport.Headline> own = designs.columns().all();
    List<List<String>> cells = new ArrayList<>();
    cells.add(
        Streams.concat(
                Stream.of("#"),
                designs.keys().stream(),
                Stream.of("status", "time", "95%", "of best"),
                own.stream().map(WorkloadReport.Headline::heading),
                Stream.of(
                    "busbw GB/s",
                    "energy",
                    "power kW",
                    "cost USD",
                    "network USD",
                    "USD/EFLOP",
                    "worst failure",
                    "front"))
            .toList());
    for (Design design : designs.all()) {
      cells.add(
          Streams.concat(
                  Stream.of(designs.number(design)),
                  designs.keys().stream().map(key -> designs.label(design, key)),
                  Stream.of(
                      design.status(),
                      designs.timeUs(design).map(Units.MICROS::apply).orElse("-"),
                      designs
                          .marginUs(design)
                          .map(margin -> "+-" + Units.MICROS.apply(margin))
                          .orElse("-"),
                      figure(
                          designs.onlyTies(design) ? "%,.2fx, tie" : "%,.2fx",
                          designs.ofBest(design))),
                  own.stream().map(column -> designs.columns().textOf(design, column)),
                  Stream.of(
                      figure("%,.1f", design.busbwGbs()),
                      design.joules().map(Units.JOULES::apply).orElse("-"),
                      figure("%,.1f", design.ratings().map(Design.Ratings::powerKw)),
                      design.ratings().map(ratings -> Words.count(ratings.capexUsd())).orElse("-"),
                      design
                          .ratings()
                          .map(ratings -> Words.count(ratings.networkUsd()))
                          .orElse("-"),
                      figure("%,.3f", design.usdPerExaflop()),
                      design
                          .worst()
                          .map(worst -> worst.cost() + " without " + worst.target())
                          .orElse("-"),
                      ((designs.isOnCostFront(design) ? "cost " : "")
                              + (designs.isOnPowerFront(design) ? "power" : ""))
                          .strip()))
              .toList());
    }
    int[] filled =
        IntStream.range(0, cells.get(0).size())
            .filter(column -> cells.stream().skip(1).anyMatch(row -> !row.get(column).equals("-")))
            .toArray();
    return cells.stream().map(row -> IntStream.of(filled).mapToObj(row::get).toList()).toList();
  }

  private static String figure(String format, Optional<Double> value) {
    return value.map(figure -> String.format(Locale.ROOT, format, figure)).orElse("-");
  }

  /** A line for each design that is no answer. */
  private String reasons(Function<Design, String> name) {
    return designs.all().stream()
        .flatMap(
            design ->
                design
                    .reason()
                    .map(why -> (name.apply(design) + ": " + why).replaceAll("\\p{Cc}", "?") + "\n")
                    .stream())
        .collect(Collectors.joining());
  }

  private String legend() {
    List<Result> results =
        designs.all().stream().flatMap(design -> design.result().stream()).toList();
    return (results.stream().anyMatch(result -> result.rankedUs() != result.timeUs())
            ? "time: that of a whole request, at the 99th percentile\n"
            : "")
        + (results.stream().anyMatch(result -> result.jobSummaries().size() > 1)
            ? "of best: that of the job which is hit worst, against its own best time\n"
            : designs.ranksByTime() ? "" : "of best: the time for the same work\n")
        + LEGEND
        + (designs.all().stream()
                .anyMatch(
                    design ->
                        designs.marginUs(design).isPresent()
                            || designs.onlyTies(design)
                            || design.settings().containsKey("seed"))
            ? SEEDS_LEGEND
            : "");
  }
}
