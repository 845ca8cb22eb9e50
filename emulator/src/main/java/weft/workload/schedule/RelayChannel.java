package weft.workload.schedule;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import weft.event.ReadAhead;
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

  /** From a message to its sender, port and lane. */
  private static final int OUTLET_DEPTH = 3;

  /** With these, turns change a collective's time by 2% at most. A window would feel them more. */
  private static final int FEWEST_PIECES_FOR_TURNS = 64;

  private static final int PIECES_PER_TURN = 16;
  private static final int MANY_OUTLETS = 8;
  private static final int UNBOUNDED = Integer.MAX_VALUE;

  /** A source is its peer, the bytes that it will send, and those that have come. */
  private static final int SOURCE_WORDS = 3;

  private static final int BYTES = 1;
  private static final int ARRIVED = 2;
  private static final long[] NO_SOURCES = {};
  private static final OutgoingMessage[] NO_OUTLETS = {};

  private final int pieces;

  /**
   * The stripes of a long stream take so many turns. Each is sent only with every such piece, and
   * then as far as its next turn. So the receiver has each piece as early as before, from fewer
   * chunks.
   */
  private final int turns;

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

  RelayChannel(Rank rank, Kernel kernel, int index, int pieces, int stripes) {
    super(rank, kernel, index);
    this.turns =
        pieces < FEWEST_PIECES_FOR_TURNS || kernel.windowBytes() != Kernel.NO_WINDOW
            ? 1
            : Math.min(stripes, pieces / PIECES_PER_TURN);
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
    for (int at = 0; at < outlets.length && !isOrigin(); at++) {
      outlets[at].markRelayed();
    }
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
    sources[sources.length - SOURCE_WORDS + BYTES] += bytesOf(span);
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
  void onData(int src, boolean near, long bytes, long tailPs) {
    super.onData(src, near, bytes, tailPs);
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

  @Override
  void readAhead(int depth, boolean willSend) {
    super.readAhead(depth, willSend);
    ReadAhead.touch(farOutlets);
    ReadAhead.touch(windowed);
    if (depth > 0 && willSend) {
      readOutletsAhead(depth - 1);
    } else if (depth > 0) {
      for (int source = 0; source < nearSources.length; source += 2 * SOURCE_WORDS) {
        ReadAhead.touch(nearSources[source + ARRIVED]);
      }
      ReadAhead.touch(farSources.length);
    }
  }

  private void readOutletsAhead(int depth) {
    for (int at = 0; at < outlets.length; at++) {
      if (turns == 1 || at < farOutlets || dueOn(at - farOutlets, released) == released) {
        outlets[at].readAhead(depth);
      }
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

    int before = released;
    released = ready;
    // The engine cannot foresee which arrival completes a piece at a switch.
    for (int depth = 0; depth <= OUTLET_DEPTH && outlets.length >= MANY_OUTLETS; depth++) {
      readOutletsAhead(depth);
    }
    // Sources stream at their own pace, so only the last piece's tail is known for certain.
    long tailPs = ready < pieces ? 0 : isOrigin() ? fetchedPs(1) : usablePs();
    for (int at = 0; at < outlets.length; at++) {
      int due = at < farOutlets ? ready : dueOn(at - farOutlets, ready);
      if (at < farOutlets || due > dueOn(at - farOutlets, before)) {
        outlets[at].release(due, pieces, tailPs);
      }
    }
  }

  /** The pieces that a stripe has sent when so many are ready. The last few go one by one. */
  private int dueOn(int stripe, int ready) {
    return turns == 1 || ready == 0 || ready >= pieces - turns
        ? ready
        : Math.min(pieces - turns, ready + Math.floorMod(stripe + 1 - ready, turns));
  }

  /** Whether what it sends comes from memory. */
  private boolean isOrigin() {
    return nearSources.length + farSources.length == 0;
  }

  private boolean hasOutlets() {
    return outlets.length > 0;
  }
}
