package weft.congestion;

import static weft.device.TestCluster.PACKET_BYTES;
import static weft.device.TestCluster.US;

import weft.device.TestCluster;
import weft.event.ChunkPool;
import weft.event.EventScheduler;
import weft.event.FaultImpacts;
import weft.event.ShardContext;
import weft.event.TrafficCounters;
import weft.scenario.spec.Scenario;

/** Congestion control for one switch of 400 Gb/s links, whose round trip is 4 us. */
final class Schemes {
  static final String ONE_SWITCH = "cluster { gpus = 8, tiers = 1 }";
  static final double PIPE_BYTES = 200_000;

  private Schemes() {}

  static CongestionScheme of(String name, String settings) {
    Scenario scenario =
        TestCluster.scenario(ONE_SWITCH, "network.congestion-control = " + name, settings);
    return CongestionScheme.of(scenario.cluster(), scenario.network()).orElseThrow();
  }

  static ShardContext context(EventScheduler clock) {
    return new ShardContext(
        clock, new ChunkPool(), new TrafficCounters(), new FaultImpacts(), 8, US);
  }

  /** Runs seven long flows into one GPU, with PFC out of the way. */
  static TestCluster incast(String name) {
    TestCluster cluster =
        new TestCluster(
            ONE_SWITCH,
            "network { buffer = 8MiB, pfc.xoff = 4MiB }",
            "network.congestion-control = " + name);
    cluster.incast(7, 4000 * PACKET_BYTES);
    cluster.run();
    return cluster;
  }
}
