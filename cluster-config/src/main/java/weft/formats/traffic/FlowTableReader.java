package weft.formats.traffic;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import weft.input.BadInputException;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.input.Words;
import weft.settings.Values;
import weft.traffic.Flow;
import weft.traffic.ListedTraffic;
import weft.traffic.Traffic;

/** Reads files with one flow on each line: HPCC's, and tables saved from a spreadsheet. */
public final class FlowTableReader {
  private static final List<String> COLUMNS = List.of("src", "dst", "bytes", "start_us");
  private static final Pattern HPCC_FLOW = Pattern.compile("(\\d+ ){4}\\S+ \\S+");
  private static final Function<String, Long> SIZE = Values.whole(1, 1L << 40);
  private static final double LATEST_SECONDS = 1e6;

  private final List<Flow> flows = new ArrayList<>();
  private final Function<String, Integer> gpuNamed;

  private FlowTableReader(Function<String, Integer> gpuNamed) {
    this.gpuNamed = gpuNamed;
  }

  /** {@code gpuNamed} throws {@link BadValueException} for what is no GPU of the job. */
  public static Traffic readHpcc(
      TextFile file, Function<String, Integer> gpuNamed, Consumer<String> warnings) {
    List<InputLine> lines = InputLine.of(file, true).toList();
    int first = lines.isEmpty() || lines.get(0).text().matches("\\d+|(\\d+ ){2}.*") ? 0 : 1;
    lines.subList(0, first).forEach(title -> warnings.accept(title.asTitle()));
    FlowTableReader table = new FlowTableReader(gpuNamed);
    if (first < lines.size()) {
      InputLine header = lines.get(first);
      int count =
          header.value("the count of flows", header.text(), Values.integer(0, Integer.MAX_VALUE));
      List<InputLine> rest = lines.subList(first + 1, lines.size());
      for (InputLine line : rest.subList(0, Math.min(count, rest.size()))) {
        if (!HPCC_FLOW.matcher(line.text()).matches()) {
          throw line.isNot(
              "\"SRC DST PRIORITY PORT BYTES START-SECONDS\"; does line "
                  + header.number()
                  + " count too many?");
        }
        table.add(
            line,
            List.of(
                line.words().get(0), line.words().get(1), line.words().get(4), line.words().get(5)),
            1e12);
      }
      if (count > rest.size()) {
        throw header.refuse(
            "this counts "
                + count
                + " flows but the file has "
                + rest.size()
                + "; is it cut short?");
      }
      long more =
          rest.stream()
              .skip(count)
              .filter(line -> HPCC_FLOW.matcher(line.text()).matches())
              .count();
      if (more > 0) {
        warnings.accept(
            header.place()
                + ": as in HPCC, only the "
                + count
                + " flows that are counted here are read; "
                + more
                + " more follow");
      }
    }
    return table.finish(file);
  }

  /** Cells are separated by commas, semicolons or tabs, as the header shows. */
  public static Traffic readCsv(
      TextFile file, Function<String, Integer> gpuNamed, Consumer<String> warnings) {
    List<String> rows = file.text().lines().toList();
    FlowTableReader table = new FlowTableReader(gpuNamed);
    List<String> header = List.of();
    CSVFormat format = CSVFormat.DEFAULT;
    for (int index = 0; index < rows.size(); index++) {
      InputLine line = new InputLine(file, index + 1, rows.get(index));
      if (line.text().matches("[\\h,;]*|\\h*#.*")) {
        continue;
      }
      if (header.isEmpty()) {
        format =
            CSVFormat.DEFAULT
                .builder()
                .setDelimiter(
                    line.text().contains(";") ? ';' : line.text().contains(",") ? ',' : '\t')
                .setTrim(true)
                .setIgnoreSurroundingSpaces(true)
                .get();
        header = header(line, format, warnings);
        continue;
      }
      List<String> cells = cells(line, format);
      if (cells.size() != header.size()) {
        throw line.refuse(
            "this has "
                + cells.size()
                + " cells and the header "
                + header.size()
                + "; write numbers without commas");
      }
      boolean commaIsFree = !format.getDelimiterString().equals(",");
      table.add(
          line,
          COLUMNS.stream()
              .map(header::indexOf)
              .map(cells::get)
              .map(cell -> plain(line, cell, commaIsFree))
              .toList(),
          1e6);
    }
    return table.finish(file);
  }

  /** The columns of a header line; empty if the line is a title. */
  private static List<String> header(InputLine line, CSVFormat format, Consumer<String> warnings) {
    List<String> names =
        cells(line, format).stream()
            .map(name -> name.toLowerCase(Locale.ROOT).replaceAll("[ -]", "_"))
            .toList();
    if (names.stream().filter(name -> !name.isEmpty()).count() < COLUMNS.size() - 1
        && names.stream().noneMatch(COLUMNS::contains)) {
      warnings.accept(line.asTitle());
      return List.of();
    }
    if (COLUMNS.stream().anyMatch(column -> Collections.frequency(names, column) != 1)) {
      throw line.isNot("a header that names each of " + String.join(", ", COLUMNS) + " once");
    }
    return names;
  }

  private static List<String> cells(InputLine line, CSVFormat format) {
    try {
      return CSVParser.parse(line.text(), format).getRecords().get(0).toList();
    } catch (IOException | UncheckedIOException e) {
      throw line.refuse("a quote is not closed; keep each flow on one line");
    }
  }

  /**
   * A number as pandas or a European spreadsheet writes it, put plainly. Other text is left as it
   * is.
   */
  private static String plain(InputLine line, String cell, boolean commaIsFree) {
    if (commaIsFree && cell.matches("[1-9]\\d{0,2},\\d{3}")) {
      throw line.refuse(
          Words.quote(cell)
              + " may be a fraction or have a thousands separator; write "
              + cell.replace(',', '.')
              + " or "
              + cell.replace(",", ""));
    }
    String dotted =
        commaIsFree && cell.matches("\\d+,\\d+([eE][+-]?\\d{1,2})?")
            ? cell.replace(',', '.')
            : cell;
    // In 1.000 the dot may separate thousands, so it stays, and is refused where a whole number is
    // due.
    return dotted.matches("\\d{1,20}(\\.\\d{1,20})?([eE][+-]?\\d{1,2})?")
            && !dotted.matches("[1-9]\\d{0,2}\\.000")
        ? new BigDecimal(dotted).stripTrailingZeros().toPlainString()
        : dotted;
  }

  /** The cells are those of {@link #COLUMNS}. */
  private void add(InputLine line, List<String> cells, double psPerUnit) {
    int src = line.value("the sender", cells.get(0), gpuNamed);
    int dst = line.value("the receiver", cells.get(1), gpuNamed);
    if (src == dst) {
      throw line.refuse("gpu/" + src + " sends to itself; a flow needs two GPUs");
    }
    long startPs =
        Math.round(
            psPerUnit
                * line.value(
                    "the start",
                    cells.get(3),
                    Values.number(0, LATEST_SECONDS * 1e12 / psPerUnit)));
    flows.add(
        new Flow(
            flows.size(),
            src,
            dst,
            line.value("bytes", cells.get(2), SIZE),
            0,
            startPs,
            Flow.NO_TRIGGER,
            Flow.NO_TRIGGER,
            Flow.NO_TRIGGER));
  }

  private Traffic finish(TextFile file) {
    if (flows.isEmpty()) {
      throw new BadInputException(
          file.name(), "no flows were found; is the file whole, and workload.format right?");
    }
    return new ListedTraffic(flows, List.of());
  }
}
