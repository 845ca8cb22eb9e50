package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.e2e.support.Needs;
import weft.e2e.support.Runs;
import weft.engine.path.PortRow;
import weft.engine.plan.ReusePlan;
import weft.engine.plan.RunPlan;
import weft.runtime.control.RunOutcome;
import weft.runtime.control.RunRequest;
import weft.scenario.spec.Scenario;
import weft.server.live.LiveRun;
import weft.topology.DeviceKind;
import weft.topology.Topology;

class MirroredRailsTest {
  private static final String SUM =
      "cluster { preset = colossus, gpus = 256, radix = 16 }, workload { type = collective, op ="
          + " all-reduce, size = 256MiB, algorithm = nvls-tree }, engine.whole-hops = 0\n";

  @ParameterizedTest
  @CsvSource({
    "colossus, nvls-tree, 256MiB, 2",
    "superpod-h100, nvls-tree, 64MiB, 2",
    "colossus, tree, 64MiB, 2",
    "superpod-h100, nvls-tree, 1GiB, 1",
    "superpod-a100, tree, 16MiB, 2"
  })
  void oneRailTakesAsLongAsAll(String preset, String algorithm, String size, double percent) {
    String[] keys = {
      "cluster.preset=" + preset, "workload.algorithm=" + algorithm, "workload.size=" + size
    };
    Result one = Runs.run(SUM, keys);
    Result all = Runs.run(SUM + "engine.shortcuts = off", keys);
    assertThat(one.engine().mirroredRails()).isEqualTo(8);
    assertThat(all.engine().mirroredRails()).isNull();
    assertThat(one.timeUs()).isCloseTo(all.timeUs(), withinPercentage(percent));
    assertThat((double) one.bytes().delivered())
        .isCloseTo((double) all.bytes().delivered(), withinPercentage(0.01));
    assertThat(one.energy().joules()).isCloseTo(all.energy().joules(), withinPercentage(percent));
    assertThat(7 * one.engine().chunkHops()).isLessThan(all.engine().chunkHops());
  }

  @Test
  void aTreeThatFillsItsLinksHasAllEmulated() {
    assertThat(
            Stream.of("simple", "ll128")
                .map(
                    protocol ->
                        RunPlan.of(
                                Runs.read(
                                    SUM,
                                    List.of(),
                                    "workload.algorithm=tree",
                                    "workload.protocol=" + protocol))
                            .reuse()
                            .orElseThrow()
                            .mirroredRails()))
        .containsExactly(1, 8);
  }

  @ParameterizedTest
  @CsvSource({"adaptive, none, 256MiB", "ecmp, dcqcn, 32MiB"})
  void shortenedStreamsTakeAsLongAsWholeOnes(String routing, String control, String size) {
    String job =
        SUM
            + "cluster.gpus = 128, workload.size = "
            + size
            + ", network { routing = "
            + routing
            + ", congestion-control = "
            + control
            + " }\n";
    Result whole = Runs.run(job, "engine.shortcuts=off");
    Result shortened = Runs.run(job, "engine.stream-hops=" + whole.engine().chunkHops() / 32);
    assertThat(shortened.timeUs()).isCloseTo(whole.timeUs(), withinPercentage(10));
    assertThat(12 * shortened.engine().chunkHops()).isLessThan(whole.engine().chunkHops());
  }

  @Test
  void stripesThatTakeTurnsSaveChunksAndKeepTheTime() {
    String job =
        SUM
            + "cluster.gpus = 64, workload.size = 1GiB, network.chunk = 512KiB, engine.whole-hops ="
            + " auto";
    Result inTurn = Runs.run(job);
    Result together = Runs.run(job, "engine.stripe-turns=off");
    assertThat(Runs.run(job, "engine.shortcuts=off").digest()).isEqualTo(together.digest());
    assertThat(inTurn.timeUs()).isCloseTo(together.timeUs(), withinPercentage(2));
    assertThat(inTurn.engine().chunkHops()).isLessThan(together.engine().chunkHops());
  }

  @Test
  void everyTierShowsTheBytesOfAllRails() {
    Scenario scenario = Runs.read(SUM, List.of());
    assertThat(bytesByTier(scenario))
        .hasSize(6)
        .isEqualTo(bytesByTier(Runs.read(SUM, List.of(), "engine.shortcuts=off")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "network.routing=ecmp",
        "network.congestion-control=hpcc",
        "cluster.oversubscription=2",
        "cluster.rails=1",
        "workload.size=1000001",
        "engine.whole-hops=auto"
      })
  void whateverSetsARailApartHasAllEmulated(String change) {
    assertThat(
            RunPlan.of(Runs.read(SUM, List.of(), change))
                .reuse()
                .map(ReusePlan::mirroredRails)
                .orElse(1))
        .isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 7})
  void threadsAndWatchingChangeNothing(int threads) {
    Scenario scenario = Runs.read(SUM, List.of());
    RunOutcome watched =
        Runs.start(scenario, threads, true, new RunRequest.Listener() {}).outcome().join();
    assertThat(new FinishedRun(RunPlan.of(scenario), watched, Duration.ZERO).result())
        .usingRecursiveComparison()
        .ignoringFields("engine")
        .isEqualTo(Runs.run(SUM));
  }

  @Test
  void anInjectionReplaysToTheSameDigest() {
    LiveRun live =
        LiveRun.queued(
            "1", Instant.EPOCH, Runs.read(SUM, List.of(), "engine.pace=20000"), source -> {});
    CompletableFuture<FinishedRun> running = Runs.watch(live, 2);
    Needs.soon().until(() -> live.status().timeUs() > 0);
    live.injections().inject("type = gpu-slow, to = 0.5, target = gpu/3");
    live.setPace(0);
    Result watched = running.join().result();
    assertThat(watched.diagnosis()).anyMatch(finding -> finding.target().equals("gpu/3"));
    assertThat(watched.digest())
        .isEqualTo(Runs.run(live.scenario().source().text(), "engine.pace=0").digest());
  }

  private static Map<List<DeviceKind>, Long> bytesByTier(Scenario scenario) {
    Topology topology = scenario.cluster().topology();
    return Runs.finish(scenario, 2).outcome().reports().stream()
        .flatMap(report -> PortRow.unpack(report.ports()))
        .collect(
            Collectors.groupingBy(
                row -> List.of(topology.kind(row.device()), topology.kind(row.peer())),
                Collectors.summingLong(PortRow::wireBytes)));
  }
}
