package weft.e2e.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import weft.analysis.run.FinishedRun;
import weft.e2e.support.Needs;
import weft.e2e.support.Runs;
import weft.output.report.HtmlReport;
import weft.output.report.Perfetto;
import weft.output.report.RunFolder;
import weft.output.report.StoredRun;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;

class ReportTest {
  private static final String SCRIPT = "<script>document.title='run'</script>";

  @TempDir private Path folder;

  @Test
  void thePageShowsEveryPartAndFetchesNothing() {
    Path run =
        save(
            ScenarioReader.read(
                Runs.ROOT.resolve("examples/pause-storm.conf"), List.of("workload.size=50kB")));
    ChromeDriver browser = Needs.browser(folder);
    try {
      browser.get(run.resolve(HtmlReport.FILE).toUri().toString());
      assertThat(browser.findElements(By.tagName("h2")))
          .extracting(WebElement::getText)
          .containsExactly(
              "Diagnosis",
              "Critical path",
              "The fabric",
              "Over time",
              "Flow completion times",
              "Timeline",
              "Scenario");
      assertThat(browser.findElement(By.cssSelector("#diagnosis tr")).getText())
          .contains("pfc-pause-storm", "gpu/5", "Repair or replace");
      assertThat(browser.findElements(By.cssSelector("rect[stroke='#000']")))
          .as("the frame round the blamed GPU leaves its colours free")
          .singleElement()
          .matches(frame -> "none".equals(frame.getDomAttribute("fill")));
      assertThat(browser.findElements(By.tagName("svg")))
          .hasSize(6)
          .allMatch(svg -> svg.getSize().getHeight() > 50);
      assertThat(browser.executeScript("return performance.getEntriesByType('resource').length"))
          .isEqualTo(0L);
    } finally {
      browser.quit();
    }
  }

  @Test
  void aJobsNameStaysText() throws IOException {
    String job = "gpus = 4, workload { type = collective, op = all-reduce, size = 1MiB } }";
    Path run =
        save(
            Runs.read(
                "cluster { preset = fat-tree, gpus = 8 }, jobs = [{ name = \""
                    + SCRIPT
                    + "\", "
                    + job
                    + ", { name = \"=1+1\", "
                    + job
                    + "]",
                List.of()));
    assertThat(run.resolve(HtmlReport.FILE))
        .content()
        .doesNotContain("<script")
        .contains("&lt;script&gt;", "=1+1");
    assertThat(run.resolve("jobs.csv")).content().contains("\n'=1+1,completed");
    try (Stream<Path> files = Files.list(run)) {
      assertThat(files.filter(file -> file.toString().endsWith(".csv")))
          .allSatisfy(table -> assertThat(table).content().doesNotContainPattern("(?m)(^|,)\"?="));
    }
    assertThat(
            new ObjectMapper().readTree(Perfetto.of(StoredRun.open(run))).findValuesAsText("name"))
        .contains(SCRIPT, "=1+1");
  }

  @Test
  void aTraceOfTrainingFillsEachStagesTimeWithoutOverlap() throws IOException {
    Path run =
        save(
            Runs.read(
                "cluster { preset = superpod-h100, gpus = 8 }, workload { type = training, model ="
                    + " llama3-8b, sequence = 2048, global-batch = 4, tp = 2, pp = 4 }",
                List.of()));
    StoredRun stored = StoredRun.open(run);
    Map<Integer, Double> endsUs = new HashMap<>();
    Set<String> names = new HashSet<>();
    JsonNode events = new ObjectMapper().readTree(Perfetto.of(stored)).get("traceEvents");
    JsonNode ofRanks =
        Streams.stream(events)
            .filter(event -> event.at("/args/name").asText().equals("ranks"))
            .findFirst()
            .orElseThrow()
            .get("pid");
    for (JsonNode event : events) {
      if (event.get("ph").asText().equals("X") && event.get("pid").equals(ofRanks)) {
        assertThat(event.get("ts").asDouble())
            .isCloseTo(endsUs.getOrDefault(event.get("tid").asInt(), 0.0), Offset.offset(1e-5));
        endsUs.put(
            event.get("tid").asInt(), event.get("ts").asDouble() + event.get("dur").asDouble());
        names.add(event.get("name").asText());
      }
    }
    assertThat(names).contains("compute", "tensor", "bubble");
    assertThat(endsUs).hasSize(4);
    assertThat(Collections.max(endsUs.values()))
        .isCloseTo(stored.result().timeUs(), withinPercentage(1));
  }

  @Test
  void theLoadOverTimeAddsUpToThePortsBusyTimes() throws IOException {
    Path run = save(Runs.readFlows(Runs.incast(1, 15, 1_000_000), "cluster.gpus=16"));
    double busyUs = rows(run, "ports.csv").mapToDouble(row -> row.apply(7)).sum();
    int ports = 2 * 48;
    assertThat(
            rows(run, "load.csv")
                .mapToDouble(row -> ports * row.apply(2) * (row.apply(1) - row.apply(0)))
                .sum())
        .isCloseTo(busyUs, withinPercentage(1));
    assertThat(rows(run, "load.csv").mapToDouble(row -> row.apply(5)).max().orElseThrow())
        .isBetween(
            0.5 * StoredRun.open(run).result().network().maxQueueBytes(),
            rows(run, "ports.csv").mapToDouble(row -> row.apply(4)).sum());
  }

  @Test
  void aReportReplacesOnlyAReportAndNamesABrokenTable() throws IOException {
    Path run = save(Runs.readFlows(Runs.incast(1, 2, 1000)));
    String first = Files.readString(run.resolve(HtmlReport.FILE));
    Files.writeString(
        run.resolve("flows.csv"),
        "\uFEFF" + Files.readString(run.resolve("flows.csv")).replace("\n", "\r\n"));
    assertThat(HtmlReport.write(StoredRun.open(run))).hasContent(first);
    Files.writeString(run.resolve("flows.csv"), "1,0,5\n", StandardOpenOption.APPEND);
    assertThatThrownBy(() -> HtmlReport.write(StoredRun.open(run)))
        .hasMessageContaining("flows.csv:4: this is not the table");
    Files.delete(run.resolve("flows.csv"));
    Files.writeString(run.resolve(HtmlReport.FILE), "my notes");
    assertThatThrownBy(() -> HtmlReport.write(StoredRun.open(run)))
        .hasMessageContaining("not a report of Weft's");
    assertThat(run.resolve(HtmlReport.FILE)).hasContent("my notes");
  }

  @Test
  void aStallShowsAsOneAndIdlePortsArePale() throws IOException {
    Path run =
        save(
            ScenarioReader.read(
                Runs.ROOT.resolve("examples/node-failure.conf"),
                List.of("recovery.watchdog=200ms")));
    String report = Files.readString(run.resolve(HtmlReport.FILE));
    assertThat(report).contains("stalled", "node-down node/2");
    assertThat(
            Pattern.compile("fill='(#\\w+)'[^>]*><title>gpu/\\d+\\[0]:leaf")
                .matcher(report)
                .results()
                .map(cell -> cell.group(1)))
        .hasSize(64)
        .containsOnly("#dbe8f6");
    assertThat(rows(run, "load.csv").mapToDouble(row -> row.apply(5)).max().orElseThrow())
        .isLessThanOrEqualTo(rows(run, "ports.csv").mapToDouble(row -> row.apply(4)).sum());
  }

  @Test
  void theTimelineOfTrainingShowsTheTensorTime() throws IOException {
    Path run = save(ScenarioReader.read(Runs.ROOT.resolve("examples/training.conf"), List.of()));
    String report = Files.readString(run.resolve(HtmlReport.FILE));
    assertThat(report.substring(report.indexOf(">Timeline<"), report.indexOf(">Scenario<")))
        .contains("tensor");
  }

  private Path save(Scenario scenario) {
    FinishedRun run = Runs.finish(scenario, 1);
    new RunFolder(folder.resolve("run")).write(run, run.result(), Assertions::fail);
    return folder.resolve("run");
  }

  private static Stream<IntFunction<Double>> rows(Path run, String table) throws IOException {
    return Files.readAllLines(run.resolve(table)).stream()
        .skip(1)
        .map(line -> column -> Double.valueOf(line.split(",")[column]));
  }
}
