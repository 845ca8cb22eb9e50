package weft.experiment.sweep;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.experiment.weakest.Weaknesses;
import weft.output.text.CsvCells;
import weft.workload.core.WorkloadReport;

/** Designs as a CSV file. */
public record DesignCsv(Designs designs) {
  private static final List<Map.Entry<String, Function<Designs.Row, @Nullable Object>>> FIGURES =
      List.of(
          column("status", Designs.Row::status),
          column("time_us", Designs.Row::timeUs),
          column("busbw_gbs", Designs.Row::busbwGbs),
          column("joules", Designs.Row::joules),
          column("power_kw", Designs.Row::powerKw),
          column("capex_usd", Designs.Row::capexUsd),
          column("usd_per_exaflop", Designs.Row::usdPerExaflop),
          column("cost_front", Designs.Row::costFront),
          column("power_front", Designs.Row::powerFront),
          column(
              "digest", row -> Optional.ofNullable(row.result()).map(Result::digest).orElse(null)),
          column("run", Designs.Row::run),
          column("seeds", Designs.Row::seeds),
          column("low_us", Designs.Row::lowUs),
          column("high_us", Designs.Row::highUs),
          column("ties_with_best", Designs.Row::tiesWithBest),
          column("worst_target", row -> worstOf(row).map(Weaknesses.Failure::target).orElse(null)),
          column("worst_status", row -> worstOf(row).map(Weaknesses.Failure::status).orElse(null)),
          column(
              "worst_slowdown", row -> worstOf(row).map(Weaknesses.Failure::slowdown).orElse(null)),
          column("reason", Designs.Row::reason),
          column("of_best", Designs.Row::ofBest),
          column("network_usd", Designs.Row::networkUsd));

  public String text() {
    List<WorkloadReport.Headline> fields = designs.columns().all();
    StringBuilder text = new StringBuilder();
    try (CSVPrinter printer =
        CSVFormat.DEFAULT.builder().setRecordSeparator('\n').get().print(text)) {
      printer.printRecord(
          Streams.concat(
                  designs.keys().stream(),
                  FIGURES.stream().map(Map.Entry::getKey),
                  fields.stream().map(Columns::nameOf))
              .map(CsvCells::asText));
      for (Design design : designs.all()) {
        Designs.Row row = designs.rowOf(design);
        printer.printRecord(
            Streams.concat(
                designs.keys().stream().map(key -> cell(row.settings().get(key))),
                FIGURES.stream().map(figure -> cell(figure.getValue().apply(row))),
                fields.stream()
                    .map(
                        field ->
                            cell(
                                designs
                                    .columns()
                                    .valueOf(design, field)
                                    .map(JsonNode::asText)
                                    .orElse(null)))));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  private static Map.Entry<String, Function<Designs.Row, @Nullable Object>> column(
      String name, Function<Designs.Row, @Nullable Object> value) {
    return Map.entry(name, value);
  }

  private static Optional<Weaknesses.Failure> worstOf(Designs.Row row) {
    return Optional.ofNullable(row.worstFailure());
  }

  private static String cell(@Nullable Object value) {
    return value instanceof String text ? CsvCells.asText(text) : Objects.toString(value, "");
  }
}
