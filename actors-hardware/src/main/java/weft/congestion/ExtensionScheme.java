package weft.congestion;

import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.ShardContext;

/** The scheme that a {@link WindowLaw} makes. */
record ExtensionScheme(WindowLaw law, CongestionScheme.Fabric fabric) implements CongestionScheme {
  /** The largest window, in bandwidth-delay products. No path holds nearly as much. */
  private static final int MOST_PIPES = 1024;

  @Override
  public RateControl newQueuePair() {
    return new QueuePair(law.newRule(fabric.pipeBytes(), fabric.baseRttPs(), fabric.mtuBytes()));
  }

  @Override
  public CongestionMarker newMarker(ShardContext context, long seed) {
    ChunkPool chunks = context.chunks();
    return law.readsQueues()
        ? (chunk, queuedBytes) ->
            chunks.set(
                chunk,
                ChunkField.SIGNAL,
                Math.max(
                    chunks.get(chunk, ChunkField.SIGNAL),
                    Math.min(queuedBytes, ChunkField.SIGNAL.mask())))
        : (chunk, queuedBytes) -> {};
  }

  private final class QueuePair extends WindowControl {
    private final WindowLaw.Rule rule;

    QueuePair(WindowLaw.Rule rule) {
      super(ExtensionScheme.this.fabric, MOST_PIPES * ExtensionScheme.this.fabric.pipeBytes());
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
      setWindowBytes(rule.onFeedback(nowPs, windowBytes(), wireBytes, heard));
    }

    @Override
    public void onLoss(long nowPs, int wireBytes) {
      super.onLoss(nowPs, wireBytes);
      setWindowBytes(rule.onLoss(nowPs, windowBytes(), wireBytes));
    }
  }
}
