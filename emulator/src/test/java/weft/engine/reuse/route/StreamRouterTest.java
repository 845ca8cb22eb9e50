package weft.engine.reuse.route;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import weft.engine.plan.RunPlan;
import weft.program.RankProgram;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.ScenarioSource;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.workload.core.GroupTraffic;

class StreamRouterTest {
  private static final double BYTES = 4096e3;

  /** Four leaves of four hosts each, under spines. */
  private static final String CLUSTER =
      "cluster { preset = fat-tree, gpus = 16, radix = 8 }, workload { type = flows, pattern ="
          + " incast, size = 1MB }\n";

  private record OneStream() implements GroupTraffic {
    @Override
    public void forEachStream(StreamSink sink) {
      sink.accept(0, 1, 0, BYTES, 1);
    }

    @Override
    public RankProgram program(boolean ofSwitch, Extent extent) {
      throw new UnsupportedOperationException("routing runs no program");
    }

    @Override
    public Optional<ChunkSizes> chunks() {
      return Optional.empty();
    }

    @Override
    public double chunkHops() {
      return 0;
    }
  }

  /** The ports that a stream uses, as "from:to", with their shares of what its NIC sends. */
  private static Map<String, Double> shares(String settings, int src, int dst) {
    RunPlan plan =
        RunPlan.of(
            ScenarioReader.read(
                new ScenarioSource("test", CLUSTER + settings, List.of()), List.of()));
    PortIndex index = new PortIndex(plan);
    StreamRouter router =
        new StreamRouter(new FabricState(plan.scenario(), index, plan.scenario().faults()), 1);
    router.add(
        new OneStream(),
        List.of(src, dst),
        (from, to) -> 0,
        bytes -> assertThat(bytes).isEqualTo(BYTES));
    Footprint footprint = router.routed().footprint(part -> true);
    double sent = footprint.bytesOn(index.id(src, Topology.NIC_PORT));
    assertThat(sent)
        .isEqualTo(
            BYTES
                + plan.scenario().network().header().count()
                    * Math.ceil(BYTES / plan.scenario().network().mtu().count()));
    Map<String, Double> shares = new TreeMap<>();
    IntStream.of(footprint.ports())
        .forEach(
            port ->
                shares.merge(
                    plan.topology().name(index.device(port))
                        + ":"
                        + plan.topology().name(index.peer(port)),
                    footprint.bytesOn(port) / sent,
                    Double::sum));
    return shares;
  }

  private static List<Double> uplinks(Map<String, Double> shares) {
    return shares.keySet().stream()
        .filter(link -> link.startsWith("leaf/0:spine"))
        .map(shares::get)
        .toList();
  }

  @Test
  void aStreamUnderOneLeafCrossesNoSpine() {
    assertThat(shares("", 0, 1)).isEqualTo(Map.of("gpu/0:leaf/0", 1.0, "leaf/0:gpu/1", 1.0));
  }

  @Test
  void ecmpPutsAStreamOnOnePath() {
    assertThat(shares("network.routing = ecmp", 0, 15).values())
        .containsExactly(1.0, 1.0, 1.0, 1.0);
  }

  @Test
  void adaptiveRoutingSpreadsItEvenlyAndGathersItAgain() {
    Map<String, Double> shares = shares("network.routing = adaptive", 0, 15);
    assertThat(uplinks(shares)).hasSizeGreaterThan(1).containsOnly(1.0 / uplinks(shares).size());
    assertThat(shares).containsEntry("leaf/3:gpu/15", 1.0);
  }

  @Test
  void aSpineThatHasLostTheWayDownGetsNothing() {
    Map<String, Double> shares =
        shares(
            "network.routing = adaptive, faults = [{ at = 0, type = link-down, target ="
                + " \"leaf/3:spine/0\" }]",
            0,
            15);
    assertThat(shares).doesNotContainKey("leaf/0:spine/0");
    assertThat(uplinks(shares).stream().mapToDouble(Double::doubleValue).sum())
        .isCloseTo(1, withinPercentage(1e-6));
  }
}
