package weft.congestion;

import weft.event.ChunkPool;
import weft.event.Field;
import weft.event.Site;

/** The scheme that a {@link WindowLaw} makes. */
record Governed(WindowLaw law, Scheme.Line line) implements Scheme {
  /** Far more than any path holds. */
  private static final int MOST_PIPES = 1024;

  @Override
  public RateControl newQueuePair() {
    return new QueuePair(law.newRule(line.pipeBytes(), line.baseRttPs(), line.mtuBytes()));
  }

  @Override
  public Marker newMarker(Site site, long seed) {
    ChunkPool chunks = site.chunks();
    return law.readsQueues()
        ? (chunk, queuedBytes) ->
            chunks.set(
                chunk,
                Field.SIGNAL,
                Math.max(
                    chunks.get(chunk, Field.SIGNAL), Math.min(queuedBytes, Field.SIGNAL.mask())))
        : (chunk, queuedBytes) -> {};
  }

  private final class QueuePair extends WindowControl {
    private final WindowLaw.Rule rule;

    QueuePair(WindowLaw.Rule rule) {
      super(Governed.this.line, MOST_PIPES * Governed.this.line.pipeBytes());
      this.rule = rule;
    }

    @Override
    public int onSend(long nowPs, int wireBytes) {
      super.onSend(nowPs, wireBytes);
      return law.readsQueues() ? 0 : clockNs(nowPs);
    }

    @Override
    void adjust(long nowPs, int wireBytes, int signal, long pathPs) {
      double heard =
          law.readsQueues()
              ? signal
              : Math.max(0, roundTripPs(nowPs, signal, wireBytes) - idleRoundTripPs(pathPs));
      setWindowBytes(rule.onEcho(nowPs, windowBytes(), wireBytes, heard));
    }

    @Override
    public void onLoss(long nowPs, int wireBytes) {
      super.onLoss(nowPs, wireBytes);
      setWindowBytes(rule.onLoss(nowPs, windowBytes(), wireBytes));
    }
  }
}
