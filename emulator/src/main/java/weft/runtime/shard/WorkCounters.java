package weft.runtime.shard;

import java.util.concurrent.atomic.LongAdder;
import weft.units.Time;

/** What the shards of this JVM have done, over all runs. Any thread may read it. */
public final class WorkCounters {
  private final LongAdder chunkHops = new LongAdder();
  private final LongAdder waitNanos = new LongAdder();
  private final LongAdder devices = new LongAdder();
  private volatile long nowPs;

  public long chunkHops() {
    return chunkHops.sum();
  }

  /** How long its shards have waited for others at the end of a round, in sum. */
  public double barrierWaitSeconds() {
    return waitNanos.sum() / 1e9;
  }

  /** The device actors that it holds now. */
  public long devices() {
    return devices.sum();
  }

  /** How far its latest run has come. */
  public double emulatedSeconds() {
    return Time.seconds((double) nowPs);
  }

  void countWork(long hops, long atPs) {
    chunkHops.add(hops);
    nowPs = atPs;
  }

  void countWait(long nanos) {
    waitNanos.add(nanos);
  }

  void countDevices(int change) {
    devices.add(change);
  }
}
