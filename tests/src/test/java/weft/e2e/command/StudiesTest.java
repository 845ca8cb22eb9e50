package weft.e2e.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.workload.flow.FlowReport;

/** Each example shows what its comment says. */
class StudiesTest {
  private static final String NO_FAULTS = "faults=[]";

  @Test
  void afterASpineFailureTheTimeoutSetsTheSlowdown() {
    String shorter = "workload.repeat=4";
    assertThat(
            Runs.example("spine-failure", shorter).timeUs()
                - Runs.example("spine-failure", shorter, NO_FAULTS).timeUs())
        .isBetween(4e3, 12e3);
    assertThat(Runs.example("spine-failure", shorter, "recovery.timeout=4.3s").timeUs())
        .isGreaterThan(4.3e6);
  }

  @Test
  void aFlappingLinkCostsMoreThanADeadOne() {
    assertThat(Runs.example("flapping-link").timeUs())
        .isGreaterThan(
            Runs.example(
                    "flapping-link", "faults=[{at=2ms, type=link-down, target=\"gpu/0:leaf/0\"}]")
                .timeUs());
  }

  @Test
  void oneSlowGpuSlowsAll() {
    assertThat(Runs.example("straggler").timeUs() / Runs.example("straggler", NO_FAULTS).timeUs())
        .isBetween(1.8, 2.1);
  }

  @Test
  void spreadingFlowsBeatsEcmpAndASharedSaltPolarises() {
    double ecmpUs = slowestFlowUs("seed=1");
    for (String remedy :
        List.of("network.routing=adaptive", "network.routing=spray", "network.queue-pairs=8")) {
      assertThat(ecmpUs / slowestFlowUs(remedy)).as(remedy).isGreaterThan(1.5);
    }
    assertThat(slowestFlowUs("network.hash-salt=shared")).isGreaterThan(1.5 * ecmpUs);
  }

  @ParameterizedTest
  @ValueSource(strings = {"dcqcn", "hpcc", "swift"})
  void congestionControlQuietsPfcAndSharesALinkFairly(String scheme) {
    for (String tiers : List.of("cluster.tiers=1", "cluster.tiers=3")) {
      Result pfcAlone =
          Runs.example(
              "roce-vs-infiniband",
              tiers,
              "network.congestion-control=none",
              "network.chunk=256KiB");
      Result result =
          Runs.example("roce-vs-infiniband", tiers, "network.congestion-control=" + scheme);
      assertThat(10 * result.network().pfcPauses()).isLessThan(pfcAlone.network().pfcPauses());
      assertThat(result.workload().as(FlowReport.class).fairness()).isGreaterThanOrEqualTo(0.95);
      assertThat(result.timeUs()).isLessThan(1.5 * pfcAlone.timeUs());
      assertThat(result.network().ecnMarks() > 0).isEqualTo(scheme.equals("dcqcn"));
    }
  }

  @Test
  void lossyEthernetDropsWhereASharedBufferRunsOut() {
    String[] lossy = {
      "network.flow-control=none",
      "network.congestion-control=none",
      "workload.size=1MB",
      "network.shared-buffer-alpha=0.125"
    };
    Result small = Runs.example("roce-vs-infiniband", lossy);
    // One queue settles at alpha / (1 + alpha) of the buffer.
    assertThat((double) small.network().maxQueueBytes()).isCloseTo(32e6 / 9, withinPercentage(3));
    assertThat(small.bytes().dropped()).isPositive();
    assertThat(small.status()).isEqualTo("completed");
    lossy[3] = "network.shared-buffer-alpha=2";
    assertThat(Runs.example("roce-vs-infiniband", lossy).bytes().dropped()).isZero();
  }

  @Test
  void aHigherTrafficClassPassesAnIncast() {
    String flows = "63->0 start 100000000 size 2000000 prio 0\n" + Runs.incast(64, 127, 1_000_000);
    List<Long> endsPs =
        Stream.of(1, 2)
            .map(
                classes ->
                    Runs.flows(Runs.finish(Runs.readFlows(flows, "network.classes=" + classes), 1))
                        .get(0)
                        .endPs())
            .toList();
    assertThat(endsPs.get(0)).isGreaterThan(400_000_000);
    assertThat(endsPs.get(1)).isLessThan(155_000_000);
  }

  @Test
  void aPauseStormStopsEveryoneUnlessTheWatchdogActs() {
    assertThat(Runs.example("pause-storm").workload().as(FlowReport.class).fctUs().p50())
        .isGreaterThan(20_000);
    assertThat(
            Runs.example("pause-storm", "network.pfc.watchdog=200us")
                .workload()
                .as(FlowReport.class)
                .fctUs()
                .p50())
        .isLessThan(2_000);
    assertThat(
            Runs.example("pause-storm", "faults=[{at = 0, type = pause-storm, target = gpu/5}]")
                .reason())
        .startsWith("gpu/5 has sent a pause storm");
  }

  @Test
  void bouncedRoutesDeadlockUnlessTheWatchdogActs() {
    Result result = Runs.example("pfc-deadlock");
    assertThat(result.status()).isEqualTo("deadlock");
    assertThat(result.deadlockCycle())
        .hasSize(5)
        .contains("spine/0", "spine/1")
        .endsWith(result.deadlockCycle().get(0));
    assertThat(result.reason()).contains(String.join(" -> ", result.deadlockCycle()));
    assertThat(Runs.example("pfc-deadlock", "network.pfc.watchdog=100ms").status())
        .isEqualTo("completed");
    assertThat(Runs.example("pfc-deadlock", "recovery.local-repair=ecmp").status())
        .isEqualTo("completed");
  }

  private static double slowestFlowUs(String override) {
    return Runs.example("ecmp-collisions", override).workload().as(FlowReport.class).fctUs().max();
  }
}
