package weft.output.report;

import com.google.common.base.Ascii;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import weft.analysis.result.Result;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.input.Words;
import weft.output.chart.Svg;
import weft.output.text.Summary;
import weft.units.Time;
import weft.workload.core.Finding;
import weft.workload.core.WorkloadReport;

/**
 * A run as one page, with no script and nothing to fetch. All text passes through {@link
 * Svg#escape}.
 */
public final class HtmlReport {
  public static final String FILE = "report.html";

  /**
   * The start of every report. It tells a report from a user's own file, which is never
   * overwritten.
   */
  private static final String HEAD =
      """
      <!doctype html>
      <html lang='en'><head><meta charset='utf-8'><meta name='generator' content='weft'>
      """;

  private static final int LONGEST_SCENARIO = 200_000;
  private static final int MOST_JOBS = 1000;
  private static final int MOST_PAIRS = 30;

  private final StringBuilder page = new StringBuilder(HEAD);

  private HtmlReport() {}

  /** Writes the report of a run folder, in place of an earlier one. Returns its path. */
  public static Path write(StoredRun run) {
    Path file = run.folder().resolve(FILE);
    String page = of(run);
    try {
      if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)
          && (Files.isSymbolicLink(file) || !TextFile.read(file, 64).text().startsWith(HEAD))) {
        throw new BadInputException(
            file.toString(),
            "this is not a report of Weft's, which writes over nothing else; move it away");
      }
      return Files.writeString(file, page);
    } catch (IOException e) {
      throw new BadInputException(
          file.toString(), "the report could not be written: " + e.getMessage());
    }
  }

  public static String of(StoredRun run) {
    Result result = run.result();
    HtmlReport report = new HtmlReport();
    List<TimelineTrack> tracks = TimelineTrack.of(run);
    Predicate<TimelineTrack> onPath = track -> track.group() == TimelineTrack.Section.CRITICAL_PATH;
    report.head(result, run.subject());
    if (result.replay() == null) {
      report.diagnosis(result);
    } else {
      report.interference(result);
    }
    report.figure(
        "Critical path"
            + Stream.ofNullable(result.diagnosis())
                .flatMap(List::stream)
                .map(Finding::job)
                .filter(Objects::nonNull)
                .findFirst()
                .map(job -> " of " + job + ", which ends last")
                .orElse(""),
        TimelineChart.svg(tracks.stream().filter(onPath).toList(), result.timeUs()));
    report.jobs(result);
    Optional<String> requests = ReportCharts.overTime(run, "serving.csv");
    report.figure("Requests", requests);
    report.figure("The fabric", new HeatMap(run).svg());
    if (requests.isPresent()) {
      report.element(
          "p",
          "With engine.shortcuts on, the links' load leaves out the exchanges whose times were"
              + " reused.");
    }
    report.figure("Over time", ReportCharts.overTime(run, "load.csv"));
    report.figure("Flow completion times", ReportCharts.flows(run));
    report.figure(
        "Timeline",
        TimelineChart.svg(tracks.stream().filter(onPath.negate()).toList(), result.timeUs()));
    report.page.append("<h2>Scenario</h2>\n");
    report.element(
        "pre",
        Ascii.truncate(run.scenarioText(), LONGEST_SCENARIO, "\n# The rest is in scenario.conf."));
    return report.page.append("</body></html>\n").toString();
  }

  private void head(Result result, String subject) {
    String title =
        subject
            + Words.count(result.gpus())
            + " GPUs: "
            + result.status()
            + " after "
            + Time.ofMicros(result.timeUs());
    page.append(
            "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src"
                + " 'unsafe-inline'\">\n")
        .append("<meta name='viewport' content='width=device-width'>\n<style>\n")
        .append(style())
        .append("</style>\n");
    element("title", "Weft, " + title);
    page.append("</head><body>\n");
    element("h1", title);
    Stream.ofNullable(result.warnings())
        .flatMap(List::stream)
        .forEach(
            warning -> {
              page.append("<div class='warning'>");
              element("p", "Warning: " + warning);
              page.append("</div>\n");
            });
    element("pre", Summary.figuresOf(result));
  }

  private void diagnosis(Result result) {
    page.append("<h2>Diagnosis</h2>\n");
    if (result.diagnosis() == null) {
      element("p", "This result has none. Run its scenario again to get one.");
    }
    result.explanations().stream().limit(MOST_JOBS).forEach(this::findings);
  }

  private void findings(Result.Explanation result) {
    result.job().ifPresent(name -> element("h3", name));
    List<Finding> shown =
        result.findings().stream()
            .filter(finding -> finding.share() >= Finding.LEAST_SHOWN)
            .toList();
    element(
        "p",
        result.ofRequests()
            ? "Where the slowest 1% of the requests spent their time."
            : "Had only compute and the GPUs' own links limited it, the "
                + (result.job().isPresent() ? "job" : "run")
                + " would have taken "
                + Time.ofMicros(Objects.requireNonNull(result.idealUs()))
                + "."
                + (shown.isEmpty() ? " Nothing else cost it as much as 1%." : ""));
    page.append(result.job().isPresent() ? "<table>\n" : "<table id='diagnosis'>\n");
    for (Finding finding : shown) {
      page.append(
          String.format(
              Locale.ROOT,
              "<tr><td class='share'><span style='width:%1$.0f%%'></span>%1$.0f%%</td>",
              100 * finding.share()));
      element("th", finding.cause());
      element("td", finding.target());
      page.append("<td>");
      element("div", finding.detail());
      element("small", finding.advice());
      page.append("</td></tr>\n");
    }
    page.append("</table>\n");
  }

  private void interference(Result result) {
    page.append("<h2>Who slowed whom</h2>\n");
    List<WorkloadReport.SlowedPair> pairs =
        WorkloadReport.SlowedPair.dearestFirst(result.jobSummaries()).limit(MOST_PAIRS).toList();
    element(
        "p",
        pairs.isEmpty()
            ? "No job slowed another."
            : "The pairs that cost most GPU time. interference.csv has all.");
    page.append("<table id='interference'>\n");
    row(
        "th",
        Stream.of("job", "slowed by", "slowdown", "time lost", "most at")
            .filter(any -> !pairs.isEmpty()));
    pairs.forEach(
        pair ->
            row(
                "td",
                Stream.of(
                    pair.victim(),
                    pair.by().job(),
                    String.format(Locale.ROOT, "%.3fx", pair.by().slowdown()),
                    Time.ofMicros(pair.by().lostUs()).toString(),
                    pair.by().link())));
    page.append("</table>\n");
  }

  private void row(String tag, Stream<String> cells) {
    page.append("<tr>");
    cells.forEach(cell -> element(tag, cell));
    page.append("</tr>\n");
  }

  private void jobs(Result result) {
    if (!result.jobSummaries().isEmpty()) {
      page.append("<h2>Jobs</h2>\n<ul id='jobs'>\n");
      result.jobSummaries().stream()
          .limit(MOST_JOBS)
          .forEach(job -> element("li", job.description()));
      page.append("</ul>\n");
    }
  }

  private void figure(String heading, Optional<String> svg) {
    svg.ifPresent(
        drawing -> {
          element("h2", heading);
          page.append("<div class='figure'>\n").append(drawing).append("</div>\n");
        });
  }

  private void element(String tag, String text) {
    page.append('<')
        .append(tag)
        .append('>')
        .append(Svg.escape(text))
        .append("</")
        .append(tag)
        .append(">\n");
  }

  private static String style() {
    try {
      return IOUtils.resourceToString("/weft/report.css", StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
