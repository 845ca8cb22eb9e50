package weft.formats.state;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Lists;
import java.math.BigInteger;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.input.CsvTable;
import weft.input.TextFile;
import weft.input.Words;
import weft.units.Bandwidth;

/** Reads the tables {@code PORTS} and {@code PM_INFO} of {@code ibdiagnet2.db_csv}. */
final class IbDiagnetReader {
  private static final int ACTIVE = 4;
  private static final Map<Long, Integer> LANES = Map.of(1L, 1, 2L, 4, 4L, 8, 8L, 12, 16L, 2);

  /**
   * The data rate of a lane in Gb/s, by the code of its speed. Extended speeds are in the second
   * byte.
   */
  private static final Map<Long, Double> LANE_GBPS =
      Map.of(
          1L, 2.0, 2L, 4.0, 4L, 8.0, 0x100L, 13.64, 0x200L, 25.0, 0x400L, 50.0, 0x800L, 100.0,
          0x10000L, 10.0);

  /** Where the 16-bit counter of errors and the 32-bit counter of packets stop. */
  private static final double FULL_ERRORS = 0xffff;

  private static final double FULL_PACKETS = 0xffffffffL;

  private IbDiagnetReader() {}

  static List<PortReading> read(TextFile file, Consumer<String> warnings) {
    List<CsvTable.Row> ports =
        table(file, "PORTS", List.of("NodeGuid", "PortNum", "PortState"), warnings);
    List<CsvTable.Row> counters =
        table(file, "PM_INFO", List.of("NodeGuid", "PortNumber"), warnings);
    if (ports.isEmpty() && counters.isEmpty()) {
      throw new BadInputException(
          file.name(),
          "it has neither START_PORTS nor START_PM_INFO with rows; is it ibdiagnet2.db_csv?");
    }
    Set<String> doubts = new LinkedHashSet<>();
    List<PortReading> readings =
        Stream.concat(
                ports.stream().map(row -> ofPort(row, doubts)),
                counters.stream().map(row -> ofCounters(row, doubts)))
            // Port 0 is a switch's own, for management.
            .filter(reading -> reading.port() > 0)
            .toList();
    doubts.forEach(doubt -> warnings.accept(file.name() + ": " + doubt));
    return readings;
  }

  /** The other lines are made blank, so that rows keep their numbers. */
  private static List<CsvTable.Row> table(
      TextFile file, String name, List<String> columns, Consumer<String> warnings) {
    List<String> lines = file.text().lines().toList();
    List<String> marks =
        Lists.transform(
            lines, line -> CharMatcher.anyOf(" \t,;\"").trimFrom(line).toUpperCase(Locale.ROOT));
    int start = marks.indexOf("START_" + name);
    int end = marks.indexOf("END_" + name);
    if (start < 0) {
      return List.of();
    }
    if (end < start) {
      throw new BadInputException(
          file.name() + ":" + (start + 1), "no END_" + name + " follows; is the file cut short?");
    }
    return CsvTable.read(
        new TextFile(
            file.name(), "\n".repeat(start + 1) + String.join("\n", lines.subList(start + 1, end))),
        columns,
        PortReading.MOST,
        warnings);
  }

  private static PortReading ofPort(CsvTable.Row row, Set<String> doubts) {
    int port = row.whole("PortNum", PortReading.A_PORT);
    boolean down = count(row, "PortState").orElse(0) != ACTIVE;
    Integer lanes = LANES.get((long) count(row, "LinkWidthActv").orElse(0));
    Double gbps = LANE_GBPS.get((long) count(row, "LinkSpeedActv").orElse(0));
    if (!down && port > 0 && (lanes == null || gbps == null)) {
      doubts.add(
          "some ports have a width or speed that Weft does not know, and keep the speed that the"
              + " cluster's file gives them");
    }
    return new PortReading(
        row.line(),
        namesIn(row),
        port,
        down,
        down || lanes == null || gbps == null
            ? Optional.empty()
            : Optional.of(new Bandwidth(Math.round(1e9 * lanes * gbps))),
        0,
        0,
        true);
  }

  private static PortReading ofCounters(CsvTable.Row row, Set<String> doubts) {
    OptionalDouble wideErrors = count(row, "PortRcvErrorsExt");
    OptionalDouble widePackets = count(row, "PortRcvPktsExtended");
    double errors = wideErrors.orElse(count(row, "PortRcvErrors").orElse(0));
    double packets = widePackets.orElse(count(row, "PortRcvPkts").orElse(0));
    if (errors > 0 && packets == 0) {
      doubts.add("some ports have errors and no count of packets, and count as healthy");
    } else if ((wideErrors.isEmpty() && errors == FULL_ERRORS)
        || (widePackets.isEmpty() && packets == FULL_PACKETS && errors > 0)) {
      doubts.add(
          "some counters are full, so their links' error rates are rough; reset them with ibdiagnet"
              + " -pc, and run it again later");
    }
    return new PortReading(
        row.line(),
        namesIn(row),
        row.whole("PortNumber", PortReading.A_PORT),
        false,
        Optional.empty(),
        0,
        packets == 0 ? 0 : errors / (errors + packets),
        true);
  }

  private static List<String> namesIn(CsvTable.Row row) {
    return List.of(PortReading.guidOf(row.text("NodeGuid")));
  }

  /** Empty where the device does not have the counter. */
  private static OptionalDouble count(CsvTable.Row row, String column) {
    String text = row.text(column);
    if (text.matches("(?i)|n/?a|err|-\\d|0xf{15}[ef]")) {
      return OptionalDouble.empty();
    }
    if (!text.matches("(?i)\\d{1,20}|0x[0-9a-f]{1,16}")) {
      throw row.line().refuse(column + ": " + Words.quote(text) + " is not a count");
    }
    boolean hex = text.toLowerCase(Locale.ROOT).startsWith("0x");
    return OptionalDouble.of(
        new BigInteger(hex ? text.substring(2) : text, hex ? 16 : 10).doubleValue());
  }
}
