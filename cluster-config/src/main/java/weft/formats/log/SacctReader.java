package weft.formats.log;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weft.formats.cluster.HostList;
import weft.input.BadInputException;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.input.Words;
import weft.settings.Values;

/** Reads what Slurm's {@code sacct -P} prints. */
public final class SacctReader {
  public static final int MOST_JOBS = 20_000;

  private static final List<String> COLUMNS = List.of("JobID", "Start", "End", "NodeList");
  private static final Pattern GPUS = Pattern.compile("(?i)(?:^|,)\\s*gres/gpu(:[^=,]*)?=([^,]*)");
  private static final Set<String> NO_TIME = Set.of("none", "unknown");

  private final List<String> header;

  /**
   * One job that ran, with its times in seconds from the start of the first.
   *
   * @param gpus empty if the log does not count them
   */
  public record LoggedJob(
      InputLine line,
      String id,
      double startS,
      double endS,
      List<String> hosts,
      OptionalInt gpus) {}

  private SacctReader(List<String> header) {
    this.header = header;
  }

  /**
   * The jobs that had GPUs, by their starts. One that had not ended runs to the log's last time.
   */
  public static List<LoggedJob> read(TextFile file, Consumer<String> warnings) {
    List<LoggedJob> all = new ArrayList<>();
    SacctReader reader = null;
    for (InputLine line :
        InputLine.of(file, false).filter(each -> !each.text().matches("#.*|[\\s|]*")).toList()) {
      if (reader == null) {
        reader = headerIn(line, warnings);
      } else if (!namesIn(line).equals(reader.header)) {
        reader.jobIn(line).ifPresent(all::add);
      }
    }
    boolean counted = all.stream().anyMatch(job -> job.gpus.isPresent());
    List<LoggedJob> jobs =
        all.stream()
            .filter(job -> !counted || job.gpus.orElse(0) > 0)
            .sorted(Comparator.comparingDouble(LoggedJob::startS))
            .toList();
    if (jobs.isEmpty() || jobs.size() > MOST_JOBS) {
      throw new BadInputException(
          file.name(),
          jobs.isEmpty()
              ? "it has no job that ran; write it with sacct -a -P -o"
                  + " JobID,Start,End,NodeList,AllocTRES"
              : "it is over the limit of "
                  + Words.count(MOST_JOBS)
                  + " jobs; replay a shorter time");
    }
    if (!counted) {
      warnings.accept(
          file.name() + ": no job has gres/gpu in AllocTRES, so each gets all GPUs of its hosts");
    }
    double firstS = jobs.get(0).startS;
    double lastS =
        all.stream()
            .mapToDouble(job -> Double.isFinite(job.endS) ? job.endS : job.startS)
            .max()
            .orElseThrow();
    return jobs.stream()
        .map(
            job ->
                new LoggedJob(
                    job.line,
                    job.id,
                    job.startS - firstS,
                    Math.min(job.endS, lastS) - firstS,
                    job.hosts,
                    job.gpus))
        .toList();
  }

  /** Null for a title. */
  private static @Nullable SacctReader headerIn(InputLine line, Consumer<String> warnings) {
    List<String> names = namesIn(line);
    if (COLUMNS.stream().allMatch(column -> names.contains(nameOf(column)))) {
      return new SacctReader(names);
    }
    boolean isTable = names.stream().filter(name -> !name.isEmpty()).count() > 2;
    if (isTable || nameOf(line.text()).matches(".*\\bjobid\\b.*")) {
      throw line.refuse(
          isTable
              ? "the header must name "
                  + String.join(", ", COLUMNS)
                  + "; give sacct those with -o, and leave out -n"
              : "the fields are not between |; run sacct with -P, without which it cuts long ones"
                  + " short");
    }
    warnings.accept(line.asTitle());
    return null;
  }

  private static List<String> namesIn(InputLine line) {
    return cellsOf(line).stream()
        .map(SacctReader::nameOf)
        .map(name -> name.equals("jobidraw") ? "jobid" : name)
        .toList();
  }

  private static List<String> cellsOf(InputLine line) {
    return Splitter.on('|').trimResults().splitToList(line.text());
  }

  private static String nameOf(String heading) {
    return heading.toLowerCase(Locale.ROOT);
  }

  /** Empty for a step of a job, and for a job that never began. */
  private Optional<LoggedJob> jobIn(InputLine line) {
    List<String> cells = cellsOf(line);
    if (cells.size() != header.size()) {
      throw line.refuse(
          "this has "
              + cells.size()
              + " fields and the header "
              + header.size()
              + (cells.size() < header.size()
                  ? "; is the line cut short?"
                  : "; leave out a field that can hold a |, such as JobName"));
    }
    UnaryOperator<String> cell =
        column -> header.contains(nameOf(column)) ? cells.get(header.indexOf(nameOf(column))) : "";
    String id = cell.apply("JobID");
    if (id.contains(".")
        || NO_TIME.contains(nameOf(cell.apply("Start")))
        || nameOf(cell.apply("NodeList")).equals("none assigned")) {
      return Optional.empty();
    }
    if (!id.matches("\\P{Cntrl}{1,70}")) {
      throw line.refuse("JobID must have 1 to 70 characters");
    }
    double startS = line.value("Start", cell.apply("Start"), Timestamps::seconds);
    double endS =
        NO_TIME.contains(nameOf(cell.apply("End")))
            ? Double.POSITIVE_INFINITY
            : line.value("End", cell.apply("End"), Timestamps::seconds);
    if (endS < startS) {
      throw line.refuse(
          "it ends before it starts; did the clocks change? Run sacct with SLURM_TIME_FORMAT=%s");
    }
    if (cell.apply("NodeList").endsWith("+") || cell.apply("AllocTRES").endsWith("+")) {
      throw line.refuse("a field is cut short at its +; run sacct with -P");
    }
    return Optional.of(
        new LoggedJob(
            line,
            id,
            startS,
            endS,
            line.value("NodeList", cell.apply("NodeList"), HostList::expand),
            line.value("AllocTRES", cell.apply("AllocTRES"), SacctReader::gpusIn)));
  }

  /** A count without a type includes those with one. */
  private static OptionalInt gpusIn(String resources) {
    List<MatchResult> counts = GPUS.matcher(resources).results().toList();
    boolean hasTotal = counts.stream().anyMatch(count -> count.group(1) == null);
    return counts.stream()
        .filter(count -> !hasTotal || count.group(1) == null)
        .mapToInt(count -> Values.integer(0, 1 << 24).apply(count.group(2).strip()))
        .reduce(Integer::sum);
  }
}
