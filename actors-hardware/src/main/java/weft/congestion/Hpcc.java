package weft.congestion;

import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.ShardContext;
import weft.scenario.spec.CongestionSpec;

/**
 * HPCC (Li et al., 2019): switches report their load, and a flow scales its window by the load of
 * its busiest link.
 */
record Hpcc(CongestionSpec.Hpcc spec, CongestionScheme.Fabric fabric) implements CongestionScheme {
  /** The value of a chunk's signal that means a fully loaded link. */
  private static final double FULL = 1 << 16;

  /** Round trips of additive increase before the window is scaled up at once. */
  private static final int ADDITIVE_STEPS = 5;

  /** The additive step is sized so that this many flows fill the capacity above the target. */
  private static final int EXPECTED_FLOWS = 16;

  @Override
  public RateControl newQueuePair() {
    return new QueuePair();
  }

  @Override
  public CongestionMarker newMarker(ShardContext context, long seed) {
    return new CongestionMarker() {
      private double load;
      private long lastPs;
      private long lastBytes;

      @Override
      public void mark(int chunk, long queuedBytes) {
        // The link's busy share, averaged over a round trip, plus its queue in bandwidth-delay
        // products.
        ChunkPool chunks = context.chunks();
        double sincePs = Math.max(1, context.nowPs() - lastPs);
        double sample =
            Math.min(1, lastBytes / (sincePs * fabric.bytesPerPs()))
                + queuedBytes / fabric.pipeBytes();
        load += Math.min(1, sincePs / fabric.baseRttPs()) * (sample - load);
        lastPs = context.nowPs();
        lastBytes = chunks.get(chunk, ChunkField.WIRE_BYTES);
        chunks.set(
            chunk,
            ChunkField.SIGNAL,
            Math.max(chunks.get(chunk, ChunkField.SIGNAL), (int) (load * FULL)));
      }
    };
  }

  private final class QueuePair extends WindowControl {
    /**
     * Each ACK scales the window of the previous round trip, so that the ACKs of one queue do not
     * compound.
     */
    private double referenceBytes = windowBytes();

    private long referencePs;
    private int steps;

    QueuePair() {
      super(Hpcc.this.fabric, Hpcc.this.fabric.pipeBytes());
    }

    @Override
    void adjust(long nowPs, int wireBytes, int signal, long pathPs) {
      double load = Math.max(1, signal) / FULL;
      boolean scales = load >= spec.utilisation() || steps >= ADDITIVE_STEPS;
      double stepBytes = fabric.pipeBytes() * (1 - spec.utilisation()) / EXPECTED_FLOWS;
      setWindowBytes(
          (scales ? referenceBytes * spec.utilisation() / load : referenceBytes) + stepBytes);
      // With a queue, a round trip lasts that much longer.
      if (nowPs - referencePs >= fabric.baseRttPs() * Math.max(1, load)) {
        referenceBytes = windowBytes();
        referencePs = nowPs;
        steps = scales ? 0 : steps + 1;
      }
    }
  }
}
