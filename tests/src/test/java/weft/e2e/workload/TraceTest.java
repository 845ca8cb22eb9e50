package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.formats.trace.GoalFormat;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.workload.trace.TraceReport;
import weft.workload.trace.TraceSpec;

class TraceTest {
  private static final String NODE = "cluster { preset = superpod-h100, gpus = 8 }\n";

  private static final String PING_PONG =
      """
      num_ranks 2
      rank 0 {
      a: calc 5000
      b: send 100000b to 1 tag 7
      c: recv 8b from 1 tag 0
      b requires a
      }
      rank 1 {
      a: recv 100000b from 0 tag 7
      b: calc 20000
      c: send 8b to 0 tag 0
      b requires a
      c requires b
      }
      """;

  private static final String LAYERS =
      """
      HYBRID_TRANSFORMER model_parallel_NPU_group: 4 ep: 1 pp: 1 all_gpus: 8
      2
      first -1 10000 ALLREDUCE 4096 20000 NONE 0 30000 ALLREDUCE 4096 100
      second -1 10000 ALLGATHER 4096 20000 NONE 0 30000 NONE 0 100
      """;

  @TempDir Path folder;

  @Test
  void aTraceThatWaitsForItsTrafficIsToldSo() {
    assertThat(finish(read(NODE, "goal", PING_PONG)).diagnosis().get(0).cause())
        .isEqualTo("exposed-communication");
  }

  @Test
  void simAisLargeSampleRunsOnAsManyGpusAsThereAre() throws IOException {
    Path file = Runs.sharedData("simai").resolve("workload_analytical.txt");
    Result result =
        finish(
            Runs.read(
                "cluster { preset = superpod-h100, gpus = 32 }, workload { type = trace, format ="
                    + " aicb, file = t }",
                List.of(new TextFile("t", Files.readString(file)))));
    assertThat(result.workload().as(TraceReport.class).ranks()).isEqualTo(32);
    assertThat(result.workload().as(TraceReport.class).finished())
        .isEqualTo(result.workload().as(TraceReport.class).tasks());
  }

  @Test
  void aChakraAllReduceIsTheSameAsAScenarios() throws IOException {
    Result traced = finish(sample("chakra", "chakra/all_reduce_8", "all_reduce"));
    Result written =
        Runs.run(NODE + "workload { type = collective, op = all-reduce, size = 1MiB }");
    assertThat(traced.timeUs()).isEqualTo(written.timeUs());
    assertThat(traced.digest()).isEqualTo(written.digest());
  }

  @ParameterizedTest
  @CsvSource({
    "chakra, chakra/send_recv_ring_8, custom_allreduce, 280",
    "chakra, chakra/pytorch_rank0, chakra, 29312",
    "aicb, simai, microAllReduce.txt, 64"
  })
  void aSampleRunsToItsEndAndSoDoesItsSavedForm(
      String format, String directory, String name, long tasks) throws IOException {
    Scenario scenario = sample(format, directory, name);
    Result result = finish(scenario);
    assertThat(result.workload().as(TraceReport.class).finished()).isEqualTo(tasks);
    String saved = GoalFormat.write(((TraceSpec) scenario.workload()).trace());
    assertThat(Runs.finish(read(NODE, "goal", saved), 3).result().digest())
        .isEqualTo(result.digest());
  }

  @ParameterizedTest
  @CsvSource({
    "superpod-h100, 8, 64MiB, 67108864",
    "superpod-h100, 32, 4MiB, 4194304",
    "tpu-v4, 64, 1MiB, 1048576",
    "dgx1-v100, 8, 1MiB, 1048576"
  })
  void aCollectiveOfAllRanksTakesWhatItTakesAlone(
      String preset, int gpus, String size, long bytes) {
    String cluster = "cluster { preset = " + preset + ", gpus = " + gpus + " }\n";
    String goal =
        "num_ranks %d\ngroup stride 1 size %d\nrank * {\ncoll all-reduce %db group 0\n}"
            .formatted(gpus, gpus, bytes);
    assertThat(finish(read(cluster, "goal", goal)).timeUs())
        .isCloseTo(
            Runs.run(
                    cluster
                        + "workload { type = collective, op = all-reduce, size = "
                        + size
                        + " }")
                .timeUs(),
            withinPercentage(0.1));
  }

  @Test
  void groupsInLaterNodesUseTheirOwnSwitches() {
    String goal =
        "num_ranks 24\ngroup stride 1 size 8\nrank * {\ncoll all-reduce 67108864b group 0\n}";
    Result alone = Runs.run(NODE + "workload { type = collective, op = all-reduce, size = 64MiB }");
    Result three = finish(read("cluster { preset = superpod-h100, gpus = 24 }\n", "goal", goal));
    assertThat(three.timeUs()).isCloseTo(alone.timeUs(), withinPercentage(1));
    assertThat(three.bytes().delivered()).isEqualTo(3 * alone.bytes().delivered());
  }

  @ParameterizedTest
  @CsvSource({
    "superpod-h100, 32",
    "gb200-nvl72, 96",
    "tpu-v4, 64",
    "fat-tree, 16",
    "dgx1-v100, 16"
  })
  void groupsThatOverlapInTimeEndAlikeOnAnyThreads(String preset, int gpus) {
    StringBuilder goal =
        new StringBuilder(
            "num_ranks %d\ngroup stride 1 size 4\ngroup stride 4 size %d\ngroup stride 1 size %d\nrank * {\n"
                .formatted(gpus, gpus / 4, gpus));
    for (String op :
        List.of(
            "all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast", "reduce")) {
      IntStream.range(0, 3)
          .forEach(group -> goal.append("coll " + op + " 100000b group " + group + "\n"));
    }
    Scenario scenario =
        read("cluster { preset = " + preset + ", gpus = " + gpus + " }\n", "goal", goal + "}");
    assertThat(Runs.finish(scenario, 3).result().digest()).isEqualTo(finish(scenario).digest());
  }

  @Test
  void dependenciesAndSlowGpusSetTheTime() {
    double timeUs = finish(read(NODE, "goal", PING_PONG)).timeUs();
    assertThat(timeUs).isBetween(25.0, 30.0);
    assertThat(
            finish(read(NODE, "goal", PING_PONG.replace("c requires b", "c irequires b"))).timeUs())
        .isBetween(25.0, timeUs - 0.1);
    assertThat(
            finish(
                    read(
                        NODE + "faults = [{ at = 0, type = gpu-slow, target = gpu/1, to = 0.5 }]\n",
                        "goal",
                        PING_PONG))
                .timeUs())
        .isCloseTo(timeUs + 20, within(1.0));
  }

  @Test
  void filesAsPeopleSaveThemReadAsTheCleanOnes() {
    Map.of("goal", PING_PONG, "aicb", LAYERS)
        .forEach(
            (format, clean) -> {
              String saved =
                  "From Tuesday\r\n\r\n"
                      + clean
                          .replace(" ", "\t")
                          .replace("\n", " \r\n\r\n")
                          .toUpperCase(Locale.ROOT);
              assertThat(finish(read(NODE, format, saved)).digest())
                  .isEqualTo(finish(read(NODE, format, clean)).digest());
            });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "rank 0 {~}~rank 1 {~x: recv 8b from 0 tag 3~} | rank 1, node x: nothing sends",
        "rank 0 {~x: calc 1~y: calc 1~x requires y~y requires x~}~rank 1 {~} | rank 0, node x: it"
            + " waits for itself",
        "rank 0 {~x: recv 1b from 1~y: send 1b to 1~y requires x~}~rank 1 {~x: recv 1b from 0~y:"
            + " send 1b to 0~y requires x~} | rank 0, node x: it would wait for good",
        "rank 0 {~} | rank 1 of 2 is missing",
        "rank 0 {~x: send 1b to 2~}~rank 1 {~} | rank 0, node x: its peer, rank 2, is missing",
        "rank 0 {~}~rank 1 {~x: calc 1 | ends within rank 1, after node x",
        "group of 0 1~rank 0 {~x: coll all-reduce 8b group 0~}~rank 1 {~} | rank 0, node x: rank 1"
            + " never joins"
      })
  void aTraceThatCannotEndIsRefusedWithItsRankAndNode(String lines, String cause) {
    assertThatThrownBy(() -> read(NODE, "goal", "num_ranks 2\n" + lines.replace("~", "\n")))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void aChakraFileThatIsCutOffOrMissingIsNamed() throws IOException {
    for (int rank = 0; rank < 8; rank++) {
      Files.copy(
          Runs.sharedData("chakra/send_recv_ring_8/custom_allreduce." + rank + ".et"),
          folder.resolve("t." + rank + ".et"));
    }
    byte[] whole = Files.readAllBytes(folder.resolve("t.3.et"));
    Files.delete(folder.resolve("t.3.et"));
    assertThatThrownBy(() -> onDisk("chakra", "t")).hasMessageContaining("rank 3 is missing");
    Files.write(folder.resolve("t.3.et"), Arrays.copyOf(whole, whole.length - 5));
    assertThatThrownBy(() -> onDisk("chakra", "t"))
        .hasMessageContainingAll("rank 3, after node", "cut short");
  }

  private Scenario sample(String format, String directory, String name) throws IOException {
    return onDisk(format, Runs.sharedData(directory).resolve(name).toString());
  }

  private Scenario onDisk(String format, String name) throws IOException {
    return ScenarioReader.read(
        Files.writeString(
            folder.resolve("s.conf"),
            NODE + "workload { type = trace, format = " + format + ", file = \"" + name + "\" }"),
        List.of());
  }

  private static Scenario read(String cluster, String format, String trace) {
    return Runs.read(
        cluster + "workload { type = trace, file = t, format = " + format + " }",
        List.of(new TextFile("t", trace)));
  }

  private static Result finish(Scenario scenario) {
    Result result = Runs.finish(scenario, 1).result();
    assertThat(result.status()).isEqualTo("completed");
    return result;
  }
}
