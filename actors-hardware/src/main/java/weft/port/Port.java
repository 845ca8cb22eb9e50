package weft.port;

import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.Tally;
import weft.event.Timeline;
import weft.topology.Link;

/** One end of a link: the sender towards its peer, and the account of what waits from that peer. */
public final class Port {
  private final Timeline timeline;
  private final Tally tally;
  private final PortModel model;
  private final int device;
  private final int index;
  private final int peer;
  private final int peerPort;

  private long busyUntilPs;
  private long creditBytes;
  private boolean paused;
  private boolean wakeScheduled;
  private int queueHead = ChunkPool.NONE;
  private int queueTail = ChunkPool.NONE;
  private long queuedBytes;

  private long heldBytes;
  private long owedCreditBytes;
  private boolean pausingPeer;

  private long sentWireBytes;
  private long maxQueueBytes;
  private long pausesReceived;

  public Port(Timeline timeline, Tally tally, PortModel model, int device, int index, Link link) {
    this.timeline = timeline;
    this.tally = tally;
    this.model = model;
    this.device = device;
    this.index = index;
    this.peer = link.peer();
    this.peerPort = link.peerPort();
    this.creditBytes = model.peerCreditBytes();
  }

  /** Whether a chunk can start now. */
  public boolean ready() {
    return permitted() && timeline.nowPs() >= busyUntilPs;
  }

  /**
   * Asks for an event once the wire is free. A port that is paused or out of credit needs none: its
   * peer's next word is one.
   */
  public void wakeWhenFree() {
    if (!wakeScheduled && permitted() && busyUntilPs > timeline.nowPs()) {
      wakeScheduled = true;
      timeline.schedule(busyUntilPs, device, Event.of(Event.PORT_FREE, index, 0));
    }
  }

  /**
   * Puts a chunk's head on the wire, and returns when its tail will have left. The tail cannot
   * leave before it has arrived; the wire is free for others in the gaps.
   */
  public long transmit(int chunk) {
    ChunkPool chunks = timeline.chunks();
    long nowPs = timeline.nowPs();
    int wireBytes = chunks.wireBytes(chunk);
    busyUntilPs = nowPs + (long) (wireBytes * model.psPerByte() + 0.5);
    creditBytes -= wireBytes;
    sentWireBytes += wireBytes;
    tally.chunkHops++;
    long tailLeavesPs = Math.max(busyUntilPs, chunks.tailPs(chunk));
    chunks.setTailPs(chunk, tailLeavesPs + model.dataDelayPs());
    chunks.addPathPs(chunk, model.controlDelayPs());
    timeline.schedule(nowPs + model.dataDelayPs(), peer, Event.of(Event.CHUNK, peerPort, chunk));
    return tailLeavesPs;
  }

  /** Acts on a credit, pause, resume or port-free event. */
  public void onControl(long event) {
    switch (Event.kind(event)) {
      case Event.PORT_FREE -> wakeScheduled = false;
      case Event.CREDIT -> creditBytes += Event.value(event);
      case Event.RESUME -> paused = false;
      case Event.PAUSE -> {
        paused = true;
        pausesReceived++;
      }
      default ->
          throw new IllegalArgumentException("not an event for a port: " + Event.kind(event));
    }
  }

  public boolean hasQueue() {
    return queueHead != ChunkPool.NONE;
  }

  /** Queues a chunk for this port, at the expense of its input. False if that input is full. */
  public boolean enqueue(int chunk, Port ingress) {
    ChunkPool chunks = timeline.chunks();
    int wireBytes = chunks.wireBytes(chunk);
    FlowControl flowControl = ingress.model.flowControl();
    if (ingress.heldBytes + wireBytes > flowControl.capacityBytes()) {
      return false;
    }
    chunks.setQueued(chunk, ChunkPool.NONE, ingress.index);
    if (hasQueue()) {
      chunks.setQueued(queueTail, chunk, chunks.ingress(queueTail));
    } else {
      queueHead = chunk;
    }
    queueTail = chunk;
    queuedBytes += wireBytes;
    maxQueueBytes = Math.max(maxQueueBytes, queuedBytes);
    ingress.heldBytes += wireBytes;
    flowControl.onEnqueue(ingress);
    return true;
  }

  /** Takes the oldest chunk off the queue, and gives its room back to its input. */
  public int dequeue(Port[] ports) {
    ChunkPool chunks = timeline.chunks();
    int chunk = queueHead;
    int wireBytes = chunks.wireBytes(chunk);
    queueHead = chunks.next(chunk);
    if (hasQueue()) {
      chunks.prefetch(queueHead);
    }
    queuedBytes -= wireBytes;
    Port ingress = ports[chunks.ingress(chunk)];
    ingress.heldBytes -= wireBytes;
    ingress.onDeparture(wireBytes);
    return chunk;
  }

  /** A chunk that came in by this port is leaving the switch. */
  public void onDeparture(int wireBytes) {
    model.flowControl().onDeparture(this, wireBytes);
  }

  public int index() {
    return index;
  }

  public long sentWireBytes() {
    return sentWireBytes;
  }

  public long maxQueueBytes() {
    return maxQueueBytes;
  }

  public long pausesReceived() {
    return pausesReceived;
  }

  long heldBytes() {
    return heldBytes;
  }

  boolean pausingPeer() {
    return pausingPeer;
  }

  void pausePeer() {
    pausingPeer = true;
    tally.pfcPauses++;
    tellPeer(Event.PAUSE, 0);
  }

  void resumePeer() {
    pausingPeer = false;
    tellPeer(Event.RESUME, 0);
  }

  /** Adds to the credit that the peer has not yet been given back, and returns the sum. */
  long oweCredit(int bytes) {
    owedCreditBytes += bytes;
    return owedCreditBytes;
  }

  void returnCredit() {
    tellPeer(Event.CREDIT, owedCreditBytes);
    owedCreditBytes = 0;
  }

  private boolean permitted() {
    return !paused && creditBytes > 0;
  }

  private void tellPeer(int kind, long value) {
    timeline.schedule(
        timeline.nowPs() + model.controlDelayPs(), peer, Event.of(kind, peerPort, value));
  }
}
