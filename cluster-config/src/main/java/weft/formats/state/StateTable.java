package weft.formats.state;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import weft.fault.BitErrors;
import weft.input.BadInputException;
import weft.input.CsvTable;
import weft.input.TextFile;
import weft.settings.Values;

/** Reads a table of {@code device,port,state,speed,ber}. An empty cell means healthy. */
final class StateTable {
  private static final List<String> FIGURES = List.of("state", "speed", "ber", "raw_ber");

  private StateTable() {}

  static List<PortReading> read(TextFile file, Consumer<String> warnings) {
    List<CsvTable.Row> rows =
        CsvTable.read(file, List.of("device", "port"), PortReading.MOST, warnings);
    if (!rows.isEmpty() && FIGURES.stream().noneMatch(rows.get(0)::hasColumn)) {
      throw new BadInputException(
          file.name(),
          "its header needs one of " + String.join(", ", FIGURES) + " beside device and port");
    }
    return rows.stream().map(StateTable::readingOf).toList();
  }

  private static PortReading readingOf(CsvTable.Row row) {
    return new PortReading(
        row.line(),
        List.of(PortReading.guidOf(row.text("device"))),
        row.whole("port", PortReading.A_PORT),
        !row.text("state").isEmpty()
            && row.value("state", Values.oneOf(List.of("up", "down"))).equals("down"),
        Optional.of("speed")
            .filter(column -> !row.text(column).isEmpty())
            .map(column -> row.value(column, Values.bandwidth("1Mbps", "100Tbps"))),
        Math.max(rateIn(row, "ber"), BitErrors.afterCorrection(rateIn(row, "raw_ber"))),
        0,
        false);
  }

  /** Tools write a link without errors as 15e-255. */
  private static double rateIn(CsvTable.Row row, String column) {
    return row.text(column).matches("|[\\d.,]+[eE]-\\d{3}")
        ? 0
        : row.figure(column, Values.number(0, 0.5));
  }
}
