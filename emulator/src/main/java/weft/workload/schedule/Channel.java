package weft.workload.schedule;

import weft.event.ReadAhead;
import weft.program.Encoding;
import weft.program.OutgoingMessage;
import weft.program.Rank;
import weft.workload.schedule.Step.Effect;

/**
 * The state of one channel of one rank. As a {@link Step}, it carries out what a schedule
 * describes. Adjacent spans to the same peer and channel are sent as one message.
 */
class Channel implements Step {
  private static final int NOBODY = -1;

  final Rank rank;
  final Kernel kernel;
  final int index;

  /** The step under way, or the next to begin. */
  int step;

  boolean running;

  private long repetition;
  private boolean lastStep;
  private double density;
  private int pendingPeer = NOBODY;
  private int pendingChannel;
  private long pendingBytes;
  private long postedBytes;
  private long missingBytes;
  private int unsentMessages;
  private long beganPs;
  private long sentPs;
  private long arrivedPs;
  private long usablePs;

  Channel(Rank rank, Kernel kernel, int index) {
    this.rank = rank;
    this.kernel = kernel;
    this.index = index;
  }

  /** Goes back to the first step. */
  void restart(long newRepetition) {
    repetition = newRepetition;
    step = 0;
  }

  void begin(Schedule schedule) {
    running = true;
    lastStep = step == schedule.steps() - 1;
    density = schedule.density(step);
    beganPs = rank.nowPs();
    sentPs = beganPs;
    arrivedPs = 0;
    usablePs = 0;
    postedBytes = 0;
    schedule.describe(rank.id(), index, step, this);
    flush();
  }

  /** See {@link ReadAhead}. */
  void readAhead(int depth, boolean willSend) {
    ReadAhead.touch(index + missingBytes + usablePs + step);
  }

  final long tag() {
    return MessageTags.of(repetition, index, step, 0);
  }

  @Override
  public final void send(int peer, int peerChannel, Span span) {
    int channel = peerChannel == SAME_CHANNEL ? index : peerChannel;
    if (peer != pendingPeer || channel != pendingChannel) {
      flush();
    }
    pendingPeer = peer;
    pendingChannel = channel;
    pendingBytes += bytesOf(span);
  }

  @Override
  public void receive(int peer, Span span, Effect effect) {
    missingBytes += bytesOf(span);
  }

  /** Lets a message go. Its last byte cannot leave before the kernel has fetched it. */
  void post(OutgoingMessage message, boolean near) {
    message.release(fetchedPs(1));
  }

  /** When the kernel has fetched this share of what the step has posted. */
  final long fetchedPs(double share) {
    return beganPs + (long) (share * postedBytes * kernel.channelPsPerByte());
  }

  void onData(int src, boolean near, long bytes, long tailPs) {
    missingBytes -= bytes;
    arrivedPs = Math.max(arrivedPs, tailPs);
    usablePs = Math.max(usablePs, tailPs + kernel.to(near).delayPs());
  }

  final void onSent(long tailPs) {
    unsentMessages--;
    sentPs = Math.max(sentPs, tailPs);
  }

  /**
   * True when the first byte of every chunk of the step has been sent or received. The step then
   * ends at {@link #endPs}.
   */
  final boolean settled() {
    return missingBytes == 0 && unsentMessages == 0;
  }

  /** A step is two slices, and the next can begin on the first while the second is on its way. */
  final long endPs() {
    long hiddenPs = lastStep ? 0 : (long) (kernel.overlap() * (sentPs - beganPs));
    return Math.max(Math.max(rank.nowPs(), sentPs), Math.max(arrivedPs, usablePs - hiddenPs));
  }

  /** When all that has come so far can be used. */
  final long usablePs() {
    return usablePs;
  }

  final long bytesOf(Span span) {
    return density == 1 ? span.bytes() : (long) Math.ceil(span.bytes() * density);
  }

  private void flush() {
    if (pendingBytes > 0) {
      unsentMessages++;
      postedBytes += pendingBytes;
      boolean near = rank.isNear(pendingPeer);
      Encoding encoding = kernel.to(near).encoding();
      post(
          rank.open(
              pendingPeer,
              index,
              MessageTags.of(repetition, pendingChannel, step, index),
              pendingBytes,
              encoding),
          near);
    }
    pendingPeer = NOBODY;
    pendingBytes = 0;
  }
}
