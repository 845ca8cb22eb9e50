package weft.congestion;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static weft.device.TestCluster.PACKET_BYTES;
import static weft.device.TestCluster.US;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.device.TestCluster;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.FaultImpacts;
import weft.event.MessageLogs;
import weft.event.RandomStream;
import weft.event.ShardContext;
import weft.event.TrafficCounters;
import weft.scenario.spec.EcnSpec;
import weft.units.Bandwidth;

class EcnMarkerTest {
  @ParameterizedTest
  @CsvSource({"100000, 0", "250000, 0.1", "400000, 0.2", "400001, 1"})
  void markingRisesWithTheQueueBetweenItsThresholds(long queuedBytes, double share) {
    TestCluster cluster = new TestCluster();
    ShardContext context =
        new ShardContext(
            cluster,
            new ChunkPool(),
            new TrafficCounters(),
            new FaultImpacts(),
            new MessageLogs(),
            8,
            US);
    int chunk = context.chunks().create();
    context.chunks().set(chunk, ChunkField.BYTES, 8000 * PACKET_BYTES);
    new EcnMarker(
            context,
            cluster.port("leaf/0", "gpu/0"),
            new EcnSpec.Marking(100_000, 400_000, 0.2),
            PACKET_BYTES,
            new RandomStream(1))
        .mark(chunk, queuedBytes);
    assertThat(context.counters().ecnMarks / 8000.0).isCloseTo(share, within(0.015));
    assertThat(context.chunks().get(chunk, ChunkField.MARKS))
        .isEqualTo(context.counters().ecnMarks);
  }

  @ParameterizedTest
  @CsvSource({
    "simai, 100Gbps, 400000, 0.2",
    "simai, 200Gbps, 300000, 0.8",
    "simai, 400Gbps, 800000, 0.2",
    "ns3-dcqcn, 100Gbps, 400000, 0.2",
    "ns3-dcqcn, 400Gbps, 1600000, 0.2"
  })
  void theThresholdsFollowThePortsOwnSpeed(
      String profile, String speed, long fromBytes, double probability) {
    EcnSpec ecn =
        TestCluster.scenario("network.profile = " + profile).network().ecn().orElseThrow();
    assertThat(ecn.at(Bandwidth.parse(speed)))
        .isEqualTo(new EcnSpec.Marking(fromBytes, 4 * fromBytes, probability));
  }
}
