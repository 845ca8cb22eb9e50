package weft.collective;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.collective.Step.Effect;
import weft.program.Rank;
import weft.program.Relay;

/**
 * A lane that streams. Each of its messages, in or out, is the same number of pieces, and a piece
 * goes out once it has come from every source and the kernel has had its time.
 */
final class RelayLane extends Lane {
  static final int PIECES_PER_WINDOW = 8;

  /** Two messages from one source are cut apart, so their sum can be this short of a piece. */
  private static final int ROUNDING_BYTES = 2;

  private static final int UNBOUNDED = Integer.MAX_VALUE;

  private final int pieces;

  /** The pieces that go over NVLink together. */
  private final int nearStride;

  /**
   * Linked lists. At scale every object that a piece touches is a cache miss, so each medium's are
   * reached without the other's.
   */
  private @Nullable Source nearSources;

  private @Nullable Source farSources;
  private @Nullable Outlet nearOutlets;
  private @Nullable Outlet farOutlets;

  /** The lane whose pieces this one's arrivals make room for at a switch. */
  private @Nullable RelayLane windowed;

  private int windowPieces = UNBOUNDED;
  private int allowedPieces;
  private int nearArrived;
  private int farArrived;
  private int nearUsable;
  private int farUsable;
  private int released;

  private static final class Source {
    final int peer;
    final @Nullable Source next;
    long bytes;
    long arrivedBytes;

    Source(int peer, @Nullable Source next) {
      this.peer = peer;
      this.next = next;
    }
  }

  private static final class Outlet {
    final Relay message;
    final long bytes;
    @Nullable Outlet next;

    Outlet(Relay message, long bytes) {
      this.message = message;
      this.bytes = bytes;
    }
  }

  RelayLane(Rank rank, Kernel kernel, int index, int pieces, int nearStride) {
    super(rank, kernel, index);
    this.nearStride = nearStride;
    this.pieces = pieces;
  }

  /** Keeps this lane within the kernel's window of what has come back by another. */
  void limitBy(RelayLane returning, long streamBytes) {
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
    nearSources = null;
    farSources = null;
    nearOutlets = null;
    farOutlets = null;
    released = 0;
    super.begin(schedule);
    nearArrived = arrivedPieces(true);
    farArrived = arrivedPieces(false);
    nearUsable = nearArrived;
    farUsable = farArrived;
    if (isOrigin() && hasOutlets() && kernel.lanePsPerByte() > 0) {
      onUsable(true, Math.min(pieces, originStride()));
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
    Source latest = near ? nearSources : farSources;
    Source source = latest != null && latest.peer == peer ? latest : new Source(peer, latest);
    source.bytes += span.bytes();
    if (near) {
      nearSources = source;
    } else {
      farSources = source;
    }
  }

  @Override
  void post(Relay message, long bytes, boolean near) {
    Outlet added = new Outlet(message, bytes);
    Outlet last = near ? nearOutlets : farOutlets;
    while (last != null && last.next != null) {
      last = last.next;
    }
    if (last != null) {
      last.next = added;
    } else if (near) {
      nearOutlets = added;
    } else {
      farOutlets = added;
    }
  }

  @Override
  void onData(int src, long bytes, long tailPs) {
    super.onData(src, bytes, tailPs);
    boolean near = rank.isNear(src);
    Source source = Objects.requireNonNull(near ? nearSources : farSources);
    while (source.peer != src) {
      source = Objects.requireNonNull(source.next);
    }
    source.arrivedBytes += bytes;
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
          rank.nowPs() + delayPs, Tokens.of(near ? Tokens.NEAR : Tokens.FAR, index, arrived));
    }
  }

  /** So many pieces from one medium can be passed on. With no source, they come from memory. */
  void onUsable(boolean near, int count) {
    if (near) {
      nearUsable = count;
    } else {
      farUsable = count;
    }
    if (isOrigin() && count < pieces) {
      rank.wakeAt(
          fetchedPs((double) count / pieces),
          Tokens.of(Tokens.NEAR, index, Math.min(pieces, count + originStride())));
    }
    release();
  }

  /** The pieces that have come from every source on one medium. */
  private int arrivedPieces(boolean near) {
    long least = pieces;
    for (Source source = near ? nearSources : farSources; source != null; source = source.next) {
      if (source.arrivedBytes < source.bytes) {
        long credited = source.arrivedBytes == 0 ? 0 : source.arrivedBytes + ROUNDING_BYTES;
        least = Math.min(least, Math.min(pieces - 1, credited * pieces / source.bytes));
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
    // Sources stream at their own pace, so only the last piece's tail is known for certain.
    long tailPs = ready < pieces ? 0 : isOrigin() ? fetchedPs(1) : usablePs();
    releaseTo(farOutlets, ready, tailPs);
    int nearReady = ready == pieces ? ready : ready - ready % nearStride;
    if (nearReady > before) {
      releaseTo(nearOutlets, nearReady, tailPs);
    }
  }

  private void releaseTo(@Nullable Outlet first, int count, long tailPs) {
    for (Outlet outlet = first; outlet != null; outlet = outlet.next) {
      outlet.message.release(outlet.bytes * count / pieces, tailPs);
    }
  }

  /** Whether what it sends comes from memory. */
  private boolean isOrigin() {
    return nearSources == null && farSources == null;
  }

  private boolean hasOutlets() {
    return nearOutlets != null || farOutlets != null;
  }

  private int originStride() {
    return farOutlets == null ? nearStride : 1;
  }
}
