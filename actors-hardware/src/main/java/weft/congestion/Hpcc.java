package weft.congestion;

import weft.event.ChunkPool;
import weft.event.Field;
import weft.event.Site;
import weft.scenario.CongestionSpec;

/**
 * HPCC (Li et al., 2019): switches report their load, and a flow scales its window by that of its
 * busiest link.
 */
record Hpcc(CongestionSpec.Hpcc spec, Scheme.Line line) implements Scheme {
  /** A load of 1 in a chunk's signal. */
  private static final double FULL = 1 << 16;

  /** Round trips of additive increase before the window is scaled up at once. */
  private static final int ADDITIVE_STEPS = 5;

  /** The flows on one link for whose increases the unused share of it is kept. */
  private static final int EXPECTED_FLOWS = 16;

  @Override
  public RateControl newQueuePair() {
    return new QueuePair();
  }

  @Override
  public Marker newMarker(Site site, long seed) {
    return new Marker() {
      private double load;
      private long lastPs;
      private long lastBytes;

      @Override
      public void mark(int chunk, long queuedBytes) {
        // The link's busy share, averaged over a round trip, plus its queue in units of the pipe.
        ChunkPool chunks = site.chunks();
        double sincePs = Math.max(1, site.nowPs() - lastPs);
        double sample =
            Math.min(1, lastBytes / (sincePs * line.bytesPerPs())) + queuedBytes / line.pipeBytes();
        load += Math.min(1, sincePs / line.baseRttPs()) * (sample - load);
        lastPs = site.nowPs();
        lastBytes = chunks.get(chunk, Field.WIRE_BYTES);
        chunks.set(
            chunk, Field.SIGNAL, Math.max(chunks.get(chunk, Field.SIGNAL), (int) (load * FULL)));
      }
    };
  }

  private final class QueuePair extends WindowControl {
    /**
     * Every echo scales the window of the last round trip, so that one queue is not answered many
     * times over.
     */
    private double referenceBytes = windowBytes();

    private long referencePs;
    private int steps;

    QueuePair() {
      super(Hpcc.this.line, Hpcc.this.line.pipeBytes());
    }

    @Override
    void adjust(long nowPs, int wireBytes, int signal, long pathPs) {
      double load = Math.max(1, signal) / FULL;
      boolean scales = load >= spec.utilisation() || steps >= ADDITIVE_STEPS;
      double stepBytes = line.pipeBytes() * (1 - spec.utilisation()) / EXPECTED_FLOWS;
      setWindowBytes(
          (scales ? referenceBytes * spec.utilisation() / load : referenceBytes) + stepBytes);
      // With a queue, a round trip lasts that much longer.
      if (nowPs - referencePs >= line.baseRttPs() * Math.max(1, load)) {
        referenceBytes = windowBytes();
        referencePs = nowPs;
        steps = scales ? 0 : steps + 1;
      }
    }
  }
}
