package weft.live;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import weft.engine.Sample;
import weft.engine.TierLoad;
import weft.event.Tally;
import weft.fault.Targets;

/** The whole cluster at one emulated time: the sum of its shards' {@link Sample}s. */
public record Snapshot(
    long nowPs,
    Tally tally,
    long finished,
    double finishedSeconds,
    double gpuBusy,
    List<TierLoad> tiers) {
  static Snapshot start() {
    return new Snapshot(0, new Tally(), 0, 0, 0, List.of());
  }

  static Snapshot of(List<Sample> parts, int gpus) {
    Tally tally = new Tally();
    Map<String, TierLoad> tiers = new TreeMap<>(Comparator.comparingInt(Targets.TIERS::indexOf));
    for (Sample part : parts) {
      tally.add(part.tally());
      part.tiers()
          .forEach(tier -> tiers.computeIfAbsent(tier.name, name -> new TierLoad()).add(tier));
    }
    return new Snapshot(
        parts.get(0).nowPs(),
        tally,
        parts.stream().mapToLong(Sample::finished).sum(),
        parts.stream().mapToDouble(Sample::finishedSeconds).sum(),
        parts.stream().mapToDouble(Sample::busyGpus).sum() / gpus,
        List.copyOf(tiers.values()));
  }
}
