package weft.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static weft.device.TestCluster.PACKET_BYTES;
import static weft.device.TestCluster.PACKET_PS;
import static weft.device.TestCluster.US;

import org.junit.jupiter.api.Test;
import weft.device.TestCluster;
import weft.fault.HealthTimeline;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Topology;

/** GPU 0, under leaf 0, sends to GPU 2, under leaf 1, by two spines while a link dies. */
class ReroutingTest {
  private static final long DEATH_PS = 20 * US;

  @Test
  void aSwitchAvoidsItsOwnDeadLinkOnceItHasDetectedIt() {
    assertThat(blackHolePs("leaf/0:spine/0", "ecmp")).isCloseTo(10 * US, within(2 * US));
  }

  @Test
  void aDeadLinkFurtherOnSwallowsTrafficUntilRoutingConverges() {
    assertThat(blackHolePs("leaf/1:spine/0", "ecmp")).isCloseTo(60 * US, within(3 * US));
  }

  @Test
  void withoutLocalRepairASwitchWaitsForConvergenceToo() {
    assertThat(blackHolePs("leaf/0:spine/0", "off")).isCloseTo(60 * US, within(2 * US));
  }

  @Test
  void aSpineThatBouncesTrafficLosesItOnlyUntilDetection() {
    assertThat(blackHolePs("leaf/1:spine/0", "bounce")).isCloseTo(10 * US, within(2 * US));
  }

  @Test
  void theControlPlaneLearnsOfAFailureAndOfItsRepairOneDelayLater() {
    Scenario scenario =
        TestCluster.scenario(
            "cluster { gpus = 8, tiers = 2, radix = 4 }",
            "faults = [{ at = 20us, type = link-down, target = \"leaf/1:spine/0\", for = 100us }]");
    Topology topology = scenario.cluster().topology();
    ControlPlane plane =
        new ControlPlane(topology, new HealthTimeline(topology, scenario.faults()), 50 * US);
    int spine = topology.first(DeviceKind.SPINE);

    assertThat(plane.viewAt(70 * US - 1)).isNull();
    assertThat(plane.viewAt(70 * US).reaches(spine, 2)).isFalse();
    assertThat(plane.viewAt(70 * US).reaches(spine, 4)).isTrue();
    assertThat(plane.viewAt(170 * US).reaches(spine, 2)).isTrue();
  }

  /** How long the sprayed flow went on losing every other packet. */
  private static long blackHolePs(String link, String localRepair) {
    TestCluster cluster =
        new TestCluster(
            "cluster { gpus = 8, tiers = 2, radix = 4 }",
            "network.routing = spray",
            "recovery { detection = 10us, convergence = 50us, timeout = 200us }",
            "recovery.local-repair = " + localRepair,
            "faults = [{ at = " + DEATH_PS + "ps, type = link-down, target = \"" + link + "\" }]");
    cluster.send(0, 2, 2000 * PACKET_BYTES);
    cluster.run();

    assertThat(cluster.deliveredAll()).isTrue();
    return 2 * cluster.impacts().impacts().get(0).lostBytes() / PACKET_BYTES * PACKET_PS;
  }
}
