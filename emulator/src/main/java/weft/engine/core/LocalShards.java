package weft.engine.core;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import weft.engine.recovery.JobStanding;
import weft.event.TrafficCounters;

/**
 * The shards of a run that are in one JVM, which have consecutive numbers. They run each round
 * together, and read each other's batches in place. Events for shards elsewhere are gathered.
 */
public final class LocalShards {
  private static final long[] NO_EVENTS = {};

  /** A round of fewer chunk-hops is over before another thread could help. */
  private static final long HOPS_WORTH_SHARING = 64;

  private final List<Shard> shards;
  private final int first;
  private final ParallelLoop parallel;
  private final List<List<LongArrayList>> inboxes;
  private final List<LongArrayList> outbound;
  private final ShardStatus[] statuses;
  private final long[] roundHops;
  private final Outbox.Carrier carrier = this::carry;
  private long lastRoundHops;
  private long busiestHops;
  private long exchangedBytes;

  /** The first shard has the number {@code first}, among {@code all} shards of the run. */
  public LocalShards(List<Shard> shards, int first, int all, ParallelLoop parallel) {
    this.shards = shards;
    this.first = first;
    this.parallel = parallel;
    inboxes = Stream.<List<LongArrayList>>generate(ArrayList::new).limit(shards.size()).toList();
    outbound = Stream.generate(LongArrayList::new).limit(all).toList();
    statuses = new ShardStatus[shards.size()];
    roundHops = new long[shards.size()];
    Arrays.setAll(statuses, index -> shards.get(index).status());
  }

  /** For what all shards agree on. */
  public Shard any() {
    return shards.get(0);
  }

  /** For a quick look between rounds. After giving one an event, call {@link #refresh}. */
  public List<Shard> shards() {
    return shards;
  }

  /** Where each job's ranks in these shards stand. */
  public List<JobStanding> standings() {
    return shards.stream().map(Shard::standings).reduce(JobStanding::andEach).orElseThrow();
  }

  /** The totals of these shards. */
  public TrafficCounters counters() {
    TrafficCounters sum = new TrafficCounters();
    shards.forEach(shard -> sum.add(shard.counters()));
    return sum;
  }

  /** Does something to each shard between rounds, once it has all its events. */
  public <T> List<T> each(Function<Shard, T> action) {
    return parallel.make(
        shards.size(),
        index -> {
          takeInbox(index);
          T answer = action.apply(shards.get(index));
          statuses[index] = shards.get(index).status();
          return answer;
        });
  }

  /** As {@link #each}, without answers. */
  public void change(Consumer<Shard> action) {
    each(
        shard -> {
          action.accept(shard);
          return shard;
        });
  }

  /** Each shard's state. A batch that is still unread would be saved with its sender. */
  public List<byte[]> save() {
    parallel.run(shards.size(), this::takeInbox);
    return each(Shard::save);
  }

  /** Takes note of what was done to the shards directly. */
  public void refresh() {
    change(shard -> {});
  }

  public ShardStatus status() {
    ShardStatus all = statuses[0];
    for (int index = 1; index < statuses.length; index++) {
      all = all.and(statuses[index]);
    }
    return all;
  }

  /** Runs the round that begins at {@code startPs}. Returns its chunk-hops. */
  public long runRound(long startPs) {
    if (lastRoundHops < HOPS_WORTH_SHARING) {
      for (int index = 0; index < shards.size(); index++) {
        runRound(index, startPs);
      }
    } else {
      parallel.run(shards.size(), index -> runRound(index, startPs));
    }
    lastRoundHops = 0;
    busiestHops = 0;
    for (int index = 0; index < shards.size(); index++) {
      shards.get(index).send(carrier);
      lastRoundHops += roundHops[index];
      busiestHops = Math.max(busiestHops, roundHops[index]);
    }
    return lastRoundHops;
  }

  /** The most chunk-hops that one shard had in the last round. */
  public long busiestHops() {
    return busiestHops;
  }

  /** Of all events that have gone from these shards to any other. */
  public long exchangedBytes() {
    return exchangedBytes;
  }

  /** The events that have gathered for each of a range of shards elsewhere. */
  public long[][] takeOutbound(int from, int to) {
    long[][] batches = new long[to - from][];
    for (int shard = from; shard < to; shard++) {
      LongArrayList batch = outbound.get(shard);
      batches[shard - from] = batch.isEmpty() ? NO_EVENTS : batch.toLongArray();
      batch.clear();
    }
    return batches;
  }

  /** Takes what another JVM's {@link #takeOutbound} had for these shards. */
  public void accept(long[][] batches) {
    for (int index = 0; index < batches.length; index++) {
      if (batches[index].length > 0) {
        inboxes.get(index).add(LongArrayList.wrap(batches[index]));
      }
    }
  }

  private void runRound(int index, long startPs) {
    Shard shard = shards.get(index);
    long hopsBefore = shard.chunkHops();
    takeInbox(index);
    shard.runRound(startPs);
    roundHops[index] = shard.chunkHops() - hopsBefore;
    statuses[index] = shard.status();
  }

  private void takeInbox(int index) {
    List<LongArrayList> inbox = inboxes.get(index);
    for (int i = 0; i < inbox.size(); i++) {
      shards.get(index).accept(inbox.get(i));
    }
    inbox.clear();
  }

  private void carry(int shard, LongArrayList batch) {
    exchangedBytes += (long) Long.BYTES * batch.size();
    if (shard >= first && shard < first + shards.size()) {
      inboxes.get(shard - first).add(batch);
    } else {
      outbound.get(shard).addAll(batch);
      batch.clear();
    }
  }
}
