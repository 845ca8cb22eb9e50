package weft.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static weft.device.TestCluster.PACKET_BYTES;
import static weft.device.TestCluster.PACKET_PS;
import static weft.device.TestCluster.US;

import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import weft.device.TestCluster;

class LoadBalancerTest {
  private static final IntPredicate ANY = port -> true;

  @Test
  void ecmpKeepsAFlowOnOnePortAndSpreadsManyFlowsEvenly() {
    Ecmp ecmp = new Ecmp(1);
    int[] flowsOn = new int[12];
    for (int flow = 0; flow < 8000; flow++) {
      int port = ecmp.pick(4, 8, flow, ANY);
      assertThat(ecmp.pick(4, 8, flow, ANY)).isEqualTo(port).isBetween(4, 11);
      flowsOn[port]++;
    }

    assertThat(IntStream.of(flowsOn).skip(4))
        .allSatisfy(flows -> assertThat(flows).isBetween(880, 1120));
  }

  @Test
  void ecmpMovesOnlyTheFlowsOfADeadPort() {
    Ecmp ecmp = new Ecmp(1);
    for (int flow = 0; flow < 1000; flow++) {
      int before = ecmp.pick(0, 8, flow, ANY);
      int after = ecmp.pick(0, 8, flow, port -> port != 3);

      assertThat(after == before).isEqualTo(before != 3);
    }
    assertThat(ecmp.pick(0, 8, 0, port -> false)).isEqualTo(LoadBalancer.NONE);
  }

  @Test
  void sprayingUsesEveryLivePortOnceInEachLap() {
    PacketSpraying spraying = new PacketSpraying(8, 1);

    assertThat(IntStream.range(0, 8).map(packet -> spraying.pick(0, 8, 0, ANY)))
        .containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5, 6, 7);
    assertThat(IntStream.range(0, 7).map(packet -> spraying.pick(0, 8, 0, port -> port != 3)))
        .containsExactlyInAnyOrder(0, 1, 2, 4, 5, 6, 7);
  }

  @Test
  void hashCollisionsSlowAPermutationThatAdaptiveRoutingAndSprayingRunAtLineRate() {
    long lineRatePs = 1000 * PACKET_PS + 4 * US;

    assertThat(permutationPs("ecmp")).isGreaterThan(lineRatePs * 18 / 10);
    assertThat(permutationPs("adaptive")).isCloseTo(lineRatePs, withinPercentage(2));
    assertThat(permutationPs("spray")).isCloseTo(lineRatePs, withinPercentage(2));
  }

  @Test
  void adaptiveRoutingSendsLessOverASlowUplink() {
    TestCluster cluster =
        new TestCluster(
            "cluster { gpus = 8, tiers = 2, radix = 4 }",
            "network.routing = adaptive",
            "faults = [{ at = 0, type = link-degrade, target = \"leaf/0:spine/0\", to = 0.25 }]");
    cluster.send(0, 2, 1000 * PACKET_BYTES);
    cluster.send(1, 3, 1000 * PACKET_BYTES);
    cluster.run();

    assertThat(cluster.port("leaf/0", "spine/1").sentWireBytes())
        .isCloseTo(4 * cluster.port("leaf/0", "spine/0").sentWireBytes(), withinPercentage(10));
  }

  @Test
  void aSharedHashSaltPolarisesTheSecondTier() {
    assertThat(usedSpineUplinks("per-switch")).isEqualTo(4);
    assertThat(usedSpineUplinks("shared")).isEqualTo(2);
  }

  private static long permutationPs(String routing) {
    TestCluster cluster =
        new TestCluster(
            "cluster { gpus = 32, tiers = 2, radix = 8 }", "network.routing = " + routing);
    IntStream.range(0, 32).forEach(src -> cluster.send(src, (src + 4) % 32, 1000 * PACKET_BYTES));
    return cluster.run();
  }

  private static long usedSpineUplinks(String salt) {
    TestCluster cluster = new TestCluster("cluster.gpus = 16", "network.hash-salt = " + salt);
    IntStream.range(0, 48).forEach(flow -> cluster.send(flow % 4, 4 + flow / 4, PACKET_BYTES));
    cluster.run();
    return Stream.of("spine/0", "spine/1")
        .flatMap(spine -> cluster.ports(spine, "core").stream())
        .filter(port -> port.sentWireBytes() > 0)
        .count();
  }
}
