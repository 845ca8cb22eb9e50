package weft.congestion;

import weft.event.ShardContext;
import weft.scenario.spec.CongestionSpec;

/**
 * Swift (Kumar et al., 2020): a window that grows by a packet each round trip, and shrinks by how
 * far the delay is over its target. Switches take no part: a chunk carries the time that it was
 * sent.
 */
record Swift(CongestionSpec.Swift spec, CongestionScheme.Fabric fabric)
    implements CongestionScheme {
  private static final double DECREASE_GAIN = 0.8;
  private static final double LARGEST_DECREASE = 0.5;

  @Override
  public RateControl newQueuePair() {
    return new QueuePair();
  }

  @Override
  public CongestionMarker newMarker(ShardContext context, long seed) {
    return (chunk, queuedBytes) -> {};
  }

  private final class QueuePair extends WindowControl {
    private long decreasedAtPs;

    QueuePair() {
      super(
          Swift.this.fabric,
          Swift.this.fabric.pipeBytes() + Swift.this.fabric.bytesPerPs() * spec.targetDelay().ps());
    }

    @Override
    public int onSend(long nowPs, int wireBytes) {
      super.onSend(nowPs, wireBytes);
      return clockNs(nowPs);
    }

    @Override
    void adjust(long nowPs, int wireBytes, int sentNs, long pathPs) {
      double rttPs = roundTripPs(nowPs, sentNs, wireBytes);
      // Flow scaling: a small window suggests many flows and so a longer queue, which raises the
      // target.
      double packets = Math.max(1, windowBytes() / fabric.mtuBytes());
      double targetPs =
          idleRoundTripPs(pathPs) + spec.targetDelay().ps() * (1 + 1 / Math.sqrt(packets));
      if (rttPs < targetPs) {
        setWindowBytes(windowBytes() + Math.min(wireBytes / packets, fabric.mtuBytes()));
      } else {
        decrease(
            nowPs, rttPs, Math.min(LARGEST_DECREASE, DECREASE_GAIN * (rttPs - targetPs) / rttPs));
      }
    }

    @Override
    public void onLoss(long nowPs, int wireBytes) {
      super.onLoss(nowPs, wireBytes);
      decrease(nowPs, (double) fabric.baseRttPs(), LARGEST_DECREASE);
    }

    private void decrease(long nowPs, double rttPs, double share) {
      if (nowPs - decreasedAtPs >= rttPs) {
        decreasedAtPs = nowPs;
        setWindowBytes(windowBytes() * (1 - share));
      }
    }
  }
}
