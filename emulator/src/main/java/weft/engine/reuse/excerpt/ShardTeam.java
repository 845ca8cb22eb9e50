package weft.engine.reuse.excerpt;

import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import weft.engine.core.Shard;
import weft.engine.core.ShardStatus;

/** Runs the shards of one excerpt in step, each on a thread of this JVM. */
final class ShardTeam {
  private final List<Shard> shards;
  private final long watchdogPs;
  private final BooleanSupplier abandoned;
  private final LongConsumer work;
  private final Phaser barrier;

  /**
   * What the shards hand each other. Rounds use the two sets in turn, so one barrier a round is
   * enough.
   */
  private final ShardStatus[][] statuses;

  private final long[][][][] batches;

  /** {@code work} is told of chunk-hops as they are done. */
  ShardTeam(List<Shard> shards, long watchdogPs, BooleanSupplier abandoned, LongConsumer work) {
    this.shards = shards;
    this.watchdogPs = watchdogPs;
    this.abandoned = abandoned;
    this.work = work;
    barrier = new Phaser(shards.size());
    statuses = new ShardStatus[2][shards.size()];
    batches = new long[2][shards.size()][shards.size()][];
  }

  /**
   * Runs until the watchdog fires or nothing is left to do, and returns the last status. Without
   * {@code drain}, it ends as soon as every program is done.
   */
  ShardStatus run(boolean drain) {
    List<CompletableFuture<ShardStatus>> all =
        IntStream.range(0, shards.size())
            .mapToObj(
                index ->
                    CompletableFuture.supplyAsync(
                        () -> runShard(index, drain),
                        task -> {
                          if (index == shards.size() - 1) {
                            task.run();
                          } else {
                            new Thread(task, "weft-excerpt-" + index).start();
                          }
                        }))
            .toList();
    ShardStatus last = all.stream().map(CompletableFuture::join).toList().get(0);
    if (abandoned.getAsBoolean()) {
      throw new CancellationException();
    }
    return last;
  }

  private ShardStatus runShard(int index, boolean drain) {
    Shard shard = shards.get(index);
    try {
      for (int turn = 0; ; turn ^= 1) {
        statuses[turn][index] = shard.status();
        for (int peer = 0; peer < shards.size(); peer++) {
          batches[turn][peer][index] = shard.takeBatchFor(peer);
        }
        if (abandoned.getAsBoolean() || barrier.arriveAndAwaitAdvance() < 0) {
          return shard.status();
        }
        ShardStatus all = statuses[turn][0];
        for (int peer = 0; peer < shards.size(); peer++) {
          all = peer == 0 ? all : all.and(statuses[turn][peer]);
          shard.accept(batches[turn][index][peer]);
        }
        if ((!drain && all.unfinishedRanks() == 0)
            || all.nextRoundPs() >= all.progressPs() + watchdogPs) {
          return all;
        }
        long hopsBefore = shard.chunkHops();
        shard.runRound(all.nextRoundPs());
        work.accept(shard.chunkHops() - hopsBefore);
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      barrier.forceTermination();
      throw e;
    } finally {
      if (abandoned.getAsBoolean()) {
        barrier.forceTermination();
      }
    }
  }
}
