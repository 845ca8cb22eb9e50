package weft.server.live;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import weft.engine.core.RankSums;
import weft.engine.core.ShardSample;
import weft.engine.core.TierLoad;
import weft.event.TrafficCounters;
import weft.fault.TargetResolver;

/** The whole cluster at one emulated time: the sum of its shards' {@link ShardSample}s. */
public record Snapshot(
    long nowPs,
    TrafficCounters counters,
    RankSums ranks,
    double computedPsPerGpu,
    double gpuBusy,
    List<TierLoad> tiers) {
  static Snapshot start() {
    return new Snapshot(0, new TrafficCounters(), RankSums.NONE, 0, 0, List.of());
  }

  static Snapshot of(List<ShardSample> parts, int gpus) {
    TrafficCounters counters = new TrafficCounters();
    Map<String, TierLoad> tiers =
        new TreeMap<>(Comparator.comparingInt(TargetResolver.TIERS::indexOf));
    for (ShardSample part : parts) {
      counters.add(part.counters());
      part.tiers()
          .forEach(tier -> tiers.computeIfAbsent(tier.name, name -> new TierLoad()).add(tier));
    }
    return new Snapshot(
        parts.get(0).nowPs(),
        counters,
        parts.stream().map(ShardSample::ranks).reduce(RankSums.NONE, RankSums::and),
        parts.stream().mapToDouble(ShardSample::computedPs).sum() / gpus,
        parts.stream().mapToDouble(ShardSample::busyGpus).sum() / gpus,
        List.copyOf(tiers.values()));
  }
}
