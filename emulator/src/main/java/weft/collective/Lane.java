package weft.collective;

import weft.program.Rank;

/**
 * Where one lane of one rank stands. As a {@link Step}, it carries out what a schedule describes.
 */
class Lane implements Step {
  final Rank rank;
  final int index;

  /** The step under way, or the next to begin. */
  int step;

  boolean running;
  long repetition;
  private long missingBytes;
  private int unsentMessages;
  private long endPs;

  Lane(Rank rank, int index) {
    this.rank = rank;
    this.index = index;
  }

  void begin(Schedule schedule) {
    running = true;
    endPs = rank.nowPs();
    schedule.describe(rank.id(), index, step, this);
  }

  long tag() {
    return Tags.of(repetition, index, step, false);
  }

  @Override
  public final void send(int peer, int peerLane, Span span) {
    if (span.bytes() > 0) {
      unsentMessages++;
      int lane = peerLane == SAME_LANE ? index : peerLane;
      post(peer, Tags.of(repetition, lane, step, lane != index), span.bytes());
    }
  }

  @Override
  public void receive(int peer, Span span, Effect effect) {
    missingBytes += span.bytes();
  }

  void post(int peer, long tag, long bytes) {
    rank.send(peer, index, tag, bytes);
  }

  void onData(int src, long bytes, long tailPs) {
    missingBytes -= bytes;
    endPs = Math.max(endPs, tailPs);
  }

  final void onSent(long tailPs) {
    unsentMessages--;
    endPs = Math.max(endPs, tailPs);
  }

  /** Whether every head has come and gone. The step then ends at {@link #endPs}. */
  final boolean settled() {
    return missingBytes == 0 && unsentMessages == 0;
  }

  final long endPs() {
    return endPs;
  }
}
