package weft.experiment.calibration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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

  static Stream<String> forms() {
    return Stream.of(
        CLEAN,
        "Job 12 on Tuesday\r\n\r\n" + CLEAN.replace("\n", "\r\n\r\n").replace("   ", "\t"),
        CLEAN.toUpperCase(Locale.ROOT),
        CLEAN.replaceAll("(?m)^", "[1,0]<stdout>:"),
        CLEAN.replaceAll("(?m)^", " 0: "),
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
    assertThat(NcclLog.read(new TextFile("a.log", log), NONE))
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
    assertThat(
            NcclLog.read(new TextFile("a.log", RANKS + row), NONE).get(0).get(0).collective().op())
        .isEqualTo(op);
  }

  @Test
  void testsAfterEachOtherStayApart() {
    String log =
        "# Collective test starting: all_reduce_perf\n# nThread 1\n"
            + CLEAN
            + "# Collective test starting: reduce_perf\n# nThread 1\n"
            + CLEAN;
    assertThat(NcclLog.read(new TextFile("a.log", log), NONE))
        .extracting(test -> test.get(0).collective().op())
        .containsExactly(Operation.ALL_REDUCE, Operation.REDUCE);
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
            CLEAN.replace("H200", "L40S"),
            "give --preset")
        .forEach(
            (log, cause) ->
                assertThatThrownBy(() -> NcclLog.read(new TextFile("a.log", log), NONE))
                    .hasMessageContaining(cause));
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
      assertThat(MeasurementTable.read(new TextFile("a.csv", form))).isEqualTo(rows);
    }
    assertThatThrownBy(
            () -> MeasurementTable.read(new TextFile("a.csv", table.replace("8.98", "8,98"))))
        .hasMessageContaining("a.csv:2: the row has more fields");
  }
}
