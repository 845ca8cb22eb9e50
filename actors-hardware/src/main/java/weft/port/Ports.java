package weft.port;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import weft.event.ChunkField;
import weft.event.Event;
import weft.event.Hash;
import weft.event.RandomStream;
import weft.event.ShardContext;
import weft.fault.LinkState;
import weft.units.Time;

/** The wires of a shard's ports, each of which its lanes share by strict priority. */
public final class Ports extends Lanes {

  /** Headers that overtake are spaced by this factor, so that data keeps a share of the link. */
  private static final double AHEAD_SPACING = 1.02;

  /** No port has more lanes than {@code mostLanes}. */
  public Ports(ShardContext context, int mostLanes) {
    super(context, mostLanes);
  }

  /** Whether the wire is free. If not, an event will come when it is. */
  public boolean claimWire(int port) {
    if (context.nowPs() >= busyUntilPs(port)) {
      return true;
    }
    if (!has(port, PortField.WAKE_SCHEDULED)) {
      set(port, PortField.WAKE_SCHEDULED, true);
      context.schedule(busyUntilPs(port), device(port), Event.of(Event.PORT_FREE, index(port), 0));
    }
    return false;
  }

  /**
   * As {@link #claimWire}, for a switch's own messages, which yield to the traffic that passes
   * through it.
   */
  public boolean claimBehindTransit(int port) {
    return !hasQueue(port) && permitted(port) && claimWire(port);
  }

  /** True if a chunk of a lane could start now without overtaking a queued chunk. */
  public boolean idleFor(int lane) {
    int port = portOf(lane);
    return context.nowPs() >= busyUntilPs(port)
        && !hasQueue(lane)
        && permitted(lane)
        && (laneCount(port) == 1 || nextToSend(port) == NONE);
  }

  /** The lane of the highest priority that has a chunk and may send it. */
  public int nextToSend(int port) {
    int lane = port;
    while (!(hasQueue(lane) && permitted(lane))) {
      if (++lane == port + laneCount(port)) {
        return NONE;
      }
    }
    return lane;
  }

  /**
   * Puts a chunk's head on the wire, and returns when its tail will have left. The tail cannot
   * leave before it has arrived; the wire is free for others in the gaps.
   */
  @CanIgnoreReturnValue
  public long transmit(int lane, int chunk) {
    int port = portOf(lane);
    PortModel model = model(port);
    long nowPs = context.nowPs();
    int wireBytes = chunks.getInt(chunk, ChunkField.WIRE_BYTES);
    long takesPs = timePs(port, wireBytes);
    if (chunks.has(chunk, ChunkField.LAST)) {
      chunks.noteHeld(chunk, device(port), index(port), nowPs + takesPs);
    }
    long tailLeavesPs = Math.max(nowPs + takesPs, chunks.get(chunk, ChunkField.TAIL_PS));
    takesPs += model.othersPerOwn() == 0 ? 0 : (long) (model.othersPerOwn() * takesPs);
    occupyUntil(port, nowPs + takesPs);
    if (portQueuedBytes(port) > 0) {
      ownDetails(port).contendedPs += takesPs;
    }
    countSent(port, model, nowPs, wireBytes);
    chunks.set(chunk, ChunkField.TAIL_PS, tailLeavesPs + model.dataDelayPs());
    chunks.add(chunk, ChunkField.PATH_PS, model.controlDelayPs());
    if (has(port, PortField.IMPAIRED)) {
      impairment(port).carry(lane, chunk);
    } else {
      deliverToPeer(lane, chunk, nowPs + model.dataDelayPs());
    }
    return tailLeavesPs;
  }

  /**
   * Sends a header or an ACK ahead of all data, and whatever the peer's pauses. Such packets are
   * small, so they slip in between those of the chunk that is on the wire.
   */
  public void transmitAhead(int port, int chunk) {
    if (down(port)) {
      drop(port, chunk, fault(port));
      return;
    }
    PortModel model = model(port);
    PortDetails details = ownDetails(port);
    int wireBytes = chunks.getInt(chunk, ChunkField.WIRE_BYTES);
    long takesPs = timePs(port, wireBytes);
    long startPs = Math.max(context.nowPs(), details.aheadUntilPs);
    details.aheadUntilPs = startPs + (long) (takesPs * AHEAD_SPACING);
    occupyUntil(port, Math.max(busyUntilPs(port), context.nowPs()) + takesPs);
    countSent(port, model, startPs, wireBytes);
    chunks.set(
        chunk,
        ChunkField.TAIL_PS,
        Math.max(startPs + takesPs, chunks.get(chunk, ChunkField.TAIL_PS))
            + model.controlDelayPs());
    chunks.add(chunk, ChunkField.PATH_PS, model.controlDelayPs());
    if (!chunks.has(chunk, ChunkField.AHEAD)) {
      takeCredit(lane(port, chunks.getInt(chunk, ChunkField.CLASS)), chunk);
    }
    scheduleArrival(port, chunk, startPs + model.controlDelayPs());
  }

  /** Sends or queues a chunk in the last lane. It is charged to no input buffer. */
  public void sendFromMemory(int port, int chunk) {
    int last = port + laneCount(port) - 1;
    chunks.set(chunk, ChunkField.CLASS, laneIndex(last));
    if (idleFor(last)) {
      transmit(last, chunk);
    } else {
      enqueue(last, chunk, NONE);
      claimWire(port);
    }
  }

  /** Makes the peer check the state of the link. */
  public void wakePeer(int port, long atPs) {
    context.schedule(
        atPs, peer(port), Event.of(Event.HEALTH, getInt(port, PortField.PEER_PORT), 0));
  }

  /** Drops a chunk at a port. */
  public void drop(int port, int chunk, int fault) {
    ownDetails(port).droppedBytes += chunks.payloadBytes(chunk);
    context.drop(chunk, fault);
  }

  public void occupyUntil(int port, long ps) {
    set(port, PortField.BUSY_UNTIL_PS, ps);
  }

  /**
   * When the queue will be empty, as adaptive routing estimates it. For a paused port this is in
   * the far future.
   */
  public long drainedAtPs(int port) {
    long atPs = busyUntilPs(port) + (long) (portQueuedBytes(port) * psPerByte(port));
    return permitted(port) ? atPs : atPs + Time.NEVER_PS / 64;
  }

  /** What waits at a port, and what its lanes' credits say is still at the peer. */
  public long backlogBytes(int port) {
    long bytes = portQueuedBytes(port);
    for (int lane = port; lane < port + laneCount(port); lane++) {
      bytes += grantedBytes(port) - get(lane, PortField.CREDIT_BYTES);
    }
    return bytes;
  }

  /** The buffer that the peer grants each lane. */
  public long grantedBytes(int port) {
    return model(port).peerCreditBytes();
  }

  /** Acts on a credit, pause, resume, watchdog or port-free event. */
  public void onControl(int port, long event) {
    int kind = Event.kind(event);
    int lane = lane(port, Event.lane(event));
    switch (kind) {
      case Event.PORT_FREE -> set(port, PortField.WAKE_SCHEDULED, false);
      case Event.CREDIT -> addCredit(lane, Event.laneBytes(event));
      case Event.PAUSE, Event.RESUME -> onPause(lane, kind == Event.PAUSE);
      case Event.PFC_WATCHDOG -> onWatchdog(lane);
      default -> throw new IllegalArgumentException("not an event for a port: " + kind);
    }
  }

  /** Gives a link a new state. Its errors are drawn from {@code seed}. */
  public void setState(int port, LinkState state, long seed) {
    boolean impaired = !state.equals(LinkState.HEALTHY);
    set(port, PortField.IMPAIRED, impaired);
    lanes(port).forEach(lane -> set(lane, PortField.DOWN, state.down()));
    long ownSeed = Hash.of(Hash.of(seed, context.nowPs()), (long) device(port) << 16 | index(port));
    ownDetails(port).impairment =
        impaired ? new LinkImpairment(this, port, state, new RandomStream(ownSeed)) : null;
  }

  /** The bytes that wait to go ahead of data. */
  long aheadBytes(int port) {
    return (long) (Math.max(0, details(port).aheadUntilPs - context.nowPs()) / psPerByte(port));
  }

  /**
   * Delivers a chunk that the link has not lost. Only such a chunk takes credit, so a loss leaks
   * none.
   */
  void deliverToPeer(int lane, int chunk, long atPs) {
    takeCredit(lane, chunk);
    scheduleArrival(lane, chunk, atPs);
  }

  private void scheduleArrival(int port, int chunk, long atPs) {
    context.schedule(
        atPs, peer(port), Event.of(Event.CHUNK, getInt(port, PortField.PEER_PORT), chunk));
  }

  private void countSent(int port, PortModel model, long startPs, int wireBytes) {
    increase(port, PortField.SENT_WIRE_BYTES, wireBytes);
    model.meter().add(startPs, startPs + (long) (wireBytes * model.psPerByte()), model.width());
    context.counters().chunkHops++;
  }

  /** A device takes in what is meant for itself at line rate, and so needs no buffer for it. */
  private void takeCredit(int lane, int chunk) {
    if (chunks.get(chunk, ChunkField.VIA) != farDevice(portOf(lane))) {
      addCredit(lane, -chunks.get(chunk, ChunkField.WIRE_BYTES));
    }
  }
}
