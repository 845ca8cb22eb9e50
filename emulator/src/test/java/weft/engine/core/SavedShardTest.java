package weft.engine.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import weft.engine.plan.RunPlan;
import weft.input.TextFile;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.ScenarioSource;
import weft.units.Time;

/** Saves the shards of each pinned scenario in mid-run, and goes on with copies of them. */
class SavedShardTest {
  private static final int SHARDS = 2;
  private static final int ROUNDS_BEFORE = 25;
  private static final int ROUNDS_AFTER = 200;

  private final ParallelLoop parallel = (count, each) -> IntStream.range(0, count).forEach(each);

  static List<Path> scenarios() throws IOException {
    try (Stream<Path> files = Files.list(Path.of("../tests/pinned"))) {
      // A replay has no shards of its own: it is a series of short runs.
      return files
          .filter(file -> file.toString().endsWith(".conf"))
          .filter(file -> !file.endsWith("replay.conf"))
          .sorted()
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("scenarios")
  void theCopiesDoWhatTheOriginalsDo(Path file) {
    RunPlan plan = wholePlan(file);
    Partition partition = new Partition(plan, SHARDS);
    LocalShards original =
        localShards(index -> new Shard(plan, partition, index, true, new DirectHost()));
    original.change(Shard::start);
    run(original, ROUNDS_BEFORE);

    List<byte[]> saved = original.save();
    RunPlan again = wholePlan(file);
    LocalShards copy =
        localShards(
            index ->
                Shard.restore(
                    saved.get(index), again, new Partition(again, SHARDS), new DirectHost()));
    run(original, ROUNDS_AFTER);
    run(copy, ROUNDS_AFTER);

    assertThat(original.counters().chunkHops).isPositive();
    assertThat(copy.counters()).usingRecursiveComparison().isEqualTo(original.counters());
    assertThat(copy.status()).isEqualTo(original.status());
  }

  @Test
  void aQueueOfAnyLengthIsSavedOnAnOrdinaryStack() {
    String flows = "0->1 start 0 size 8192\n".repeat(30_000);
    RunPlan plan =
        RunPlan.of(
            ScenarioReader.read(
                new ScenarioSource(
                    "test",
                    "cluster { preset = fat-tree, gpus = 16 }, network.chunk = 4KiB, workload {"
                        + " type = flows, file = t.cm }",
                    List.of(new TextFile("t.cm", flows))),
                List.of()));
    Partition partition = new Partition(plan, SHARDS);
    LocalShards original =
        localShards(index -> new Shard(plan, partition, index, true, new DirectHost()));
    original.change(Shard::start);
    run(original, ROUNDS_BEFORE);
    List<byte[]> saved = original.save();
    LocalShards copy =
        localShards(index -> Shard.restore(saved.get(index), plan, partition, new DirectHost()));
    run(original, ROUNDS_AFTER);
    run(copy, ROUNDS_AFTER);
    assertThat(copy.counters().digest).isEqualTo(original.counters().digest).isNotZero();
  }

  @Test
  void aForeignClassIsRefused() {
    assertThatThrownBy(() -> StateCodec.write(new ProcessBuilder(), List.of()))
        .isInstanceOf(StateCodec.UnsavableException.class);
  }

  private static RunPlan wholePlan(Path file) {
    return RunPlan.of(ScenarioReader.read(file, List.of("engine.shortcuts=off")));
  }

  private LocalShards localShards(IntFunction<Shard> maker) {
    LocalShards localShards = new LocalShards(parallel.make(SHARDS, maker), 0, SHARDS, parallel);
    localShards.change(Shard::spawnAll);
    return localShards;
  }

  private static void run(LocalShards localShards, int rounds) {
    for (int round = 0;
        round < rounds && localShards.status().nextRoundPs() != Time.NEVER_PS;
        round++) {
      localShards.runRound(localShards.status().nextRoundPs());
    }
  }
}
