package weft.e2e.page;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.WebElement;
import weft.e2e.support.Api;
import weft.e2e.support.Browser;
import weft.e2e.support.Cli;
import weft.e2e.support.Needs;
import weft.e2e.support.Runs;

/** Starting runs and studies from the page, and reading what came of them. */
@Order(5)
class LauncherAndResultTest {
  private static final String TRAINING =
      "cluster { preset = superpod-h100, gpus = 8 }\n"
          + "workload { type = training, model = llama3-8b, sequence = 1024, tp = 8, micro-batches"
          + " = 1 }\n";
  private static final String FLOWS =
      "cluster { preset = fat-tree, gpus = 16 }\nworkload { type = flows, file = data/mine.csv }";

  @RegisterExtension static final ServedPage SERVED = new ServedPage(0);

  private final Browser page = SERVED.browser();
  private final Api api = SERVED.api();

  @TempDir private Path folder;

  @Test
  void runningAgainOpensWhatWasWrittenSoThatAnotherPresetCounts() throws Exception {
    String first = SERVED.open(TRAINING);
    api.awaitResult(first);
    page.click("#run-again");
    assertThat(SERVED.written()).isEqualTo(TRAINING);
    SERVED.looksRight("launcher");
    SERVED.write(TRAINING.replace("h100", "b200"));
    String second = SERVED.startWith("#start");
    assertThat(api.awaitResult(second).get("time_us").asDouble())
        .isCloseTo(Runs.run(TRAINING.replace("h100", "b200")).timeUs(), within(0.01));
    compare(first, second);
    page.awaitText("#verdict", "is the fastest.*times as long");
    page.awaitText("#differences", "cluster.preset.*h100.*b200");
    assertThat(page.shown("#differences").getLocation().y)
        .isBetween(
            page.shown("#verdict").getLocation().y, page.shown("#comparison").getLocation().y);
    SERVED.looksRight("compare");
  }

  @Test
  void anotherPresetCountsOnASavedScenarioToo() throws Exception {
    Files.writeString(folder.resolve("s.conf"), TRAINING);
    Cli.weft(folder, "run s.conf --out run").succeeded();
    String other = " --json --set cluster.preset=superpod-b200";
    assertThat(Cli.weft(folder, "run run/scenario.conf" + other).outsideEngine())
        .isEqualTo(Cli.weft(folder, "run s.conf" + other).outsideEngine());
  }

  @Test
  void aCancelledRunIsReplayedExactlyOrRunAgainWithoutItsEnd() throws Exception {
    String run = SERVED.open(ServedPage.CLUSTER + ServedPage.ENDLESS);
    page.awaitText("#chart-throughput .key", "delivered [1-9]");
    page.click("#cancel");
    JsonNode cancelled = api.awaitResult(run);
    page.click("#run-again");
    assertThat(SERVED.written()).doesNotContain("stop-at");
    page.click("#launcher [data-close]");
    page.click("#show-scenario");
    SERVED.looksRight("scenario");
    assertThat(api.awaitResult(SERVED.startWith("#replay")).get("digest"))
        .isEqualTo(cancelled.get("digest"));
  }

  @Test
  void aFileInAFolderIsTakenSavedAndCompared() throws Exception {
    Path flows =
        Files.writeString(folder.resolve("mine.csv"), "src,dst,bytes,start_us\n0,9,9000000,0\n");
    SERVED.draft("run", FLOWS, List.of(flows));
    String first = SERVED.startWith("#start");
    api.awaitResult(first);
    page.click("#run-again");
    page.shown("#attached button");
    SERVED.attach(List.of(Files.writeString(flows, "src,dst,bytes,start_us\n0,9,18000000,0\n")));
    String second = SERVED.startWith("#start");
    assertThat(api.awaitResult(second).at("/bytes/delivered").asLong()).isEqualTo(18_000_000);
    page.awaitText("#run-status", "completed");
    page.click("#show-result");
    page.click("#downloads button");
    try (ZipFile saved =
        new ZipFile(SERVED.downloaded("scenario-" + ServedPage.idOf(second) + ".zip").toFile())) {
      assertThat(saved.stream().map(ZipEntry::getName))
          .hasSize(2)
          .anyMatch(name -> name.endsWith("scenario.conf"));
    }
    page.click("#reader [data-close]");
    compare(first, second);
    page.awaitText("#differences", "the file .*mine.csv");
  }

  @Test
  void oneFileDoesNotStandForTwoInDifferentFolders() throws Exception {
    String job = "{ gpus = 4, workload { type = flows, file = FOLDER/mine.csv } }\n";
    SERVED.draft(
        "run",
        "cluster { preset = fat-tree, gpus = 16 }, jobs = ["
            + job.replace("FOLDER", "a")
            + job.replace("FOLDER", "b")
            + "]",
        List.of(
            Files.writeString(folder.resolve("mine.csv"), "src,dst,bytes,start_us\n0,1,9000,0\n")));
    page.awaitText("#launch-error", "another file called mine.csv");
  }

  @Test
  void aBinaryTraceArrivesWhole() throws Exception {
    Path traces = Runs.sharedData("chakra/all_reduce_8");
    String scenario =
        "cluster { preset = superpod-h100, gpus = 8 }, workload { type = trace, format = chakra,"
            + " file = all_reduce }";
    PathUtils.copyDirectory(traces, folder);
    Files.writeString(folder.resolve("s.conf"), scenario);
    SERVED.draft(
        "run",
        scenario,
        IntStream.range(0, 8)
            .mapToObj(rank -> folder.resolve("all_reduce." + rank + ".et"))
            .toList());
    assertThat(api.awaitResult(SERVED.startWith("#start")).get("digest"))
        .isEqualTo(Cli.weft(folder, "run s.conf --json").json().get("digest"));
  }

  @Test
  void aLayoutThatDoesNotFitIsNoAnswerInResultOrCompare() throws Exception {
    String fits = api.submit(TRAINING);
    String huge = api.submit(TRAINING.replace("8b", "70b"));
    result(huge);
    page.awaitText("#reader .notice", "no answer.*GB on a GPU");
    page.click("#reader [data-close]");
    compare(fits, huge);
    page.awaitText("#verdict", "Run " + ServedPage.idOf(huge) + " is no answer");
  }

  @Test
  void aResultHasFailedRequestsAndEachJob() throws Exception {
    result(
        api.submit(
            Files.readString(Runs.ROOT.resolve("tests/pinned/serving.conf"))
                    .replace("for = 100ms, ", "")
                + "faults += { at = 300ms, type = node-down, target = node/1 }"));
    page.awaitText("#reader .alarm", "(?i)failed");
    page.awaitText("#reader .headlines", "(?i)Failed requests\\s+[1-9]\\d* of 60");
    SERVED.looksRight("result-of-serving");
    String job = "gpus = 16, workload { type = collective, op = all-reduce, size = 1MiB } }\n";
    result(
        api.submit(
            ServedPage.CLUSTER + "jobs = [{ name = one, " + job + "{ name = two, " + job + "]"));
    page.awaitText("#jobs", "(?=.*one)(?=.*two).*as long as alone");
    page.awaitText("#audit", "Every chunk was emulated");
    assertThat(page.all("#reader h2").stream().map(WebElement::getText))
        .anyMatch(heading -> heading.contains("µs"))
        .noneMatch(heading -> heading.contains("MS"));
  }

  @Test
  void messagesLieAboveADialogAndRenamingShows() throws Exception {
    result(api.submit(ServedPage.SMALL));
    page.type("#new-name", "my baseline");
    page.click("#rename");
    page.awaitText("#toast:popover-open", "is now called my baseline");
    page.awaitText("#reader-title", "my baseline");
    page.click("#reader [data-close]");
    page.type("#run-search", "baseline");
    Needs.soon().until(() -> page.all("#runs li").size() == 1);
    page.driver().navigate().refresh();
  }

  @Test
  void everyRunOfALongListCanBeReached() {
    page.driver()
        .executeScript(
            "const own = window.fetch; window.fetch = (url, options) => url !== 'api/runs' ?"
                + " own(url, options) : Promise.resolve(Response.json(Array.from({ length: 250 },"
                + " (_, i) => ({ id: `${9000 + i}`, name: 'old', status: 'completed', gpus: 8,"
                + " time_us: 1, submitted: 0 })))); location.hash = 'run=0'");
    page.awaitText("#more-runs", "150");
    page.click("#more-runs");
    page.click("#more-runs");
    assertThat(page.all("#runs li")).hasSize(250);
    page.driver().get(api.url());
  }

  @Test
  void aReloadKeepsTheEditorsText() {
    SERVED.draft("run", "# half a thought", List.of());
    page.driver().navigate().refresh();
    page.awaitText("#workers", "Workers");
    page.click("#new-run");
    assertThat(SERVED.written()).isEqualTo("# half a thought");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "sweep | workload { type = collective, op = all-reduce, size = 1MiB } | 100Gbps",
        "plan | workload { type = training, model { layers = 2, hidden = 1024, heads = 8, vocab ="
            + " 1024 }, sequence = 1024, global-batch = 4 } | tp",
        "campaign | workload { type = training, model = llama3-8b, sequence = 1024, tp = 8,"
            + " micro-batches = 1 }, campaign { duration = 10d, seeds = 2 } | \\d%"
      })
  void aStudyIsStartedAndFollowedToItsTableAndPlot(String kind, String workload, String cell) {
    SERVED.draft(kind, "cluster { preset = superpod-h100, gpus = 16 }\n" + workload, List.of());
    if (kind.equals("sweep")) {
      page.type("#vary", "cluster.link-speed=100Gbps,400Gbps");
    }
    page.click("#start");
    page.awaitText("#study-status", "completed");
    page.awaitText("#study-table", cell);
    page.shown("#reader .figure svg");
    SERVED.looksRight(kind);
  }

  @Test
  void aReplayHasItsJobsOverTimeWhoSlowedWhomAndItsAudit() throws Exception {
    SERVED.draft(
        "run",
        Files.readString(Runs.ROOT.resolve("tests/pinned/replay.conf")),
        List.of(Runs.ROOT.resolve("tests/pinned/files/sacct.txt")));
    result(SERVED.startWith("#start"));
    page.shown("#job-timeline rect");
    page.awaitText("#interference", "1\\.\\d+");
    page.awaitText("#audit", "audit found them \\d");
    SERVED.looksRight("replay");
  }

  @Test
  void anImportedFabricHasItsOperatorsNames() throws Exception {
    Path fleet = Runs.ROOT.resolve("examples/fleet");
    SERVED.draft(
        "run",
        Files.readString(Runs.ROOT.resolve("examples/incident.conf")),
        List.of(fleet.resolve("ibnetdiscover.txt"), fleet.resolve("state.csv")));
    String run = SERVED.startWith("#start");
    String link = api.awaitResult(run).at("/repairs/0/target").asText();
    page.awaitText("#run-status", "completed");
    SERVED.looksRight("imported");
    page.type("#find", link + "\n");
    page.awaitText("#inspector h3", Pattern.quote(link.substring(0, link.indexOf(':'))));
    assertThat(page.shown("#fabric").getText() + page.shown("aside").getText())
        .doesNotContain("leaf/", "gpu/");
    SERVED.looksRight("imported-link");
    result(run);
    page.awaitText("#repairs", Pattern.quote(link));
  }

  private void result(String run) throws Exception {
    api.awaitResult(run);
    page.driver().get(api.url() + "/#run=" + ServedPage.idOf(run));
    page.driver().navigate().refresh();
    page.click("#show-result");
  }

  private void compare(String one, String other) {
    page.driver().navigate().refresh();
    List.of(one, other)
        .forEach(run -> page.click("[aria-label='Compare run " + ServedPage.idOf(run) + "']"));
    page.click("#compare");
  }
}
