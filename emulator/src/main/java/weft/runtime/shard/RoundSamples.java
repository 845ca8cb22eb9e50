package weft.runtime.shard;

import com.google.common.primitives.Longs;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import weft.engine.core.PortSampler;
import weft.engine.core.Shard;
import weft.engine.core.ShardSample;
import weft.event.TrafficCounters;
import weft.runtime.exchange.ActorMessage;
import weft.runtime.exchange.MessageRouter;
import weft.runtime.exchange.RunMessage;

/** Tells the coordinator how one member's shards are doing. */
final class RoundSamples {
  private final MessageRouter router;
  private final WorkCounters work;
  private final boolean live;
  private final Map<Shard, PortSampler> samplers = new ConcurrentHashMap<>();
  private MemberShards shards;
  private long samples;
  private long sampledPs;
  private long meteredHops;

  /** Only a {@code live} run has its ports sampled. */
  RoundSamples(MemberShards shards, MessageRouter router, WorkCounters work, boolean live) {
    this.shards = shards;
    this.router = router;
    this.work = work;
    this.live = live;
    follow(shards);
  }

  /** Goes on with other shards. */
  void follow(MemberShards others) {
    shards = others;
    meteredHops = shards.local().counters().chunkHops;
    samplers.clear();
    if (live) {
      shards.local().change(shard -> samplers.put(shard, shard.sampler()));
    }
  }

  /** The next sample covers only what happens after a time. */
  void beginAt(long nowPs) {
    sampledPs = nowPs;
    shards.skipping().creditUntil(shards.local(), nowPs);
    samplers.values().forEach(sampler -> sampler.recent(nowPs, shards.skipping()::bookedAt));
  }

  void sendProgress(long nowPs) {
    shards.skipping().creditUntil(shards.local(), nowPs);
    TrafficCounters counters = shards.local().counters();
    work.countWork(counters.chunkHops - meteredHops, nowPs);
    meteredHops = counters.chunkHops;
    router.send(
        ActorMessage.COORDINATOR,
        new RunMessage.Progress(
            nowPs, counters.allDeliveredBytes() + shards.skipping().bookedBytes(), 0));
  }

  void sendRecent(long nowPs) {
    if (live && nowPs > sampledPs) {
      sampledPs = nowPs;
      sendSample(false, read(nowPs, sampler -> sampler.recent(nowPs, shards.skipping()::bookedAt)));
    }
  }

  void sendCounts(long nowPs) {
    router.send(
        ActorMessage.COORDINATOR,
        new RunMessage.Counted(
            nowPs,
            Longs.concat(
                read(nowPs, sampler -> sampler.counts(nowPs, shards.skipping()::bookedAt))
                    .toArray(long[][]::new))));
  }

  /** All that is due when the run ends, on a cluster of so many devices. */
  void sendLast(long nowPs, int devices) {
    sendProgress(nowPs);
    sendRecent(nowPs);
    if (live && devices <= RunMessage.Counted.MOST_DEVICES_KEPT) {
      sendCounts(nowPs);
    }
    if (live) {
      sendSample(true, read(nowPs, sampler -> sampler.overall(nowPs, shards.skipping()::bookedAt)));
    }
  }

  private void sendSample(boolean overall, List<ShardSample> parts) {
    router.send(
        ActorMessage.COORDINATOR,
        new RunMessage.Sampled(samples++, overall, shards.skipping().completeSample(parts)));
  }

  private <T> List<T> read(long nowPs, Function<PortSampler, T> reading) {
    shards.skipping().creditUntil(shards.local(), nowPs);
    return shards.local().each(shard -> reading.apply(Objects.requireNonNull(samplers.get(shard))));
  }
}
