package weft.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.topology.Built.cluster;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.inventory.Inventory;
import weft.scenario.spec.ClusterSpec;

class RailClosTest {
  @ParameterizedTest
  @CsvSource({
    "superpod-h100, 1024, 128, 512, 32, 16, 0, 2, 25600",
    "superpod-h100, 2048, 256, 1024, 64, 32, 0, 1, 51200",
    "superpod-h100, 4096, 512, 2048, 128, 128, 64, 1, 102400",
    "superpod-h100, 16384, 2048, 8192, 512, 512, 256, 1, 409600",
    "fat-tree, 128, 128, 0, 32, 32, 16, 1, 3200",
    "fat-tree, 1024, 1024, 0, 128, 128, 64, 1, 25600",
    "colossus, 100000, 12500, 50000, 1568, 1600, 1024, 1, 2500000"
  })
  void presetsHaveTheirPublishedCounts(
      String preset,
      int gpus,
      int nodes,
      int nvSwitches,
      int leaves,
      int spines,
      int cores,
      int parallel,
      double bisectionGbs) {
    ClusterSpec cluster = cluster(preset, "gpus = " + gpus);
    Topology topology = cluster.topology();
    assertThat(topology.nodes()).isEqualTo(nodes);
    assertThat(Stream.of(DeviceKind.values()).limit(5).map(topology::count))
        .containsExactly(gpus, nvSwitches, leaves, spines, cores);
    int leaf = topology.first(DeviceKind.LEAF);
    assertThat(topology.link(0, Topology.NIC_PORT).peer()).isEqualTo(leaf);
    assertThat(topology.links(leaf).filter(link -> link.peer() == topology.first(DeviceKind.SPINE)))
        .hasSize(parallel);
    assertThat(Inventory.of(cluster).bisectionGbs()).isEqualTo(bisectionGbs);
  }

  @Test
  void anH100NodeHasEighteenLinksFromEachGpu() {
    ClusterSpec cluster = cluster("superpod-h100", "gpus = 8");
    assertThat(
            cluster
                .topology()
                .links(3)
                .filter(link -> link.medium() == Medium.NVLINK)
                .map(Link::width))
        .containsExactly(4, 4, 5, 5);
    assertThat(Inventory.of(cluster).bisectionGbs()).isEqualTo(1800);
  }

  @Test
  void gpusOfOneRailShareALeaf() {
    Topology topology = cluster("superpod-h100", "gpus = 512").topology();
    assertThat(List.of(topology.hops(3, 251), topology.hops(3, 12), topology.hops(3, 259)))
        .containsExactly(2, 4, 4);
  }

  @Test
  void aMillionGpusTakeAFourthTier() {
    assertThat(cluster("colossus", "gpus = 1048576").topology().hops(0, 1048575)).isEqualTo(8);
  }

  @Test
  void oversubscriptionNarrowsTheBisection() {
    assertThat(
            Inventory.of(cluster("fat-tree", "gpus = 1024, oversubscription = \"4:1\""))
                .bisectionGbs())
        .isEqualTo(6400);
  }

  @Property(tries = 150, seed = "1")
  void everyLinkHasTwoEndsAndEveryRouteIsShortest(
      @ForAll @IntRange(min = 1, max = 300) int gpus,
      @ForAll @IntRange(min = 1, max = 4) int tiers,
      @ForAll @IntRange(min = 1, max = 5) int width,
      @ForAll @IntRange(min = 1, max = 3) int oversubscription,
      @ForAll @IntRange(max = 299) int target) {
    ClosShape shape =
        ClosShape.fit(gpus, width, width, Optional.of(tiers), Optional.empty(), oversubscription);
    Topology topology =
        new RailClos(
            shape,
            FabricLayout.single(gpus),
            DomainWirings.switched(width, width > 1 ? List.of(2, 3) : List.of()));
    int dst = target % gpus;
    int[] distance = Built.distances(topology, dst, link -> link.medium() == Medium.FABRIC);
    for (int device = 0; device < topology.devices(); device++) {
      for (int port = 0; port < topology.ports(device); port++) {
        Link link = topology.link(device, port);
        if (link != null) {
          assertThat(topology.link(link.peer(), link.peerPort()))
              .isEqualTo(new Link(device, port, link.medium(), link.width()));
        }
      }
      assertThat(topology.homeNode(device)).isBetween(0, topology.nodes() - 1);
      if (topology.kind(device).isFabricSwitch()) {
        assertThat(topology.ports(device)).isLessThanOrEqualTo(shape.radix());
        int ports = topology.nextHops(device).towards(dst);
        assertThat(NextHops.count(ports)).isPositive();
        for (int i = 0; i < NextHops.count(ports); i++) {
          assertThat(distance[topology.link(device, NextHops.first(ports) + i).peer()])
              .isEqualTo(distance[device] - 1);
        }
      } else if (device < gpus && topology.nodeOf(device) != topology.nodeOf(dst)) {
        assertThat(topology.hops(device, dst)).isEqualTo(distance[device]);
      }
    }
  }
}
