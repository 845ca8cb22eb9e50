package weft.workload.schedule;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import weft.program.OutgoingMessage;
import weft.program.Rank;
import weft.workload.schedule.Step.Effect;

/**
 * A channel that streams. Each of its messages, in or out, has the same number of pieces. A piece
 * is sent once it has arrived from every source and the kernel's latency has passed.
 */
final class RelayChannel extends Channel {
  static final int PIECES_PER_WINDOW = 8;

  /**
   * Two messages from one source are rounded separately, so their sum can be this much short of a
   * piece.
   */
  private static final int ROUNDING_BYTES = 2;

  private static final int UNBOUNDED = Integer.MAX_VALUE;

  /** A source is its peer, the bytes that it will send, and those that have come. */
  private static final int SOURCE_WORDS = 3;

  private static final int BYTES = 1;
  private static final int ARRIVED = 2;
  private static final long[] NO_SOURCES = {};
  private static final OutgoingMessage[] NO_OUTLETS = {};

  private final int pieces;

  /** For each medium, a row of {@link #SOURCE_WORDS} for each source. */
  private long[] nearSources = NO_SOURCES;

  private long[] farSources = NO_SOURCES;

  /** The outgoing messages. Those over the fabric come first. */
  private OutgoingMessage[] outlets = NO_OUTLETS;

  private int farOutlets;

  /** The channel whose window at a switch is opened by this channel's arrivals. */
  private @Nullable RelayChannel windowed;

  private int windowPieces = UNBOUNDED;
  private int allowedPieces;
  private int nearArrived;
  private int farArrived;
  private int nearUsable;
  private int farUsable;
  private int released;

  RelayChannel(Rank rank, Kernel kernel, int index, int pieces) {
    super(rank, kernel, index);
    this.pieces = pieces;
  }

  /** Keeps this channel's sends within the kernel's window of what another channel has received. */
  void limitBy(RelayChannel returning, long streamBytes) {
    returning.windowed = this;
    windowPieces =
        (int)
            Math.max(
                1,
                Math.min(
                    pieces, (double) kernel.windowBytes() * pieces / Math.max(1, streamBytes)));
  }

  @Override
  void restart(long newRepetition) {
    super.restart(newRepetition);
    allowedPieces = windowPieces;
  }

  @Override
  void begin(Schedule schedule) {
    nearSources = NO_SOURCES;
    farSources = NO_SOURCES;
    outlets = NO_OUTLETS;
    farOutlets = 0;
    released = 0;
    super.begin(schedule);
    nearArrived = arrivedPieces(true);
    farArrived = arrivedPieces(false);
    nearUsable = nearArrived;
    farUsable = farArrived;
    if (isOrigin() && hasOutlets() && kernel.channelPsPerByte() > 0) {
      onUsable(true, 1);
    } else {
      release();
    }
  }

  @Override
  public void receive(int peer, Span span, Effect effect) {
    super.receive(peer, span, effect);
    if (span.bytes() == 0) {
      return;
    }
    boolean near = rank.isNear(peer);
    long[] sources = near ? nearSources : farSources;
    if (sources.length == 0 || sources[sources.length - SOURCE_WORDS] != peer) {
      sources = Arrays.copyOf(sources, sources.length + SOURCE_WORDS);
      sources[sources.length - SOURCE_WORDS] = peer;
    }
    sources[sources.length - SOURCE_WORDS + BYTES] += span.bytes();
    if (near) {
      nearSources = sources;
    } else {
      farSources = sources;
    }
  }

  @Override
  void post(OutgoingMessage message, boolean near) {
    int at = near ? outlets.length : farOutlets++;
    outlets = Arrays.copyOf(outlets, outlets.length + 1);
    System.arraycopy(outlets, at, outlets, at + 1, outlets.length - 1 - at);
    outlets[at] = message;
  }

  @Override
  void onData(int src, long bytes, long tailPs) {
    super.onData(src, bytes, tailPs);
    boolean near = rank.isNear(src);
    long[] sources = near ? nearSources : farSources;
    int source = 0;
    while (sources[source] != src) {
      source += SOURCE_WORDS;
    }
    sources[source + ARRIVED] += bytes;
    int arrived = arrivedPieces(near);
    if (arrived == (near ? nearArrived : farArrived)) {
      return;
    }
    if (near) {
      nearArrived = arrived;
    } else {
      farArrived = arrived;
    }
    if (windowed != null) {
      windowed.allowedPieces = arrived + windowed.windowPieces;
      windowed.release();
    }
    long delayPs = kernel.to(near).delayPs();
    if (delayPs == 0) {
      onUsable(near, arrived);
    } else if (hasOutlets()) {
      rank.wakeAt(
          rank.nowPs() + delayPs,
          WakeTokens.of(near ? WakeTokens.NEAR : WakeTokens.FAR, index, arrived));
    }
  }

  /** This many pieces from one medium can be passed on. With no source, they come from memory. */
  void onUsable(boolean near, int count) {
    if (near) {
      nearUsable = count;
    } else {
      farUsable = count;
    }
    if (isOrigin() && count < pieces) {
      rank.wakeAt(
          fetchedPs((double) count / pieces), WakeTokens.of(WakeTokens.NEAR, index, count + 1));
    }
    release();
  }

  /** The pieces that have come from every source on one medium. */
  private int arrivedPieces(boolean near) {
    long least = pieces;
    long[] sources = near ? nearSources : farSources;
    for (int source = 0; source < sources.length && least > 0; source += SOURCE_WORDS) {
      long arrivedBytes = sources[source + ARRIVED];
      if (arrivedBytes < sources[source + BYTES]) {
        long credited = arrivedBytes == 0 ? 0 : arrivedBytes + ROUNDING_BYTES;
        least = Math.min(least, Math.min(pieces - 1, credited * pieces / sources[source + BYTES]));
      }
    }
    return (int) least;
  }

  private void release() {
    int ready = Math.min(Math.min(nearUsable, farUsable), allowedPieces);
    if (ready <= released || !running) {
      return;
    }

    released = ready;
    // Sources stream at their own pace, so only the last piece's tail is known for certain.
    long tailPs = ready < pieces ? 0 : isOrigin() ? fetchedPs(1) : usablePs();
    for (OutgoingMessage outlet : outlets) {
      outlet.release(ready, pieces, tailPs);
    }
  }

  /** Whether what it sends comes from memory. */
  private boolean isOrigin() {
    return nearSources == NO_SOURCES && farSources == NO_SOURCES;
  }

  private boolean hasOutlets() {
    return outlets != NO_OUTLETS;
  }
}
