package weft.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.input.BadInputException;

class WiringTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "tpu-v4 | gpus = 100",
        "tpu-v4 | gpus = 13",
        "tpu-v4 | gpus = 320, shape = 4x8x8, twisted = true",
        "tpu-v4 | shape = 8x4x4, twisted = true",
        "scaleup-d | gpus = 37",
        "scaleup-d | topology = mesh, shape = 3x5x2",
        "scaleup-d | shape = 3x6, twisted = true",
        "scaleup-d | shape = 2x2x4, twisted = true",
        "scaleup-d | topology = dragonfly, gpus = 61",
        "scaleup-a | gpus = 21",
        "scaleup-c | gpus = 16",
        "dgx1-v100 | gpus = 21",
        "dgx2-v100 | gpus = 27",
        "gh200-nvl256 | gpus = 300",
        "meta-roce | gpus = 100, pod-gpus = 32",
        "multi-dc | gpus = 100, sites.count = 3, radix = 16, planes = 2",
        "multi-dc | gpus = 96, topology = rail-only, radix = 4",
        "colossus | gpus = 700, front-end.radix = 64"
      })
  void everyLinkHasTwoEndsAndHopsAreThoseOfAShortestPath(String preset, String keys) {
    Topology topology = Built.cluster(preset, keys).withFrontEnd().topology();
    for (int device = 0; device < topology.devices(); device++) {
      assertThat(topology.homeNode(device)).isBetween(0, topology.nodes() - 1);
      for (int port = 0; port < topology.ports(device); port++) {
        Link link = topology.link(device, port);
        if (link != null) {
          assertThat(topology.link(link.peer(), link.peerPort()))
              .isEqualTo(new Link(device, port, link.medium(), link.width()));
        }
      }
    }
    int ranks = topology.slice().map(slice -> slice.chips().size()).orElse(topology.gpus());
    int[] near = Built.distances(topology, 5, link -> link.medium().isScaleUp());
    int[] far =
        Built.distances(
            topology,
            5,
            link -> link.medium() == Medium.FABRIC || link.medium() == Medium.LONG_HAUL);
    assertThat(IntStream.range(0, ranks).filter(gpu -> topology.entryFor(5, gpu) == gpu))
        .allMatch(gpu -> topology.hops(5, gpu) == (near[gpu] >= 0 ? near[gpu] : far[gpu]));
  }

  @Property(tries = 40, seed = "1")
  void everyWayThroughATorusIsAShortestOne(
      @ForAll @IntRange(min = 2, max = 5) int side,
      @ForAll @IntRange(max = 5) int form,
      @ForAll boolean twisted) {
    List<Integer> shape =
        IntStream.range(0, 3).mapToObj(d -> (form + 1 >> d & 1) == 1 ? 2 * side : side).toList();
    Lattice lattice =
        Lattice.inRows(shape, true, twisted, shape.get(0) * shape.get(1) * shape.get(2));
    short[] left = lattice.graph().distancesTo(1);
    for (int rank = 2; rank < lattice.ranks(); rank++) {
      assertThat(lattice.distance(rank, 1)).isEqualTo(left[rank]);
      for (int port = 0; port < Lattice.PORTS; port++) {
        if (Lattice.waysBy(lattice.waysBetween(rank, 1), port) > 0) {
          assertThat(left[lattice.graph().link(rank, port).peer()] + 1).isEqualTo(left[rank]);
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "tpu-v4 | shape = [4, 4, 6] | multiples of 4",
        "tpu-v4 | shape = [4, 4, 4], twisted = true | k by k by 2k",
        "tpu-v4 | shape = [4, 4, 8], gpus = 64 | it holds 128",
        "tpu-v4 | shape = [1024, 1024, 1024] | at most 4,096",
        "tpu-v4 | shape = [] | the list is empty",
        "tpu-v4 | gpus = 8192, max-gpus = 8192 | 256 ports on each OCS",
        "multi-dc | sites.preset = tpu-v4 | has none",
        "scaleup-d | topology = dragonfly, global-links = 1 | cannot reach 15",
        "scaleup-c | gpus-per-node = 8 | only one node",
        "dgx1-v100 | nvlink.pairs = [0-1, 1-9] | does not join two",
        "dgx1-v100 | nvlink.pairs = [0-1, 1-0] | listed twice",
        "dgx1-v100 | nvlink.pairs = [0-1] | no links lead from GPU 0 to GPU 2",
        "dgx1-v100 | gpus = 2, gpus-per-node = 3, nvlink.pairs = [0-2, 1-2] | use whole nodes",
        "dgx2-v100 | nvlink.board-gpus = 5 | boards of 5",
        "superpod-h100 | gpus = 12, topology = rail-only | multiple of 8",
        "meta-roce | pod-gpus = 100 | whole sets",
        "fat-tree | thermal.normal-c = 99 | at most throttle-c"
      })
  void whatCannotBeBuiltIsRefusedWithItsCause(String preset, String keys, String cause) {
    assertThatThrownBy(() -> Built.cluster(preset, keys))
        .isInstanceOf(BadInputException.class)
        .hasMessageStartingWith("test:2")
        .hasMessageContaining(cause);
  }
}
