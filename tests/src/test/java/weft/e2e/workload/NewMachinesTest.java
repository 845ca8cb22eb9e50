package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.Result;
import weft.catalogue.GpuModel;
import weft.e2e.support.Runs;
import weft.experiment.calibration.CollectiveCase;
import weft.experiment.calibration.CollectiveTimer;
import weft.experiment.calibration.Measurement;
import weft.experiment.calibration.MeasurementTable;
import weft.experiment.calibration.NcclLog;
import weft.input.CsvTable;
import weft.input.TextFile;
import weft.input.Words;
import weft.output.text.Summary;
import weft.scenario.spec.Scenario;
import weft.validation.CurveCheck;
import weft.workload.collective.CollectivePlan;
import weft.workload.core.Finding;
import weft.workload.job.JobsSpec;

/** NVL72 racks, the MI300X, DeepEP and long distances, against what is known of them. */
@Order(4)
class NewMachinesTest {
  private static final CollectiveTimer TIMER = new CollectiveTimer(Runs.pool());
  private static final String EXPERTS =
      """
      cluster { preset = gb200-nvl72, gpus = 128 }
      workload {
        type = training, model = deepseek-v3, model.layers = 8, framework = megatron-core
        sequence = 4096, global-batch = 128, ep = 64, expert-exchange = deepep
      }
      """;

  @Test
  void theMeasuredTimesOf2025AreReproduced() {
    List<Measurement> rows =
        MeasurementTable.read(
            TextFile.read(Runs.sharedData("measurements/nccl-2025.csv"), 1), title -> {});
    double[] timesUs = TIMER.timesUs(rows, List.of());
    DoubleSummaryStatistics errors =
        IntStream.range(0, rows.size())
            .mapToDouble(row -> Math.abs(rows.get(row).error(timesUs[row])))
            .summaryStatistics();
    assertThat(errors.getAverage()).isLessThan(0.076);
    assertThat(errors.getMax()).isLessThan(0.24);
  }

  /**
   * Which algorithm a measured run took is not known, so the ideal is the least of NCCL's and of an
   * NVLS tree. Runs differ by 3%.
   */
  @ParameterizedTest
  @CsvSource({"nccl-2025.csv", "nccl-multi-node.csv", "nccl-tests.csv"})
  void noMeasuredRunBeatsTheIdeal(String table) {
    Map<List<Object>, Measurement> largest =
        MeasurementTable.read(
                TextFile.read(Runs.sharedData("measurements/" + table), 1), title -> {})
            .stream()
            .filter(row -> row.collective().gpus() <= 128)
            .collect(
                Collectors.toMap(
                    row ->
                        List.of(
                            row.source(),
                            row.collective().preset(),
                            row.collective().gpus(),
                            row.collective().op()),
                    row -> row,
                    BinaryOperator.maxBy(
                        Comparator.comparingLong(row -> row.collective().bytes()))));
    assertThat(largest.values())
        .allSatisfy(
            row ->
                assertThat(
                        Stream.concat(
                                Stream.of("auto", "nvls-tree"),
                                CollectivePlan.candidatesOf(row.collective().scenario()).stream()
                                    .map(Words::of))
                            .anyMatch(
                                name ->
                                    TIMER
                                            .completed(
                                                row.collective()
                                                    .with(List.of("workload.algorithm=" + name))
                                                    .scenario())
                                            .idealUs()
                                        < 1.03 * row.timeUs()))
                    .isTrue());
  }

  /** The manual names the faults that are left. */
  @Test
  @Tag("draws")
  void timesGrowEvenlyAndNcclChoosesWell() {
    CurveCheck check = new CurveCheck(TIMER);
    assertThat(
            CurveCheck.drawn(1, 24).stream()
                .flatMap(one -> check.faultsOf(one).stream())
                .map(fault -> fault.substring(0, fault.indexOf(':'))))
        .isSubsetOf(
            "all_reduce of 8 MiB on 40 of dgx1-p100",
            "all_reduce of 8 MiB on 17 of dgx2-v100",
            "all_reduce of 64 MiB on 21 of scaleup-a");
  }

  @Test
  void deepEpsLowLatencyKernelsAreReproduced() {
    TextFile table = TextFile.read(Runs.sharedData("measurements/deepep-low-latency.csv"), 1);
    DoubleSummaryStatistics errors =
        CsvTable.read(
                table,
                List.of("preset", "gpus", "tokens", "direction", "time_us"),
                100,
                title -> {})
            .stream()
            .mapToDouble(
                row ->
                    Math.abs(
                        Runs.example(
                                        "deepep",
                                        "cluster.preset=" + row.text("preset"),
                                        "cluster.gpus=" + row.text("gpus"),
                                        "workload.tokens=" + row.text("tokens"),
                                        "workload.direction=" + row.text("direction"))
                                    .timeUs()
                                / Double.parseDouble(row.text("time_us"))
                            - 1))
            .summaryStatistics();
    assertThat(errors.getAverage()).isLessThan(0.06);
    assertThat(errors.getMax()).isLessThan(0.335);
  }

  @Test
  void expertGroupsKeepToOneRackUnlessTheUserFillsTheRacks() {
    Scenario scenario = Runs.read(EXPERTS, List.of());
    Result placed = Runs.finish(scenario, 1).result();
    assertThat(Summary.of(scenario, placed))
        .contains("64 of the 72 GPUs of each NVLink domain, in 2 domains");
    Result forced = Runs.run(EXPERTS, "cluster.segment=all");
    assertThat(forced.timeUs()).isGreaterThan(1.3 * placed.timeUs());
    Finding worst = forced.diagnosis().get(0);
    assertThat(worst.cause()).isEqualTo("straddled-groups");
    assertThat(worst.settings()).containsExactly("cluster.segment=64");
  }

  @Test
  void oneOfSeveralJobsGetsWholeGroupsOfEachRackToo() {
    Scenario scenario =
        Runs.read(
            """
            cluster { preset = gb200-nvl72, gpus = 216 }
            jobs = [{ gpus = 128, workload { type = training, model = deepseek-v3, model.layers = 4, sequence = 512, global-batch = 128, ep = 32 } }]
            """,
            List.of());
    assertThat(((JobsSpec) scenario.workload()).jobs().get(0).gpus())
        .contains(63, 72, 135)
        .doesNotContain(64);
  }

  @Test
  void distanceIsNamedWithTheSettingThatHelps() {
    String scenario =
        """
        cluster { preset = multi-dc, gpus = 16, sites { distance-km = 60, links = 16 } }
        workload { type = collective, op = all-reduce, size = 4GiB, algorithm = ring }
        """;
    Result far = Runs.run(scenario);
    Finding worst = far.diagnosis().get(0);
    assertThat(worst.cause()).isEqualTo("round-trip");
    assertThat(worst.share()).isGreaterThan(0.5);
    assertThat(Runs.run(scenario, worst.settings().toArray(String[]::new)).timeUs())
        .isLessThan(far.timeUs() / 2);
  }

  @ParameterizedTest
  @CsvSource({
    "h100, 85.9",
    "h200, 151.4",
    "b200, 193.3",
    "gb200, 198.7",
    "b300, 288.4",
    "gb300, 298.0",
    "tpu-v5p, 102.0"
  })
  void aGpuHasAllItsMemory(String name, double gigabytes) {
    assertThat(GpuModel.named(name).memoryBytes() / 1e9).isEqualTo(gigabytes);
  }

  @ParameterizedTest
  @CsvSource({
    "NVIDIA H800, superpod-h800",
    "NVIDIA B300 SXM6 AC, superpod-b300",
    "NVIDIA GB300, gb300-nvl72",
    "AMD Instinct MI300X, mi300x",
    "NVIDIA A100-SXM4-80GB, superpod-a100"
  })
  void aJsonLogHasEveryGpuOfEachProcessOnItsPreset(String device, String preset) {
    String log =
        """
        {"args": ["all_reduce_perf", "-g", "8"],
         "config": {"nthreads": 1, "ngpus": 8, "devices": [
           {"rank": 0, "hostname": "a", "device_info": "NAME"}, {"rank": 8, "hostname": "b", "device_info": "NAME"}]},
         "results": [{"size": 1024, "count": 256, "type": "float", "redop": "sum", "out_of_place": {"time": 30, "alg_bw": 0.03, "bus_bw": 0.06}}]}
        """
            .replace("NAME", device);
    CollectiveCase read =
        NcclLog.read(
                new TextFile("log", log),
                new NcclLog.Hints(Optional.empty(), Optional.empty(), Optional.empty()),
                warning -> {})
            .get(0)
            .get(0)
            .collective();
    assertThat(read.gpus()).isEqualTo(16);
    assertThat(read.preset()).isEqualTo(preset);
  }

  @Test
  void ncclsVariablesAreTakenAsNcclTakesThem() {
    String scenario =
        "cluster { preset = superpod-h100, gpus = 8 }, workload { type = collective, op ="
            + " all-gather, size = 8MiB }";
    assertThat(Runs.run(scenario, "NCCL_MAX_NCHANNELS=0").digest())
        .isEqualTo(Runs.run(scenario, "NCCL_MAX_NCHANNELS=1").digest());
    assertThat(Runs.read(scenario, List.of(), "NCCL_NEW_IN_2027=1", "NCCL_DEBUG=INFO").warnings())
        .singleElement()
        .asString()
        .contains("NCCL_NEW_IN_2027", "does not model");
    assertThatThrownBy(() -> Runs.run(scenario, "NCCL_IB_RETRY_CNT=8"))
        .hasMessageContaining("0 to 7");
    String saved =
        Runs.read(scenario, List.of(), "NCCL_IB_RETRY_CNT=7")
            .source()
            .text()
            .replace("retry-cnt = 7", "retry-cnt = 13");
    assertThat(Runs.read(saved, List.of()).recovery().retries()).isEqualTo(13);
  }

  @Test
  void slurmsYamlGivesTheClusterOfItsConf() {
    String yaml =
        """
        ---
        - topology: flat
          cluster_default: true
          flat: true
        - topology: ib
          tree:
            switches:
              - switch: top
                children: s[1-2]
              - switch: s1
                nodes: n[1-2]
              - switch: s2
                nodes: n3,n4
        """;
    String conf =
        "SwitchName=top Switches=s[1-2]\nSwitchName=s1 Nodes=n[1-2]\nSwitchName=s2 Nodes=n3,n4\n";
    assertThat(onFile(yaml.replace("\n", "\r\n")).digest()).isEqualTo(onFile(conf).digest());
    assertThatThrownBy(() -> onFile(yaml.replace("nodes: n3", "node: n3")))
        .hasMessageContainingAll("t:13", "did you mean \"nodes\"");
    assertThatThrownBy(() -> onFile(yaml.replace("        nodes: n3", "\tnodes: n3")))
        .hasMessageContainingAll("t:13", "not YAML");
  }

  private static Result onFile(String text) {
    return Runs.finish(
            Runs.read(
                "cluster { file = t, format = slurm }, workload { type = collective, op ="
                    + " all-gather, size = 1MiB }",
                List.of(new TextFile("t", text))),
            1)
        .result();
  }
}
