package weft.sweep;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.plot.Chart;
import weft.plot.Plot;
import weft.result.Cells;
import weft.result.Result;
import weft.result.Table;

/**
 * Designs side by side. A front is those that none beats on both time and cost, or time and power.
 */
public final class Designs {
  private static final int MOST_BARS = 48;
  private static final int LONGEST_CELL = 40;

  private final List<Design> all;
  private final List<String> keys;

  /** Whether times are of one collective, and not of whole runs. */
  private final boolean ofOne;

  private final List<Design> costFront;
  private final List<Design> powerFront;

  /** One design, field for field as JSON and CSV have it. */
  public record Row(
      String run,
      Map<String, String> settings,
      String status,
      @Nullable Double timeUs,
      @Nullable Double busbwGbs,
      @Nullable Double joules,
      double powerKw,
      long capexUsd,
      @Nullable Double usdPerExaflop,
      boolean costFront,
      boolean powerFront,
      Result result) {}

  /** All of them. */
  public record Rows(List<Row> runs) {}

  public Designs(List<Design> all) {
    this.all = all;
    ofOne = all.stream().allMatch(Design::isOneCollective);
    keys = all.stream().flatMap(design -> design.settings().keySet().stream()).distinct().toList();
    costFront = front(design -> (double) design.capexUsd());
    powerFront = front(Design::powerKw);
  }

  /** The designs with only the settings in which they differ. */
  public static Designs differing(List<Design> all) {
    Predicate<String> differs =
        key -> all.stream().map(design -> design.settings().get(key)).distinct().count() > 1;
    return new Designs(
        all.stream()
            .map(
                design ->
                    design.with(
                        new LinkedHashMap<>(Maps.filterKeys(design.settings(), differs::test))))
            .toList());
  }

  public Rows rows() {
    return new Rows(
        all.stream()
            .map(
                design ->
                    new Row(
                        design.run(),
                        design.settings(),
                        design.result().status(),
                        design.timeUs(ofOne).orElse(null),
                        design.busbwGbs().orElse(null),
                        design.joules().orElse(null),
                        design.powerKw(),
                        design.capexUsd(),
                        design.usdPerExaflop().orElse(null),
                        costFront.contains(design),
                        powerFront.contains(design),
                        design.result()))
            .toList());
  }

  /** A line for each design. */
  public String byRows() {
    List<List<String>> cells = cells();
    Table table = new Table(cells.get(0).toArray(String[]::new));
    cells.stream().skip(1).forEach(row -> table.add(row.toArray(String[]::new)));
    return table.toString();
  }

  /** A column for each design. */
  public String byColumns() {
    List<List<String>> cells = cells();
    Table table =
        new Table(
            Stream.concat(Stream.of(""), all.stream().map(Design::run)).toArray(String[]::new));
    IntStream.range(1, cells.get(0).size())
        .forEach(
            line -> table.add(cells.stream().map(row -> row.get(line)).toArray(String[]::new)));
    return table + (keys.isEmpty() ? "The scenarios are the same.\n" : "");
  }

  public String csv() {
    StringBuilder text = new StringBuilder();
    try (CSVPrinter printer =
        CSVFormat.DEFAULT.builder().setRecordSeparator('\n').get().print(text)) {
      printer.printRecord(
          Stream.concat(
              keys.stream().map(Cells::asText),
              Stream.of(
                  "status",
                  "time_us",
                  "busbw_gbs",
                  "joules",
                  "power_kw",
                  "capex_usd",
                  "usd_per_exaflop",
                  "cost_front",
                  "power_front",
                  "digest",
                  "run")));
      for (Row row : rows().runs()) {
        printer.printRecord(
            Stream.concat(
                keys.stream().map(key -> Cells.asText(row.settings().getOrDefault(key, ""))),
                Stream.of(
                    Cells.asText(row.status()),
                    row.timeUs(),
                    row.busbwGbs(),
                    row.joules(),
                    row.powerKw(),
                    row.capexUsd(),
                    row.usdPerExaflop(),
                    row.costFront(),
                    row.powerFront(),
                    Cells.asText(String.valueOf(row.result().digest())),
                    Cells.asText(row.run()))));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  /** Each design's time as a bar, unless they are very many, and the two fronts. */
  public String svg(Function<Design, String> label) {
    List<Plot.Bar> bars =
        all.size() > MOST_BARS
            ? List.of()
            : all.stream()
                .map(
                    design ->
                        new Plot.Bar(
                            number(design) + ": " + label.apply(design),
                            design.timeUs(ofOne).orElse(0.0),
                            design
                                .timeUs(ofOne)
                                .map(Plot.MICROS::apply)
                                .orElse(design.result().status())))
                .toList();
    return Plot.figure(
        List.of(
            plot(
                "Time against cost", Plot.DOLLARS, design -> (double) design.capexUsd(), costFront),
            plot("Time against power", Plot.KILOWATTS, Design::powerKw, powerFront)),
        bars);
  }

  private Plot plot(
      String title,
      DoubleFunction<String> unit,
      ToDoubleFunction<Design> price,
      List<Design> front) {
    Function<Stream<Design>, List<Plot.Point>> points =
        designs ->
            designs
                .filter(design -> design.timeUs(ofOne).isPresent())
                .map(
                    design ->
                        new Plot.Point(
                            price.applyAsDouble(design),
                            design.timeUs(ofOne).orElseThrow(),
                            number(design)))
                .toList();
    return new Plot(
        title,
        unit,
        Plot.MICROS,
        List.of(
            new Plot.Series(
                "",
                Chart.Style.DOTS,
                points.apply(all.stream().filter(design -> !front.contains(design)))),
            new Plot.Series("Pareto front", Chart.Style.LINE, points.apply(front.stream()))));
  }

  private List<Design> front(ToDoubleFunction<Design> price) {
    ToDoubleFunction<Design> time = design -> design.timeUs(ofOne).orElseThrow();
    Comparator<Design> order = Comparator.comparingDouble(price).thenComparingDouble(time);
    List<Design> front = new ArrayList<>();
    for (Design design :
        all.stream().filter(each -> each.timeUs(ofOne).isPresent()).sorted(order).toList()) {
      Design last = front.isEmpty() ? design : front.get(front.size() - 1);
      if (order.compare(design, last) == 0
          || time.applyAsDouble(design) < time.applyAsDouble(last)) {
        front.add(design);
      }
    }
    return front;
  }

  /** The headings and a line for each design, without the columns that none has a figure in. */
  private List<List<String>> cells() {
    double bestUs =
        all.stream()
            .flatMap(design -> design.timeUs(ofOne).stream())
            .reduce(Double.MAX_VALUE, Math::min);
    List<List<String>> cells = new ArrayList<>();
    cells.add(
        line(
            "#",
            keys.stream(),
            "status",
            "time",
            "of best",
            "busbw GB/s",
            "energy",
            "power kW",
            "cost USD",
            "USD/EFLOP",
            "front"));
    for (Design design : all) {
      cells.add(
          line(
              number(design),
              keys.stream()
                  .map(
                      key ->
                          Ascii.truncate(
                              design.settings().getOrDefault(key, "-"), LONGEST_CELL, "...")),
              design.result().status(),
              design.timeUs(ofOne).map(Plot.MICROS::apply).orElse("-"),
              figure(
                  "%,.2fx",
                  design.timeUs(ofOne).filter(time -> bestUs > 0).map(time -> time / bestUs)),
              figure("%,.1f", design.busbwGbs()),
              design.joules().map(Plot.JOULES::apply).orElse("-"),
              figure("%,.1f", Optional.of(design.powerKw())),
              Words.count(design.capexUsd()),
              figure("%,.3f", design.usdPerExaflop()),
              ((costFront.contains(design) ? "cost " : "")
                      + (powerFront.contains(design) ? "power" : ""))
                  .strip()));
    }
    int[] filled =
        IntStream.range(0, cells.get(0).size())
            .filter(column -> cells.stream().skip(1).anyMatch(row -> !row.get(column).equals("-")))
            .toArray();
    return cells.stream().map(row -> IntStream.of(filled).mapToObj(row::get).toList()).toList();
  }

  private static List<String> line(String first, Stream<String> settings, String... figures) {
    return Streams.concat(Stream.of(first), settings, Stream.of(figures)).toList();
  }

  private String number(Design design) {
    return Integer.toString(all.indexOf(design) + 1);
  }

  private static String figure(String format, Optional<Double> value) {
    return value.map(figure -> String.format(Locale.ROOT, format, figure)).orElse("-");
  }
}
