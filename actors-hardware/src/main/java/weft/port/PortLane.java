package weft.port;

import org.jspecify.annotations.Nullable;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.ReadAhead;
import weft.units.Time;

/**
 * One virtual lane of a port: its output queue, its permission to send, and the count of buffered
 * bytes that came in by it.
 */
public final class PortLane {
  /** The {@link ChunkField#INGRESS} of a chunk that waits in a GPU's memory. */
  public static final int FROM_MEMORY = (int) ChunkField.INGRESS.mask();

  private final Port port;
  private final int index;
  private final @Nullable PortLane lower;

  private long creditBytes;
  private boolean paused;
  private boolean discarding;
  private boolean watchdogSet;
  private long stoppedAtPs;
  private int queueHead = ChunkPool.NONE;
  private int queueTail = ChunkPool.NONE;
  private long queuedBytes;

  private long heldBytes;
  private long heldAtPauseBytes;
  private long headroomBytes;
  private long owedCreditBytes;
  private boolean pausingPeer;

  PortLane(Port port, int index, PortModel model) {
    this.port = port;
    this.index = index;
    this.creditBytes = model.peerCreditBytes();
    this.lower = index + 1 < model.lanes() ? new PortLane(port, index + 1, model) : null;
  }

  public int index() {
    return index;
  }

  /** The lane of the next lower priority. */
  public @Nullable PortLane lower() {
    return lower;
  }

  void readAhead(int depth) {
    ReadAhead.touch(creditBytes + queueHead);
    ReadAhead.touch(lower);
    if (depth > 0 && hasQueue()) {
      port.context().chunks().readAhead(queueHead);
    }
  }

  /** Whether the peer lets this lane send. A dead link holds nothing back. */
  public boolean permitted() {
    return (!paused && creditBytes > 0) || port.down();
  }

  /** True from a trip of the PFC watchdog until the peer resumes the lane. */
  public boolean discarding() {
    return discarding;
  }

  public boolean hasQueue() {
    return queueHead != ChunkPool.NONE;
  }

  /** The oldest chunk that waits; {@link ChunkPool#next} leads to the others. */
  public int queueHead() {
    return queueHead;
  }

  public long queuedBytes() {
    return queuedBytes;
  }

  /** Queues a chunk, and charges it to the buffer of its ingress lane, if it has one. */
  public void enqueue(ChunkPool chunks, int chunk, @Nullable PortLane ingress) {
    int wireBytes = chunks.getInt(chunk, ChunkField.WIRE_BYTES);
    chunks.setNext(chunk, ChunkPool.NONE);
    chunks.set(chunk, ChunkField.INGRESS, ingress == null ? FROM_MEMORY : ingress.portIndex());
    if (ingress != null) {
      chunks.set(chunk, ChunkField.INGRESS_LANE, ingress.index);
      ingress.heldBytes += wireBytes;
    }
    if (hasQueue()) {
      chunks.setNext(queueTail, chunk);
    } else {
      queueHead = chunk;
    }
    queueTail = chunk;
    queuedBytes += wireBytes;
    port.countQueued(wireBytes);
  }

  /** Takes the oldest chunk off the queue, and gives its room back to {@code ingress}. */
  public void dequeue(ChunkPool chunks, @Nullable PortLane ingress) {
    int wireBytes = chunks.getInt(queueHead, ChunkField.WIRE_BYTES);
    queueHead = chunks.next(queueHead);
    if (hasQueue()) {
      chunks.readAhead(queueHead);
    }
    queuedBytes -= wireBytes;
    if (ingress != null) {
      ingress.heldBytes -= wireBytes;
    }
    port.countQueued(-wireBytes);
  }

  /** Sends PAUSE or RESUME to the peer, if that changes the peer's state. */
  public void pausePeer(boolean pause) {
    if (pause != pausingPeer) {
      pausingPeer = pause;
      heldAtPauseBytes = heldBytes;
      port.context().counters().pfcPauses += pause ? 1 : 0;
      port.sendControl(pause ? Event.PAUSE : Event.RESUME, index, 0);
    }
  }

  /** Resets credits and pauses, as link training does. */
  public void retrain() {
    creditBytes = port.model().peerCreditBytes();
    owedCreditBytes = 0;
    paused = false;
    pausingPeer = false;
  }

  long spentCreditBytes() {
    return port.model().peerCreditBytes() - creditBytes;
  }

  Port port() {
    return port;
  }

  /** The chunk that was queued last. There must be a queue. */
  int queueTail() {
    return queueTail;
  }

  /** The part of {@link #heldBytes} that is in the headroom, and not in the shared pool. */
  long headroomBytes() {
    return headroomBytes;
  }

  void holdInHeadroom(long bytes) {
    headroomBytes += bytes;
  }

  int portIndex() {
    return port.index();
  }

  boolean pausingPeer() {
    return pausingPeer;
  }

  long heldBytes() {
    return heldBytes;
  }

  /** Whether what has come since the pause, if there is one, stays within a headroom. */
  boolean fitsHeadroom(int wireBytes, long roomBytes) {
    return !pausingPeer || heldBytes - heldAtPauseBytes + wireBytes <= roomBytes;
  }

  /** Adds to the credit that the peer has not yet been given back, and returns the sum. */
  long oweCredit(int bytes) {
    owedCreditBytes += bytes;
    return owedCreditBytes;
  }

  void returnCredit() {
    port.sendControl(Event.CREDIT, index, owedCreditBytes);
    owedCreditBytes = 0;
  }

  void addCredit(long bytes) {
    if ((creditBytes > 0) != (creditBytes + bytes > 0)) {
      countStop(bytes < 0);
    }
    creditBytes += bytes;
  }

  void onPause(boolean pause) {
    if (pause || paused) {
      countStop(pause);
    }
    paused = pause;
    discarding = false;
    if (!watchdogSet) {
      onWatchdog();
    }
  }

  /** Starts to discard if the pause has lasted too long. Otherwise schedules the next check. */
  void onWatchdog() {
    long watchdogPs = port.model().watchdogPs();
    watchdogSet =
        paused && port.context().nowPs() - stoppedAtPs < watchdogPs && watchdogPs != Time.NEVER_PS;
    if (watchdogSet) {
      port.context()
          .schedule(
              stoppedAtPs + watchdogPs,
              port.device(),
              Event.ofLane(Event.PFC_WATCHDOG, port.index(), index, 0));
    } else if (paused && watchdogPs != Time.NEVER_PS) {
      discarding = true;
      port.context().counters().pfcWatchdogTrips++;
    }
  }

  /** Time counts as stopped only after the last chunk has left. */
  private void countStop(boolean begins) {
    if (begins) {
      stoppedAtPs = port.context().nowPs();
    } else {
      port.countStopped(
          Math.max(0, port.context().nowPs() - Math.max(stoppedAtPs, port.busyUntilPs())));
    }
  }
}
