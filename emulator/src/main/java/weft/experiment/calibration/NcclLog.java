package weft.experiment.calibration;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.TextFile;
import weft.input.Words;
import weft.traffic.Operation;

/** Reads the output of nccl-tests: one test, or several after each other. */
public final class NcclLog {
  private static final int MOST_ROWS = 10_000;

  /** What mpirun and srun put before each line when asked to. */
  private static final Pattern TAG = Pattern.compile("^\\s*(\\[\\d+,\\d+]<std(out|err)>:|\\d+: )");

  private static final Pattern START =
      Pattern.compile("(?i)#\\s*(?:collective test starting: (?:\\S*/)?(\\w+)|nThread\\s).*");
  private static final Pattern RANK =
      Pattern.compile("(?i)#\\s*Rank\\s+(\\d{1,7})\\s.*?\\bon\\s+(\\S+)\\s+device\\s(.*)");
  private static final Pattern HEAD =
      Pattern.compile(
          "(?i)(\\d{1,15})\\s+(\\d{1,15})\\s+([a-z]\\w+)(?:\\s+([a-z]+)\\b(?![\\w.-]*:))?(.*)");
  private static final Pattern FIGURE =
      Pattern.compile("(?i)-?\\d{1,15}(\\.\\d{1,15})?(e[+-]\\d\\d)?|N/A");
  private static final Map<String, String> PRESETS =
      Map.of(
          "A100",
          "superpod-a100",
          "H100",
          "superpod-h100",
          "H200",
          "superpod-h200",
          "B200",
          "superpod-b200",
          "GB200",
          "gb200-nvl72");

  private final TextFile file;
  private final Hints hints;
  private final List<List<Measurement>> tests = new ArrayList<>();
  private final List<Row> rows = new ArrayList<>();
  private final Map<Integer, String> hosts = new HashMap<>();
  private @Nullable Operation named;
  private @Nullable String preset;
  private @Nullable Matcher head;
  private int headLine;
  private int count;

  /** What the user has said about a log. It overrides what the log says of the machine. */
  public record Hints(Optional<String> preset, Optional<Integer> gpus, Optional<Operation> op) {}

  /**
   * {@code figures} are the time, both bandwidths and the errors, out of place and then in place.
   */
  private record Row(
      long bytes, long elements, String type, String reduction, int root, List<String> figures) {
    double figure(int index) {
      return Double.parseDouble(figures.get(index));
    }
  }

  private NcclLog(TextFile file, Hints hints) {
    this.file = file;
    this.hints = hints;
  }

  /** The out-of-place times of each test in the log. */
  public static List<List<Measurement>> read(TextFile file, Hints hints) {
    NcclLog log = new NcclLog(file, hints);
    int number = 0;
    for (String line : (Iterable<String>) file.text().lines()::iterator) {
      log.take(TAG.matcher(line).replaceFirst("").replace('\u00a0', ' ').strip(), ++number);
    }
    log.endTest();
    if (log.tests.isEmpty()) {
      throw new BadInputException(
          file.name(),
          "it has no row of nccl-tests' table, such as \"1024 256 float sum -1 15.6 0.07 0.11 0"
              + " ...\"; save all that the test prints");
    }
    return log.tests;
  }

  private void take(String line, int number) {
    Matcher start = START.matcher(line);
    Matcher rank = RANK.matcher(line);
    Matcher row = HEAD.matcher(line);
    if (start.matches()) {
      endTest();
      named = start.group(1) == null ? named : operation(start.group(1), number);
    } else if (rank.matches()) {
      hosts.put(Integer.valueOf(rank.group(1)), rank.group(2));
      preset =
          Pattern.compile("G?[ABH][12]00")
              .matcher(rank.group(3).toUpperCase(Locale.ROOT).replaceFirst("\\[.*?]", ""))
              .results()
              .map(model -> PRESETS.get(model.group()))
              .filter(Objects::nonNull)
              .findFirst()
              .orElse(null);
    } else if (row.matches()
        && NcclTable.TYPE_BYTES.containsKey(row.group(3).toLowerCase(Locale.ROOT))) {
      requireNoOpenRow();
      head = row;
      headLine = number;
      // The first operation of a size makes NCCL log, in the middle of its row.
      if (!line.contains(" NCCL ")) {
        endRow(row, row.group(5));
      }
    } else if (head != null
        && FIGURE.matcher(line.replaceFirst("\\s.*", "")).matches()
        && !line.contains(" NCCL ")) {
      endRow(head, head.group(5).replaceFirst("^(\\s*(-1|0))?.*", "$1") + " " + line);
    }
  }

  private void endRow(Matcher row, String rest) {
    List<String> figures =
        Pattern.compile("\\s+")
            .splitAsStream(rest.strip())
            .takeWhile(word -> FIGURE.matcher(word).matches())
            .toList();
    // Old versions have no root, and new ones can add four figures to each half.
    boolean hasRoot = figures.size() % 4 == 1;
    if (figures.size() < 8
        || figures.size() % 4 > 1
        || figures.subList(0, hasRoot ? 4 : 3).stream().anyMatch("N/A"::equalsIgnoreCase)
        || (hasRoot && !figures.get(0).matches("-?\\d{1,7}"))) {
      throw cutShort();
    }
    Row parsed =
        new Row(
            Long.parseLong(row.group(1)),
            Long.parseLong(row.group(2)),
            row.group(3).toLowerCase(Locale.ROOT),
            row.group(4) == null ? "none" : row.group(4).toLowerCase(Locale.ROOT),
            hasRoot ? Integer.parseInt(figures.get(0)) : -1,
            figures.subList(hasRoot ? 1 : 0, figures.size()));
    if (parsed.bytes() > 0
        && (parsed.figure(0) <= 0
            || Math.abs(parsed.bytes() / parsed.figure(0) / 1e3 - parsed.figure(1))
                > 0.02 + 0.1 * parsed.figure(1))) {
      throw new BadInputException(
          file.name() + ":" + headLine,
          "this row's size over its time is not its algbw; has the log been edited?");
    }
    if (++count > MOST_ROWS) {
      throw new BadInputException(
          file.name(), "it has over the limit of " + Words.count(MOST_ROWS) + " rows");
    }
    head = null;
    if (parsed.bytes() > 0) {
      rows.add(parsed);
    }
  }

  private void endTest() {
    requireNoOpenRow();
    if (rows.isEmpty()) {
      return;
    }
    int gpus =
        hints
            .gpus()
            .or(() -> hosts.keySet().stream().max(Comparator.naturalOrder()).map(last -> last + 1))
            .orElseThrow(() -> unsaid("how many GPUs took part", "--gpus"));
    String machine =
        hints
            .preset()
            .or(() -> Optional.ofNullable(preset))
            .orElseThrow(() -> unsaid("a GPU that has a preset", "--preset"));
    Optional<Operation> said = Optional.ofNullable(named).or(this::guess);
    if (said.isPresent() && hints.op().isPresent() && !said.equals(hints.op())) {
      throw new BadInputException(
          file.name(),
          "this is a log of " + said.get().testName() + ", not of " + hints.op().get().testName());
    }
    Operation op =
        said.or(hints::op)
            .orElseThrow(() -> unsaid("its operation", "--collective, or weft nccl's OP"));
    long nodes = hosts.values().stream().distinct().count();
    // A rack's trays are hosts of their own, but one NVLink domain.
    boolean fewerPerNode =
        nodes > 1 && hosts.size() == gpus && gpus % nodes == 0 && machine.startsWith("superpod");
    List<String> shape =
        fewerPerNode ? List.of("cluster.gpus-per-node=" + gpus / nodes) : List.of();
    tests.add(
        rows.stream()
            .map(
                row ->
                    new Measurement(
                        new CollectiveCase(machine, gpus, op, row.bytes(), shape), row.figure(0)))
            .toList());
    rows.clear();
    hosts.clear();
    named = null;
  }

  /** Older versions do not name their test, but its columns mostly give it away. */
  private Optional<Operation> guess() {
    Row row = rows.get(rows.size() - 1);
    boolean reduces = !row.reduction().equals("none");
    boolean inBlocks =
        row.elements() * NcclTable.TYPE_BYTES.getOrDefault(row.type(), 1) < row.bytes();
    if (row.root() >= 0) {
      return Optional.of(reduces ? Operation.REDUCE : Operation.BROADCAST);
    }
    if (reduces && (inBlocks || row.figure(2) > 1.1 * row.figure(1))) {
      return Optional.of(inBlocks ? Operation.REDUCE_SCATTER : Operation.ALL_REDUCE);
    }
    // Plain sends are not checked in place.
    if (!row.figures().get(3).matches("\\d+")) {
      return Optional.empty();
    }
    boolean sends = row.figures().get(row.figures().size() / 2 + 3).equalsIgnoreCase("N/A");
    return Optional.of(
        inBlocks
            ? sends ? Operation.ALL_TO_ALL : Operation.ALL_GATHER
            : sends ? Operation.SEND_RECV : Operation.ALL_REDUCE);
  }

  private Operation operation(String name, int line) {
    try {
      return Operation.named(name);
    } catch (BadValueException e) {
      throw e.at(file.name() + ":" + line, "the test");
    }
  }

  private void requireNoOpenRow() {
    if (head != null) {
      throw cutShort();
    }
  }

  private BadInputException cutShort() {
    return new BadInputException(
        file.name() + ":" + headLine,
        "this row does not have time, algbw, busbw and #wrong twice; if the log was cut off here,"
            + " remove the line");
  }

  private BadInputException unsaid(String what, String option) {
    return new BadInputException(file.name(), "the log does not name " + what + "; give " + option);
  }
}
