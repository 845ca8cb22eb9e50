package weft.formats.traffic;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import weft.input.BadInputException;
import weft.input.CsvTable;
import weft.input.InputLine;
import weft.input.TextFile;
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

  private FlowTableReader() {}

  /** {@code gpuNamed} throws {@link BadValueException} for what is no GPU of the job. */
  public static Traffic readHpcc(
      TextFile file, Function<String, Integer> gpuNamed, Consumer<String> warnings) {
    List<InputLine> lines = InputLine.of(file, true).toList();
    int first = lines.isEmpty() || lines.get(0).text().matches("\\d+|(\\d+ ){2}.*") ? 0 : 1;
    lines.subList(0, first).forEach(title -> warnings.accept(title.asTitle()));
    FlowTableReader table = new FlowTableReader();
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
        List<String> words = line.words();
        table.add(
            line,
            line.value("the sender", words.get(0), gpuNamed),
            line.value("the receiver", words.get(1), gpuNamed),
            line.value("bytes", words.get(4), SIZE),
            1e12 * line.value("the start", words.get(5), Values.number(0, LATEST_SECONDS)));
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

  /** A table with the columns src, dst, bytes and start_us. */
  public static Traffic readCsv(
      TextFile file, Function<String, Integer> gpuNamed, Consumer<String> warnings) {
    FlowTableReader table = new FlowTableReader();
    for (CsvTable.Row row : CsvTable.read(file, COLUMNS, Integer.MAX_VALUE, warnings)) {
      table.add(
          row.line(),
          row.whole("src", gpuNamed),
          row.whole("dst", gpuNamed),
          row.whole("bytes", SIZE),
          1e6 * row.figure("start_us", Values.number(0, 1e6 * LATEST_SECONDS)));
    }
    return table.finish(file);
  }

  private void add(InputLine line, int src, int dst, long bytes, double startPs) {
    if (src == dst) {
      throw line.refuse("gpu/" + src + " sends to itself; a flow needs two GPUs");
    }
    flows.add(
        new Flow(
            flows.size(),
            src,
            dst,
            bytes,
            0,
            Math.round(startPs),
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
