package weft.e2e.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.e2e.support.Needs;
import weft.e2e.support.Runs;
import weft.engine.core.PortFigure;
import weft.engine.core.TierLoad;
import weft.fault.Fault;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.server.live.ChartPoint;
import weft.server.live.FabricMap;
import weft.server.live.FaultView;
import weft.server.live.LiveRun;
import weft.server.metrics.Exporter;
import weft.server.metrics.RunSeries;
import weft.units.Time;

/** Runs that are watched and steered, inside this JVM. */
class InjectionTest {
  private static final String RECOVERY =
      "recovery { detection = 5us, convergence = 20us, timeout = 60us, watchdog = 1ms, restart ="
          + " 50us }\n";
  private static final List<String> FAULTS =
      List.of(
          "type = link-down, target = \"leaf/0:spine/0\"",
          "type = link-down, target { tier = gpu-leaf, count = 1 }",
          "type = link-flap, period = 14us, target { tier = leaf-spine, count = 3 }",
          "type = link-errors, rate = 0.02, target = leaf/1",
          "type = link-degrade, to = 0.3, target = leaf/1",
          "type = switch-down, target = spine/1, for = 90us",
          "type = gpu-slow, to = 0.4, target = gpu/3",
          "type = pause-storm, target = gpu/5, for = 40us",
          "type = gpu-down, target = gpu/9");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cluster { preset = fat-tree, gpus = 16 }, recovery.policy = shrink",
        "cluster { preset = fat-tree, gpus = 16 }, network.congestion-control = dcqcn",
        "cluster { preset = superpod-h100, gpus = 64, radix = 8 }, recovery.policy = spare",
        "cluster { preset = colossus, gpus = 32, radix = 8 }, network.routing = spray,"
            + " recovery.policy = shrink"
      })
  void whateverIsInjectedAndRepairedReplaysToTheSameResult(String cluster) throws Exception {
    Random random = new Random(cluster.hashCode());
    LiveRun live =
        LiveRun.queued(
            "1",
            Instant.EPOCH,
            Runs.read(
                cluster
                    + "\n"
                    + RECOVERY
                    + "workload { type = collective, op = all-reduce, size = 1MiB, repeat = forever"
                    + " }, engine.pace = 2000",
                List.of()),
            source -> {});
    live.injections().inject(FAULTS.get(3));
    CompletableFuture<FinishedRun> running = Runs.watch(live, 2);
    Needs.soon().until(() -> live.status().timeUs() > 0);
    for (String fault : FAULTS) {
      Thread.sleep(random.nextInt(120));
      live.injections().inject(fault);
      if (random.nextBoolean()) {
        live.pause();
        live.view().faults().stream()
            .filter(FaultView::active)
            .findFirst()
            .ifPresent(lasting -> live.injections().repair(lasting.number()));
        live.resume();
      }
    }
    double lastUs = live.status().timeUs();
    live.setPace(0);
    Needs.soon().until(() -> running.isDone() || live.status().timeUs() > lastUs + 3000);
    if (!running.isDone()) {
      live.cancel();
    }

    Result watched = running.join().result();
    assertThat(watched.faults()).hasSize(FAULTS.size() + 1);
    assertThat(watched.bytes().dropped()).isPositive();
    assertThat(Runs.run(live.scenario().source().text(), "engine.pace=0"))
        .usingRecursiveComparison()
        .ignoringFields("engine")
        .isEqualTo(watched);
  }

  @Test
  void aFaultFromATrafficFileKeepsItsPlaceBeforeInjectedOnes() {
    Scenario scenario =
        Runs.readFlows(
            "Nodes 16\n"
                + "Connections 1\n"
                + "Failures 1\n"
                + "0->15 start 0 size 100000\n"
                + "failure switch_type AGG switch_id 0 link_id 0\n",
            "cluster.gpus=16");
    Scenario amended =
        ScenarioEdits.repair(ScenarioEdits.inject(scenario, FAULTS.get(0), 1000), 1, 5000);
    assertThat(amended.faults()).extracting(Fault::endPs).containsExactly(Time.NEVER_PS, 6000L);
    assertThatThrownBy(() -> ScenarioEdits.repair(amended, 0, 9000))
        .hasMessageContaining("was there before the run began");
  }

  @ParameterizedTest
  @ValueSource(strings = {"permutation", "all-reduce", "pause-storm"})
  void watchingChangesNothingAndTheSamplesAddUp(String example) {
    Scenario scenario =
        ScenarioReader.read(
            Runs.ROOT.resolve("examples/" + example + ".conf"),
            example.equals("permutation") ? List.of("cluster.gpus=128") : List.of());
    LiveRun live = LiveRun.queued("1", Instant.EPOCH, scenario, source -> {});
    Result watched = Runs.watch(live, 2).join().result();
    assertThat(watched)
        .usingRecursiveComparison()
        .ignoringFields("engine")
        .isEqualTo(Runs.finish(scenario, 1).result());

    List<TierLoad> tiers = live.telemetry().reading().orElseThrow().totals().tiers();
    assertThat(tiers.stream().mapToLong(tier -> tier.pauses).sum())
        .isCloseTo(watched.network().pfcPauses(), within(8L));
    assertThat(
            tiers.stream()
                .filter(tier -> !tier.name.contains("nvswitch"))
                .mapToLong(tier -> tier.peakQueueBytes)
                .max())
        .hasValue(watched.network().maxQueueBytes());
    double deliveredBytes = 0;
    double lastUs = 0;
    for (ChartPoint frame : live.view().update(0).frames()) {
      deliveredBytes += frame.throughputGbs() * 1e3 * (frame.timeUs() - lastUs);
      lastUs = frame.timeUs();
    }
    assertThat(deliveredBytes)
        .isCloseTo((double) watched.bytes().delivered(), withinPercentage(0.001));
  }

  @Test
  void theMapShowsALoneFlowAtLineRateAndADeadSwitchAsDown() {
    LiveRun live =
        LiveRun.queued(
            "1",
            Instant.EPOCH,
            Runs.readFlows(
                "0->1 start 0 size 10000000\n",
                "cluster.gpus=16",
                "faults=[{at=0, type=switch-down, target=core/2}]"),
            source -> {});
    Runs.watch(live, 1).join();
    FabricMap.LinkDetail link = live.view().map(Optional.empty()).link("leaf/0", 0);
    assertThat(link.name()).isEqualTo("gpu/0:leaf/0");
    assertThat(link.in().get("utilisation")).isBetween(0.95, 1.0);
    assertThat(link.out().get("utilisation")).isZero();
    List<FabricMap.Zone> zones =
        live.view().map(Optional.empty()).overview(PortFigure.UTILISATION).zones();
    assertThat(zones)
        .extracting(FabricMap.Zone::name)
        .containsExactly("", "pod/0", "pod/1", "pod/2", "pod/3");
    assertThat(zones.get(0).strips().get(0).states()).containsExactly(0, 0, 2, 0);
  }

  @Test
  void aStormShowsAsStoppedPorts() {
    LiveRun live =
        LiveRun.queued(
            "1",
            Instant.EPOCH,
            Runs.readFlows(
                "0->15 start 0 size 10000000\n",
                "cluster.gpus=16",
                "engine.pace=1000",
                "faults=[{at=10us, type=pause-storm, target=gpu/15}]"),
            source -> {});
    CompletableFuture<FinishedRun> running = Runs.watch(live, 1);
    Exporter exporter = new Exporter(List.of(new RunSeries(() -> List.of(live))));
    Needs.soon()
        .untilAsserted(
            () ->
                assertThat(exporter.scrape())
                    .contains("weft_stopped_ports{run=\"1\",tier=\"spine-core\"} 2.0"));
    live.cancel();
    assertThat(running.join().result().status()).isEqualTo(Result.CANCELLED);
  }
}
