package weft.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.EventScheduler;
import weft.event.FaultImpacts;
import weft.event.MessageLogs;
import weft.event.ShardContext;
import weft.event.TrafficCounters;
import weft.fault.HealthTimeline;
import weft.scenario.spec.Scenario;
import weft.topology.Slice;
import weft.topology.Topology;
import weft.transport.ChunkSizes;

/** Drives the first OCS of a pod of two cubes, whose ports 0 and 1 are the first cube's. */
class OpticalSwitchTest implements EventScheduler {
  private static final int OCS = 128;
  private static final long MIRROR_PS = 10_000_000_000L;

  private final ChunkPool chunks = new ChunkPool();
  private final List<Long> sent = new ArrayList<>();
  private int lastTarget;
  private long nowPs;

  @Override
  public long nowPs() {
    return nowPs;
  }

  @Override
  public void schedule(long atPs, int device, long event) {
    sent.add(event);
    lastTarget = device;
  }

  @Test
  void lightFollowsItsCircuitAndIsLostWhileTheMirrorsMove() {
    Scenario scenario =
        TestCluster.scenario("cluster { preset = tpu-v4, gpus = 128, shape = [4, 4, 4] }");
    Topology pod = scenario.cluster().topology();
    ShardContext context =
        new ShardContext(
            this, chunks, new TrafficCounters(), new FaultImpacts(), new MessageLogs(), OCS, 1000);
    DeviceFactory deviceFactory =
        new DeviceFactory(
            scenario,
            new LinkModels(scenario.cluster(), scenario.network(), new ChunkSizes(4096, 4096)),
            new HealthTimeline(pod, List.of()),
            context,
            false);
    Device ocs = deviceFactory.device(OCS, gpu -> Optional.empty());
    assertThat(shine(ocs, 0)).isEqualTo(Event.CHUNK);
    assertThat(lastTarget).isEqualTo(pod.plugged(OCS, 1).peer());
    assertThat(shine(ocs, 2)).isEqualTo(Event.LOST);

    deviceFactory.setSlice(Slice.of(List.of(8, 4, 4), false, 128));
    ocs.onEvent(Event.of(Event.REWIRE, 0, 0));
    nowPs = MIRROR_PS - 1;
    assertThat(shine(ocs, 0)).isEqualTo(Event.LOST);
    nowPs = MIRROR_PS;
    assertThat(shine(ocs, 0)).isEqualTo(Event.CHUNK);
    assertThat(lastTarget).isEqualTo(pod.plugged(OCS, 3).peer());
  }

  private int shine(Device ocs, int port) {
    ocs.onEvent(Event.of(Event.CHUNK, port, chunks.create()));
    return Event.kind(sent.get(sent.size() - 1));
  }
}
