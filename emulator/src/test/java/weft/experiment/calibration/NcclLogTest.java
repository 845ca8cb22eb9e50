package weft.experiment.calibration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import weft.input.TextFile;
import weft.traffic.Operation;
import weft.workload.collective.CollectiveSpec;

class NcclLogTest {
  private static final NcclLog.Hints NONE =
      new NcclLog.Hints(Optional.empty(), Optional.empty(), Optional.empty());
  private static final String RANKS =
      IntStream.range(0, 8)
          .mapToObj(
              rank ->
                  "#  Rank "
                      + rank
                      + " Group 0 Pid 77 on host"
                      + rank / 4
                      + " device "
                      + rank % 4
                      + " [0xb2] NVIDIA H200\n")
          .collect(Collectors.joining());
  private static final String SMALL =
      "   1024   256   float   sum   -1   15.60   0.07   0.11   0   15.50   0.07   0.12   0\n";
  private static final String LARGE =
      "1073741824 268435456 float sum -1 11523 93.18 163.07 0 11520 93.21 163.11 0\n";
  private static final String CLEAN = RANKS + SMALL + LARGE;
  private static final String JSON =
      """
      {"args": ["./build/all_reduce_perf", "-J", "a.json"], "env": ["HOME=/home/a"],
       "config": {"devices": [%s]},
       "results": [
         {"size": 1024, "count": 256, "type": "float", "redop": "sum", "root": -1,
          "out_of_place": {"time": 15.6, "alg_bw": 0.07, "bus_bw": 0.11, "nwrong": 0}},
         {"size": 1073741824, "count": 268435456, "type": "float", "redop": "sum", "root": -1,
          "out_of_place": {"time": 11523, "alg_bw": 93.18, "bus_bw": 163.07, "nwrong": 0}}]}
      """
          .formatted(
              IntStream.range(0, 8)
                  .mapToObj(
                      rank ->
                          """
                          {"rank": %d, "hostname": "host%d", "device_info": "NVIDIA H200"}
                          """
                              .formatted(rank, rank / 4))
                  .collect(Collectors.joining(",")));

  private final List<String> warnings = new ArrayList<>();

  static Stream<String> forms() {
    return Stream.of(
        CLEAN,
        "Job 12 on Tuesday\r\n\r\n" + CLEAN.replace("\n", "\r\n\r\n").replace("   ", "\t"),
        CLEAN.toUpperCase(Locale.ROOT),
        CLEAN.replaceAll("(?m)^", "[1,0]<stdout>:"),
        CLEAN.replaceAll("(?m)^", " 0: "),
        CLEAN.replaceAll("(?m)^", "[1,mpirank:0,algo-1]<stdout>:"),
        "# Collective test starting: /opt/nccl-tests/all_reduce_perf_mpi\n" + CLEAN,
        JSON,
        CLEAN.replace(" -1 ", " ").replace("   0   ", " 2e-07 "),
        CLEAN.replace("   0\n", "   0 2026-01-01 10:00:00\n"),
        RANKS + SMALL + "host0:77:99 [0] NCCL INFO Connected all rings\n" + LARGE,
        CLEAN.replace(
            "-1   15.60",
            "-1host0:77:99 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[1]\n"
                + "host1:78:98 [1] NCCL INFO Connected\n"
                + "   15.60"),
        CLEAN.replace("-1   15.60", "-110-0-0-7:77:99 [0] NCCL INFO Channel 00\n   15.60"),
        RANKS
            + "0 0 float sum -1 0.31 0.00 0.00 0 0.30 0.00 0.00 0\n"
            + SMALL
            + LARGE
            + "# Avg bus bandwidth : 81.6\n");
  }

  @ParameterizedTest
  @MethodSource("forms")
  void logsAsPeopleSaveThemReadAlike(String log) {
    List<String> shape = List.of("cluster.gpus-per-node=4");
    assertThat(read(log))
        .containsExactly(
            List.of(
                new Measurement(
                    new CollectiveCase("superpod-h200", 8, Operation.ALL_REDUCE, 1024, shape),
                    15.6),
                new Measurement(
                    new CollectiveCase("superpod-h200", 8, Operation.ALL_REDUCE, 1 << 30, shape),
                    11523)));
  }

  @ParameterizedTest
  @EnumSource(Operation.class)
  void aTestThatIsNotNamedIsKnownByItsColumns(Operation op) {
    String row = new NcclTable(op, 8, "float", "sum", true).row(1 << 20, 25);
    assertThat(read(RANKS + row).get(0).get(0).collective().op()).isEqualTo(op);
  }

  @Test
  void testsAfterEachOtherStayApart() {
    String log =
        "# Collective test starting: all_reduce_perf\n# nThread 1\n"
            + CLEAN
            + "# Collective test starting: reduce_perf\n# nThread 1\n"
            + CLEAN;
    assertThat(read(log))
        .extracting(test -> test.get(0).collective().op())
        .containsExactly(Operation.ALL_REDUCE, Operation.REDUCE);
  }

  @Test
  void ofAJobsTenProgramsThoseThatAreNotModelledAreSkipped() {
    String log =
        Stream.of(
                "all_gather",
                "all_reduce",
                "alltoall",
                "broadcast",
                "gather",
                "hypercube",
                "reduce",
                "reduce_scatter",
                "scatter",
                "sendrecv")
            .map(name -> "# Collective test starting: " + name + "_perf\n" + CLEAN)
            .collect(Collectors.joining());

    assertThat(read(log))
        .extracting(test -> test.get(0).collective().op())
        .containsExactlyInAnyOrder(Operation.values());
    assertThat(warnings)
        .containsExactly(
            "a.log:45: skipped gather, which Weft does not model",
            "a.log:56: skipped hypercube, which Weft does not model",
            "a.log:89: skipped scatter, which Weft does not model");
    NcclLog.Hints sends =
        new NcclLog.Hints(Optional.empty(), Optional.empty(), Optional.of(Operation.SEND_RECV));
    assertThat(NcclLog.read(new TextFile("a.log", log), sends, warnings::add))
        .extracting(test -> test.get(0).collective().op())
        .containsExactly(Operation.SEND_RECV);
  }

  @Test
  void anUnnamedGatherIsNotTakenForABroadcast() {
    String gather = "1048576 32768 float none 0 25.0 41.94 36.70 0 25.0 41.94 36.70 0\n";

    assertThat(read(RANKS + gather + CLEAN))
        .extracting(test -> test.get(0).collective().op())
        .containsExactly(Operation.ALL_REDUCE);
    assertThat(warnings).singleElement().asString().contains("skipped gather or scatter");
    assertThatThrownBy(() -> read(RANKS + gather))
        .hasMessageContaining("gather or scatter, which Weft does not model");
  }

  @Test
  void splitGroupsAreCommunicatorsOfTheirOwn() {
    String log = CLEAN.replaceAll("Group 0(.*device (\\d))", "Group $2$1");

    assertThat(read(log).get(0).get(0).collective())
        .isEqualTo(
            new CollectiveCase(
                "superpod-h200",
                2,
                Operation.ALL_REDUCE,
                1024,
                List.of("cluster.gpus-per-node=1")));
    assertThat(warnings).singleElement().asString().contains("NCCL_TESTS_SPLIT made 4 groups");
  }

  @Test
  void variablesThatTheLogShowsAreTakenOrWarnedOf() {
    String log =
        "h:1:2 [0] NCCL INFO NCCL_MAX_NCHANNELS set by environment to 4.\n"
            + "h:1:2 [0] NCCL INFO NCCL_NET_GDR_LEVEL set by environment to LOC\n"
            + CLEAN;

    assertThat(
            CollectiveSpec.of(read(log).get(0).get(0).collective().scenario())
                .nccl()
                .orElseThrow()
                .resources()
                .mostChannels())
        .isEqualTo(4);
    assertThat(warnings).singleElement().asString().contains("NCCL_NET_GDR_LEVEL");
  }

  @Test
  void whatCannotBeReadIsNamed() {
    Map.of(
            RANKS + SMALL + LARGE.substring(0, 44),
            "a.log:10: this row does not have",
            CLEAN.replace("15.60", "15,60"),
            "a.log:9: this row does not have",
            CLEAN.replace("11523", "1152"),
            "a.log:10: this row's size over its time",
            SMALL,
            "give --gpus",
            CLEAN.replace("H200", "H100 PCIe"),
            "is a card without NVSwitches",
            CLEAN.replace("H200", "H100 NVL"),
            "is a card without NVSwitches",
            JSON.substring(0, 300),
            "this is not whole JSON",
            CLEAN.replace("H200", "L40S"),
            "give --preset")
        .forEach((log, cause) -> assertThatThrownBy(() -> read(log)).hasMessageContaining(cause));
  }

  @Test
  void aTableReadsAlikeFromASpreadsheet() {
    String table = "preset,gpus,op,bytes,time_us\nsuperpod-a100,2,all-gather,512,8.98\n";
    List<Measurement> rows =
        List.of(
            new Measurement(
                new CollectiveCase("superpod-a100", 2, Operation.ALL_GATHER, 512, List.of()),
                8.98));
    for (String form :
        List.of(
            table,
            "Times;;\r\n\r\n" + table.replace(',', ';').toUpperCase(Locale.ROOT) + ";;;;\r\n",
            table.replace(',', '\t'))) {
      assertThat(MeasurementTable.read(new TextFile("a.csv", form), title -> {})).isEqualTo(rows);
    }
    assertThatThrownBy(
            () ->
                MeasurementTable.read(
                    new TextFile("a.csv", table.replace("8.98", "8,98")), title -> {}))
        .hasMessageContaining("a.csv:2: this has 6 cells and the header 5");
  }

  private List<List<Measurement>> read(String log) {
    return NcclLog.read(new TextFile("a.log", log), NONE, warnings::add);
  }
}
