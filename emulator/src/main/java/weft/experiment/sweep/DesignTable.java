package weft.experiment.sweep;

import com.google.common.base.Ascii;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import weft.input.Words;
import weft.output.chart.Units;
import weft.output.text.CsvCells;
import weft.output.text.Table;

/** Designs as text, and as CSV. */
public record DesignTable(Designs designs) {
  private static final int LONGEST_CELL = 40;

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
            Stream.concat(Stream.of(""), designs.all().stream().map(Design::run))
                .toArray(String[]::new));
    IntStream.range(1, cells.get(0).size())
        .forEach(
            line -> table.add(cells.stream().map(row -> row.get(line)).toArray(String[]::new)));
    return table + (designs.keys().isEmpty() ? "The scenarios are the same.\n" : "");
  }

  public String csv() {
    StringBuilder text = new StringBuilder();
    try (CSVPrinter printer =
        CSVFormat.DEFAULT.builder().setRecordSeparator('\n').get().print(text)) {
      printer.printRecord(
          Stream.concat(
              designs.keys().stream().map(CsvCells::asText),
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
      for (Designs.Row row : designs.rows().runs()) {
        printer.printRecord(
            Stream.concat(
                designs.keys().stream()
                    .map(key -> CsvCells.asText(row.settings().getOrDefault(key, ""))),
                Stream.of(
                    CsvCells.asText(row.status()),
                    row.timeUs(),
                    row.busbwGbs(),
                    row.joules(),
                    row.powerKw(),
                    row.capexUsd(),
                    row.usdPerExaflop(),
                    row.costFront(),
                    row.powerFront(),
                    CsvCells.asText(String.valueOf(row.result().digest())),
                    CsvCells.asText(row.run()))));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  /** The headings and a line for each design, without the columns that none has a figure in. */
  private List<List<String>> cells() {
    double bestUs =
        designs.all().stream()
            .flatMap(design -> designs.timeUs(design).stream())
            .reduce(Double.MAX_VALUE, Math::min);
    List<List<String>> cells = new ArrayList<>();
    cells.add(
        line(
            "#",
            designs.keys().stream(),
            "status",
            "time",
            "of best",
            "busbw GB/s",
            "energy",
            "power kW",
            "cost USD",
            "USD/EFLOP",
            "front"));
    for (Design design : designs.all()) {
      cells.add(
          line(
              designs.number(design),
              designs.keys().stream()
                  .map(
                      key ->
                          Ascii.truncate(
                              design.settings().getOrDefault(key, "-"), LONGEST_CELL, "...")),
              design.result().status(),
              designs.timeUs(design).map(Units.MICROS::apply).orElse("-"),
              figure(
                  "%,.2fx",
                  designs.timeUs(design).filter(time -> bestUs > 0).map(time -> time / bestUs)),
              figure("%,.1f", design.busbwGbs()),
              design.joules().map(Units.JOULES::apply).orElse("-"),
              figure("%,.1f", Optional.of(design.powerKw())),
              Words.count(design.capexUsd()),
              figure("%,.3f", design.usdPerExaflop()),
              ((designs.isOnCostFront(design) ? "cost " : "")
                      + (designs.isOnPowerFront(design) ? "power" : ""))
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

  private static String figure(String format, Optional<Double> value) {
    return value.map(figure -> String.format(Locale.ROOT, format, figure)).orElse("-");
  }
}
