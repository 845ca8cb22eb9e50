package weft.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static weft.device.TestCluster.PACKET_BYTES;
import static weft.device.TestCluster.US;

import org.junit.jupiter.api.Test;

class LongLinksTest {
  @Test
  void aLinkBetweenSitesAddsFiveMicrosecondsForEachKilometreAndKeepsItsRate() {
    assertThat(betweenSitesPs(110) - betweenSitesPs(10)).isCloseTo(500 * US, withinPercentage(3));
  }

  private static long betweenSitesPs(int distanceKm) {
    TestCluster cluster =
        new TestCluster(
            "cluster { preset = multi-dc, gpus = 32, sites { count = 2, links = 2 } }",
            "cluster.sites.distance-km = " + distanceKm);
    cluster.send(0, 31, 5000 * PACKET_BYTES);
    return cluster.run();
  }
}
