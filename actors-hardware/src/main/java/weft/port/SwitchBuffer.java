package weft.port;

import weft.scenario.spec.NetworkSpec;
import weft.units.Bytes;

/**
 * The memory of one switch. Either each lane has a fixed limit, or all share a pool and the limit
 * falls as it fills (dynamic thresholds: Choudhury and Hahne, 1998).
 */
public final class SwitchBuffer {
  private final long fixedBytes;
  private final long sharedBytes;
  private final double alpha;
  private long usedBytes;

  public SwitchBuffer(NetworkSpec.Buffers spec) {
    this.fixedBytes = spec.limit().count();
    this.sharedBytes = spec.shared().map(Bytes::count).orElse(0L);
    this.alpha = spec.alpha();
  }

  /** Counts bytes in, or out if negative. */
  public void hold(int bytes) {
    usedBytes += bytes;
  }

  long limitBytes() {
    return sharedBytes == 0 ? fixedBytes : (long) (alpha * Math.max(0, sharedBytes - usedBytes));
  }
}
