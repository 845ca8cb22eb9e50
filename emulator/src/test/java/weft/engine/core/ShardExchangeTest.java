package weft.engine.core;

import static org.assertj.core.api.Assertions.assertThat;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import weft.engine.plan.RunPlan;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.TrafficCounters;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.ScenarioSource;
import weft.units.Time;

/** Steps shards by hand, with a plain call in place of each actor. */
class ShardExchangeTest {
  private static final RunPlan CONGESTED =
      RunPlan.of(
          ScenarioReader.read(
              new ScenarioSource(
                  "test",
                  """
                  cluster { preset = fat-tree, gpus = 16 }
                  workload { type = flows, pattern = all-to-all, size = 100kB }
                  recovery { detection = 5us, convergence = 5us, timeout = 20us }
                  faults = [{ at = 10us, type = link-down, target = "leaf/0:spine/0" }]
                  """,
                  List.of()),
              List.of()));

  @Property(tries = 12, seed = "1")
  void theResultDependsNeitherOnTheShardsNorOnTheOrderOfTheirBatches(
      @ForAll @IntRange(min = 2, max = 7) int shards, @ForAll long seed) {
    TrafficCounters alone = run(1, new Random(0));

    assertThat(alone.deliveredBytes).isEqualTo(16 * 15 * 100_000L);
    assertThat(alone.droppedBytes).isPositive();
    assertThat(run(shards, new Random(seed))).usingRecursiveComparison().isEqualTo(alone);
  }

  @Test
  void aChunkCrossesWithItsEventAndIsFreedAtHome() {
    ChunkPool here = new ChunkPool();
    ChunkPool there = new ChunkPool();
    Outbox outbox = new Outbox(here, 2);
    int chunk = here.create();
    here.set(chunk, ChunkField.TAG, 77);
    outbox.add(1, 900, 5, 3, Event.of(Event.CHUNK, 2, chunk));
    outbox.add(1, 800, 6, 4, Event.of(Event.PAUSE, 1, 0));
    List<List<Long>> arrived = new ArrayList<>();

    Map<Integer, LongArrayList> sent = new HashMap<>();
    outbox.send(sent::put);
    new Outbox(there, 2)
        .unpack(
            sent.get(1),
            (atPs, device, sender, event) ->
                arrived.add(
                    List.of(
                        atPs,
                        (long) device,
                        (long) sender,
                        Event.carriesChunk(event)
                            ? there.get(Event.chunk(event), ChunkField.TAG)
                            : event)));

    assertThat(arrived)
        .containsExactly(
            List.of(900L, 5L, 3L, 77L), List.of(800L, 6L, 4L, Event.of(Event.PAUSE, 1, 0)));
    assertThat(outbox.earliestPs()).isEqualTo(800);
    assertThat(sent).containsOnlyKeys(1);
    assertThat(here.create()).isEqualTo(chunk);
  }

  private static TrafficCounters run(int count, Random random) {
    Partition partition = new Partition(CONGESTED, count);
    List<Shard> shards =
        IntStream.range(0, count)
            .mapToObj(index -> new Shard(CONGESTED, partition, index, false, new DirectHost()))
            .toList();
    shards.forEach(Shard::start);
    List<Shard> senders = new ArrayList<>(shards);
    for (ShardStatus all = status(shards);
        all.unfinishedRanks() + all.inFlightBytes() > 0;
        all = status(shards)) {
      assertThat(all.nextRoundPs()).isLessThan(Time.SECOND_PS);
      Collections.shuffle(senders, random);
      senders.forEach(sender -> sender.send((to, batch) -> shards.get(to).accept(batch)));
      for (Shard shard : shards) {
        shard.runRound(all.nextRoundPs());
      }
    }
    TrafficCounters sum = new TrafficCounters();
    shards.forEach(shard -> sum.add(shard.counters()));
    return sum;
  }

  private static ShardStatus status(List<Shard> shards) {
    return shards.stream().map(Shard::status).reduce(ShardStatus::and).orElseThrow();
  }
}
