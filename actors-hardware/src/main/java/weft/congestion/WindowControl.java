package weft.congestion;

import weft.units.Time;

/** A queue pair that keeps a window of bytes in flight, paced over a round trip. */
abstract class WindowControl implements RateControl {
  /** The window may fall far below a packet; pacing then leaves round trips empty. */
  private static final double LEAST_PACKETS = 0.01;

  final CongestionScheme.Fabric fabric;
  private final double largestBytes;
  private double windowBytes;
  private long inFlightBytes;
  private long sentAtPs;
  private int sentBytes;

  WindowControl(CongestionScheme.Fabric fabric, double largestBytes) {
    this.fabric = fabric;
    this.largestBytes = largestBytes;
    this.windowBytes = fabric.pipeBytes();
  }

  /** Updates the window from an ACK. */
  abstract void adjust(long nowPs, int wireBytes, int signal, long pathPs);

  @Override
  public final long nextSendPs(long nowPs) {
    // An ACK comes only after a chunk's last packet, so the latest chunk does not count yet.
    if (inFlightBytes - sentBytes >= windowBytes) {
      return Time.NEVER_PS;
    }
    return windowBytes >= fabric.pipeBytes()
        ? nowPs
        : Math.max(nowPs, sentAtPs + (long) (sentBytes / windowBytes * fabric.baseRttPs()));
  }

  @Override
  public int onSend(long nowPs, int wireBytes) {
    inFlightBytes += wireBytes;
    sentAtPs = nowPs;
    sentBytes = wireBytes;
    return 0;
  }

  @Override
  public final void onFeedback(long nowPs, int wireBytes, int signal, long pathPs) {
    inFlightBytes -= wireBytes;
    adjust(nowPs, wireBytes, signal, pathPs);
  }

  @Override
  public void onLoss(long nowPs, int wireBytes) {
    inFlightBytes -= wireBytes;
  }

  @Override
  public final boolean wantsFeedbackOnEveryChunk() {
    return true;
  }

  final double windowBytes() {
    return windowBytes;
  }

  final void setWindowBytes(double bytes) {
    windowBytes = Math.max(LEAST_PACKETS * fabric.mtuBytes(), Math.min(bytes, largestBytes));
  }

  /** A clock that fits a chunk's signal. It wraps every two seconds. */
  static int clockNs(long nowPs) {
    return (int) (nowPs / 1000) & Integer.MAX_VALUE;
  }

  /**
   * The round trip of a chunk that was stamped by {@link #clockNs}, without its serialisation time.
   */
  final double roundTripPs(long nowPs, int sentNs, int wireBytes) {
    return ((clockNs(nowPs) - sentNs) & Integer.MAX_VALUE) * 1e3 - wireBytes / fabric.bytesPerPs();
  }

  final double idleRoundTripPs(long pathPs) {
    return 2.0 * pathPs + fabric.nicLatencyPs();
  }
}
