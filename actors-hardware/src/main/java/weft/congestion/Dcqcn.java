package weft.congestion;

import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.RandomStream;
import weft.event.ShardContext;
import weft.scenario.spec.CongestionSpec;

/** DCQCN (Zhu et al., 2015): ECN marks cut a flow's rate, and a timer raises it again. */
record Dcqcn(CongestionSpec.Dcqcn spec, CongestionScheme.Fabric fabric)
    implements CongestionScheme {
  /** Timer periods of fast recovery, in which the rate only climbs back towards its target. */
  private static final int FAST_RECOVERY_STEPS = 1;

  private static final double LEAST_RATE_SHARE = 1 / 4000.0;

  @Override
  public RateControl newQueuePair() {
    return new QueuePair();
  }

  @Override
  public CongestionMarker newMarker(ShardContext context, long seed) {
    RandomStream random = new RandomStream(seed);
    long from = spec.markFrom().count();
    long all = spec.markAllFrom().count();
    return (chunk, queuedBytes) -> {
      if (queuedBytes <= from) {
        return;
      }
      double probability =
          queuedBytes > all ? 1 : spec.markProbability() * (queuedBytes - from) / (all - from);
      ChunkPool chunks = context.chunks();
      long unmarked =
          (chunks.get(chunk, ChunkField.BYTES) + fabric.mtuBytes() - 1) / fabric.mtuBytes()
              - chunks.get(chunk, ChunkField.SIGNAL);
      for (long packet = random.failuresBeforeSuccess(probability);
          packet < unmarked;
          packet += 1 + random.failuresBeforeSuccess(probability)) {
        chunks.add(chunk, ChunkField.SIGNAL, 1);
        chunks.set(chunk, ChunkField.WANTS_FEEDBACK, 1);
        context.counters().ecnMarks++;
      }
    };
  }

  /** Timers are evaluated when the rate is next needed, so an idle queue pair costs no events. */
  private final class QueuePair implements RateControl {
    private double bytesPerPs = fabric.bytesPerPs();
    private double targetBytesPerPs = bytesPerPs;
    private double alpha = 1;
    private long decreasedAtPs = -1;
    private long steps;
    private long sentAtPs;
    private int sentBytes;

    @Override
    public long nextSendPs(long nowPs) {
      increase(nowPs);
      if (bytesPerPs >= fabric.bytesPerPs()) {
        return nowPs;
      }
      long duePs = sentAtPs + (long) (sentBytes / bytesPerPs);
      return Math.max(nowPs, Math.min(duePs, nextIncreasePs()));
    }

    @Override
    public int onSend(long nowPs, int wireBytes) {
      sentAtPs = nowPs;
      sentBytes = wireBytes;
      return 0;
    }

    @Override
    public void onFeedback(long nowPs, int wireBytes, int marks, long pathPs) {
      long intervalPs = spec.decreaseInterval().ps();
      if (marks == 0 || (decreasedAtPs >= 0 && nowPs - decreasedAtPs < intervalPs)) {
        return;
      }
      increase(nowPs);
      if (decreasedAtPs >= 0) {
        // Alpha decays once for each interval since the last cut. Only this interval saw a mark.
        alpha =
            alpha
                    * StrictMath.pow(
                        1 - spec.gain(), (double) Math.floorDiv(nowPs - decreasedAtPs, intervalPs))
                + spec.gain();
      }
      // Consecutive cuts react to the same queue, so the target stays the rate before the first
      // cut.
      targetBytesPerPs = steps > 0 ? bytesPerPs : targetBytesPerPs;
      // A chunk stands for packets spread over time, which may span several intervals.
      for (int cut = 0; cut < marks && cut * (double) intervalPs * bytesPerPs < wireBytes; cut++) {
        bytesPerPs = Math.max(bytesPerPs * (1 - alpha / 2), LEAST_RATE_SHARE * fabric.bytesPerPs());
      }
      decreasedAtPs = nowPs;
      steps = 0;
    }

    @Override
    public boolean wantsFeedbackOnEveryChunk() {
      return false;
    }

    private long nextIncreasePs() {
      return decreasedAtPs + (steps + 1) * spec.increaseInterval().ps();
    }

    private void increase(long nowPs) {
      while (bytesPerPs < fabric.bytesPerPs() && nextIncreasePs() <= nowPs) {
        if (++steps > FAST_RECOVERY_STEPS) {
          targetBytesPerPs +=
              1
                  / (steps > 2 * FAST_RECOVERY_STEPS ? spec.hyperStep() : spec.additiveStep())
                      .psPerByte();
        }
        bytesPerPs = Math.min(fabric.bytesPerPs(), (bytesPerPs + targetBytesPerPs) / 2);
      }
    }
  }
}
