package weft.event;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.topology.Medium;

/**
 * The {@link BusyMeter}s of one shard: of each medium's link directions, its GPUs' compute, and its
 * queues.
 */
public final class BusyMeters {
  /** The weight of a GPU at its full speed. */
  public static final int FULL_SPEED = 100;

  /** A queue is metered in units of this size. */
  public static final int QUEUE_UNIT_BYTES = 1024;

  private static final List<Medium> MEDIA = List.of(Medium.values());

  private final List<BusyMeter> all =
      Stream.generate(BusyMeter::new)
          .limit(MEDIA.size() + 2L)
          .collect(Collectors.toCollection(ArrayList::new));

  /** The sum over all shards, in bins of one width that cover a time. */
  public static BusyMeters sum(List<BusyMeters> parts, long endPs) {
    BusyMeters sum = new BusyMeters();
    for (BusyMeters part : parts) {
      IntStream.range(0, sum.all.size()).forEach(i -> sum.all.get(i).add(part.all.get(i)));
    }
    sum.compute().reach(endPs);
    BusyMeter widest = new BusyMeter();
    sum.all.forEach(widest::widenLike);
    sum.all.forEach(meter -> meter.widenLike(widest));
    return sum;
  }

  public BusyMeter of(Medium medium) {
    return all.get(MEDIA.indexOf(medium));
  }

  public BusyMeter compute() {
    return all.get(MEDIA.size());
  }

  public BusyMeter queues() {
    return all.get(MEDIA.size() + 1);
  }

  /** The medium that one of these meters is for. */
  public Medium mediumOf(BusyMeter meter) {
    return MEDIA.get(all.indexOf(meter));
  }
}
