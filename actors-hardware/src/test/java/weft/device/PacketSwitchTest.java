package weft.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Test;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.EventScheduler;
import weft.event.FaultImpacts;
import weft.event.MessageLogs;
import weft.event.ShardContext;
import weft.event.TrafficCounters;
import weft.fault.HealthTimeline;
import weft.scenario.spec.Scenario;
import weft.transport.ChunkSizes;

/**
 * Drives one switch directly: four GPUs on 400 Gb/s links of 1 us, where a packet takes 83.2 ns.
 */
class PacketSwitchTest {
  private static final int SWITCH = 4;
  private static final long LINK_PS = 1_000_000;
  private static final long PACKET_PS = 83_200;

  private final ChunkPool chunks = new ChunkPool();
  private final TrafficCounters counters = new TrafficCounters();
  private final PriorityQueue<Sent> own = new PriorityQueue<>(Comparator.comparingLong(Sent::atPs));
  private final List<Sent> sent = new ArrayList<>();
  private long nowPs;
  private Device device;

  private record Sent(long atPs, int device, long event) {}

  @Test
  void aChunkCutsThroughAnIdlePort() {
    build("pfc");
    arrive(0, 1);
    Sent only = sent.get(0);
    assertThat(sent).hasSize(1);
    assertThat(only.atPs()).isEqualTo(LINK_PS);
    assertThat(chunks.get(Event.chunk(only.event()), ChunkField.TAIL_PS))
        .isEqualTo(LINK_PS + PACKET_PS);
  }

  @Test
  void pfcPausesAnInputAboveXoffAndResumesItBelowXon() {
    build("pfc");
    arrive(0, 15);
    assertThat(sentOf(Event.PAUSE)).isEmpty();
    arrive(0, 1);
    assertThat(sentOf(Event.PAUSE))
        .extracting(Sent::device, Sent::atPs)
        .containsExactly(Tuple.tuple(0, LINK_PS));
    drain();
    assertThat(sentOf(Event.RESUME))
        .extracting(Sent::atPs)
        .containsExactly(LINK_PS + 4 * PACKET_PS);
    assertThat(sentOf(Event.CHUNK)).hasSize(16);
  }

  @Test
  void aPausedPortHoldsItsQueueUntilResumed() {
    build("pfc");
    device.onEvent(Event.of(Event.PAUSE, 3, 0));
    arrive(0, 2);
    drain();
    assertThat(sent).isEmpty();
    device.onEvent(Event.of(Event.RESUME, 3, 0));
    drain();
    assertThat(sentOf(Event.CHUNK)).hasSize(2);
  }

  @Test
  void aSenderThatIgnoresThePauseOverflowsTheHeadroom() {
    build("pfc");
    arrive(0, 100);
    drain();
    assertThat(counters.droppedBytes)
        .isPositive()
        .isEqualTo(4096L * (100 - sentOf(Event.CHUNK).size()));
  }

  @Test
  void creditGoesBackOnlyForWhatHasLeft() {
    build("credits");
    arrive(0, 100);
    assertThat(sentOf(Event.CREDIT)).isEmpty();
    drain();
    assertThat(
            sentOf(Event.CREDIT).stream()
                .mapToLong(credit -> Event.laneBytes(credit.event()))
                .sum())
        .isEqualTo(100 * 4160);
  }

  private void build(String flowControl) {
    Scenario scenario =
        TestCluster.scenario(
            "cluster { gpus = 4, tiers = 1 }", "network.flow-control = " + flowControl);
    EventScheduler scheduler =
        new EventScheduler() {
          @Override
          public long nowPs() {
            return nowPs;
          }

          @Override
          public void schedule(long atPs, int target, long event) {
            (target == SWITCH ? own : sent).add(new Sent(atPs, target, event));
          }
        };
    ShardContext context =
        new ShardContext(
            scheduler, chunks, counters, new FaultImpacts(), new MessageLogs(), 4, LINK_PS);
    LinkModels links =
        new LinkModels(scenario.cluster(), scenario.network(), new ChunkSizes(4096, 4096));
    device =
        new DeviceFactory(
                scenario,
                links,
                new HealthTimeline(scenario.cluster().topology(), List.of()),
                context,
                false)
            .device(SWITCH, device -> Optional.empty());
  }

  /** Packets for GPU 3, all at once. */
  private void arrive(int port, int packets) {
    for (int i = 0; i < packets; i++) {
      int chunk = chunks.create();
      chunks.set(chunk, ChunkField.VIA, 3);
      chunks.set(chunk, ChunkField.BYTES, 4096);
      chunks.set(chunk, ChunkField.WIRE_BYTES, 4160);
      device.onEvent(Event.of(Event.CHUNK, port, chunk));
    }
  }

  private void drain() {
    while (!own.isEmpty()) {
      nowPs = own.peek().atPs();
      device.onEvent(own.remove().event());
    }
  }

  private List<Sent> sentOf(int kind) {
    return sent.stream().filter(one -> Event.kind(one.event()) == kind).toList();
  }
}
