package weft.e2e.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableMap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.e2e.support.Cli;
import weft.e2e.support.Runs;
import weft.input.TextFile;
import weft.workload.core.WorkloadReport;
import weft.workload.job.JobReport;
import weft.workload.job.JobsReport;

/** Jobs that come and go. */
class ReplayTest {
  private static final String CLUSTER =
      "cluster { preset = superpod-h100, gpus = 64, rails = 1, oversubscription = 4 }\n";
  private static final Map<String, String> JOBS =
      ImmutableMap.of(
          "a", "placement = \"n[1,5]\", workload { type = collective, op = all-to-all, size = 8MiB",
          "b",
              "placement = \"n[2,6]\", workload { type = collective, op = all-gather, size = 32MiB",
          "c",
              "placement = \"n[3,7]\", workload { type = collective, op = all-to-all, size = 4MiB,"
                  + " compute = 60us");
  private static final String LOGGED =
      CLUSTER
          + "jobs { file = log, workloads = [{ workload { type = collective, op = all-reduce, size"
          + " = 64KiB } }] }";

  private static final Map<String, Double> PAIRS = new HashMap<>();

  @TempDir private Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"engine.shortcuts=on", "engine.shortcuts=off", "engine.whole-hops=0"})
  void eachPairIsWithinFivePointsOfARunOfThatPair(String engine) throws IOException {
    Files.writeString(
        folder.resolve("s.conf"),
        CLUSTER
            + JOBS.keySet().stream()
                .map(name -> job(name, "duration = 1h", ""))
                .collect(Collectors.joining("\n", "jobs = [", "]")));
    Cli.weft(folder, "run s.conf --out run --set " + engine).succeeded();
    List<String[]> rows =
        Files.readAllLines(folder.resolve("run/interference.csv")).stream()
            .skip(1)
            .map(line -> line.split(","))
            .toList();
    assertThat(rows)
        .hasSize(6)
        .allSatisfy(
            row -> {
              assertThat(Double.parseDouble(row[2]))
                  .as("%s by %s", row[0], row[1])
                  .isCloseTo(slowdownInPair(row[0], row[1]), within(0.05));
              assertThat(row[6]).matches("leaf/\\d:spine/.*");
            });
    assertThat(Files.readString(folder.resolve("run/report.html"))).contains("Who slowed whom");
  }

  @Test
  void aLogGivesItsJobsThatRanOnGpusAndItsFolderRunsAgain() throws IOException {
    JsonNode result =
        Cli.weft(
                folder,
                "run " + Runs.ROOT.resolve("tests/pinned/replay.conf") + " --json --out run")
            .outsideEngine();
    assertThat(result.get("jobs"))
        .extracting(
            job ->
                job.get("name").asText()
                    + " "
                    + job.get("gpus")
                    + " "
                    + Math.round(job.get("start_us").asDouble() / 6e7)
                    + " "
                    + Math.round(job.get("time_us").asDouble() / 6e7))
        .containsExactly("1 16 0 60", "2 16 30 90", "4 2 60 60", "5 4 70 10");
    assertThat(result.at("/jobs/0/replay/slowed_by/0/job").asText()).isEqualTo("2");
    assertThat(Cli.weft(folder, "run run/scenario.conf --json").outsideEngine().get("jobs"))
        .isEqualTo(result.get("jobs"));
    Cli.weft(folder, "report run").succeeded();
  }

  @Test
  void aLogThatWentThroughASpreadsheetIsReadAlike() {
    assertThat(
            logged(
                    "Monday|||\r\n"
                        + "JobID|Start|End|NodeList\r\n"
                        + "|||\r\n"
                        + "1|2026/03/02 08:00|2026-03-02T08:01:00|n1\r\n")
                .timeUs())
        .isEqualTo(60e6);
  }

  @Test
  void withAnotherPlacementJobsQueueAndAShortOneGoesAhead() {
    String log =
        "JobID|Start|End|NodeList\n"
            + "1|0|100|n[1-6]\n"
            + "2|10|60|n[11-14]\n"
            + "3|20|220|n21\n"
            + "4|30|50|n[31-32]\n";
    assertThat(logged(log, "jobs.placement=packed").jobSummaries())
        .extracting(job -> job.startUs() / 1e6)
        .containsExactly(0.0, 100.0, 100.0, 30.0);
  }

  @Test
  void aJobWithoutADurationFreesItsGpusWhenItsStepsAreDone() {
    String job =
        "gpus = 64, workload { type = collective, op = all-reduce, size = 1MiB, repeat = 3 } }";
    List<WorkloadReport.JobSummary> jobs =
        Runs.run(CLUSTER + "jobs = [{ " + job + ", { start = 1us, " + job + "]").jobSummaries();
    assertThat(jobs.get(1).startUs()).isEqualTo(jobs.get(0).timeUs());
    assertThat(jobs.get(0).timeUs())
        .isCloseTo(Runs.run(CLUSTER + "jobs = [{ " + job + "]").timeUs(), withinPercentage(3));
  }

  @Test
  void aDeadNodeFailsItsJobAndHoldsTheNextUntilItsRepair() {
    Result result =
        logged(
            "JobID|Start|End|NodeList\n1|0|100|n[1-2]\n2|100|150|n2\n",
            "faults=[{at=50s,type=node-down,target=node/1,for=70s}]");
    assertThat(result.jobSummaries())
        .extracting(job -> job.status() + " " + Math.round((job.startUs() + job.timeUs()) / 1e6))
        .containsExactly("failed 50", "completed 170");
  }

  @Test
  void aReplayThatIsStoppedHasWhatWasDoneByThen() {
    assertThat(
            logged(
                    "JobID|Start|End|NodeList\n1|0|10|n1\n2|5|100|n2\n3|50|60|n3\n",
                    "engine.stop-at=20s")
                .jobSummaries())
        .extracting(job -> job.status() + " " + Math.round(job.timeUs() / 1e6))
        .containsExactly("completed 10", "cancelled 15", "not-started 0");
  }

  @Test
  void aScatteredJobIsAlsoSetAgainstAGoodPlacement() {
    JobReport job =
        Runs.complete(
                CLUSTER
                    + "jobs = [{ placement = [0, 4, 1, 5], gpus = 32, workload { type = collective,"
                    + " op = all-to-all, size = 8MiB } }]")
            .workload()
            .as(JobsReport.class)
            .jobs()
            .get(0);
    assertThat(job.slowdownWellPlaced()).isGreaterThan(1.1);
    assertThat(job.describe()).contains("as long as well placed");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "JobID   Start   End   NodeList; log:1: .*-P.*",
        "JobID|Start|End|NodeList~1|0|9|n[1-+; log:2: .*-P",
        "JobID|Start|End|NodeList~1|9|0|n1; log:2: it ends before it starts.*",
        "JobID|Start|End|NodeList~1|0|9; log:2: this has 3 fields.*",
        "JobID|Start|End|NodeList~1|0|9|n1~2|0|9|n99; log:3: .*no host .n99.*",
        "JobID|Start|End|NodeList|AllocTRES~1|0|9|n1|gres/gpu=9; log:2: .*9 GPUs on a host that has"
            + " 8"
      })
  void aBadRowGetsItsLineAndCause(String log, String message) {
    assertThatThrownBy(() -> logged(log.replace('~', '\n'))).hasMessageMatching(message);
  }

  private static Result logged(String log, String... overrides) {
    return Runs.complete(Runs.read(LOGGED, List.of(new TextFile("log", log)), overrides));
  }

  /** Long enough for the two jobs to drift out of the step in which they began. */
  private static double slowdownInPair(String victim, String culprit) {
    String pair =
        CLUSTER
            + "jobs = ["
            + job(victim, "start = 0", ", repeat = 30")
            + "\n"
            + job(culprit, "start = 0", ", repeat = 120")
            + "]";
    return PAIRS.computeIfAbsent(
        pair,
        text ->
            Runs.run(text).jobSummaries().get(0).timeUs()
                / Runs.run(text, "only-job=" + victim).timeUs());
  }

  private static String job(String name, String times, String repeat) {
    return "{ name = " + name + ", " + times + ", " + JOBS.get(name) + repeat + " } }";
  }
}
