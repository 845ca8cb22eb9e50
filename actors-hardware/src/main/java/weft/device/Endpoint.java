package weft.device;

import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weft.event.ChunkField;
import weft.event.Event;
import weft.event.ReadAhead;
import weft.event.ShardContext;
import weft.port.DevicePorts;
import weft.program.Encoding;
import weft.program.OutgoingMessage;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.routing.MeshRouter;
import weft.transport.ChunkSizes;
import weft.transport.Transport;
import weft.transport.TransportModel;

/**
 * A program and its transport. Every GPU has one, and so does a switch that does in-network
 * reduction.
 */
class Endpoint implements Rank, Transport.Listener {
  private static final int UNMARKED = 0;
  private static final int MARKS = 0x7fff;

  final ShardContext context;
  private final int id;
  private final Supplier<ChunkSizes> chunkSizes;
  private final Transport transport;

  /** Null while the device is dead or has no part in the job. */
  private @Nullable RankProgram program;

  /** Goes into the port of its own timers, so that those of an earlier attempt wake nobody. */
  private int attemptMark = UNMARKED;

  Endpoint(TransportModel model, int id, DevicePorts ports, @Nullable MeshRouter router) {
    this.context = model.context();
    this.id = id;
    this.chunkSizes = model.chunkSizes();
    this.transport = new Transport(model, id, ports, router, this);
  }

  @Override
  public final int id() {
    return id;
  }

  @Override
  public final long nowPs() {
    return context.nowPs();
  }

  @Override
  public final boolean isNear(int peer) {
    return transport.isNear(peer);
  }

  @Override
  public final int chunkBytes() {
    return chunkSizes.get().fabricBytes();
  }

  @Override
  public final void sendAcknowledged(
      int peer, int queuePair, int trafficClass, long tag, long bytes) {
    transport.open(peer, queuePair, trafficClass, tag, bytes, Encoding.PLAIN, true).release(0);
  }

  @Override
  public final OutgoingMessage open(
      int peer, int queuePair, long tag, long bytes, Encoding encoding) {
    return transport.open(peer, queuePair, 0, tag, bytes, encoding, false);
  }

  /** A switch does none of the GPUs' work. */
  @Override
  public long compute(long workPs) {
    return 0;
  }

  @Override
  public final void wakeAt(long atPs, long token) {
    schedule(atPs, id, attemptMark, token);
  }

  @Override
  public final long signalDelayPs() {
    return context.signalDelayPs();
  }

  @Override
  public final void signal(int peer, long token) {
    schedule(nowPs() + context.signalDelayPs(), peer, UNMARKED, token);
  }

  @Override
  public final void onData(int src, long tag, long bytes, long tailPs) {
    Objects.requireNonNull(program).onData(this, src, tag, bytes, tailPs);
  }

  @Override
  public final void onSent(long tag, long tailPs) {
    Objects.requireNonNull(program).onSent(this, tag, tailPs);
  }

  @Override
  public final void onAcknowledged(long tag) {
    Objects.requireNonNull(program).onAcknowledged(this, tag);
    onProgress(program);
  }

  /** Begins an attempt at the job; with no program, it takes no part. */
  final void start(int attempt, @Nullable RankProgram started) {
    if (started == null) {
      halt();
      return;
    }
    program = started;
    attemptMark = 1 + Math.floorMod(attempt, MARKS);
    transport.begin(attempt);
    started.onStart(this);
    onProgress(started);
  }

  final boolean programOutlivesGpu() {
    return program != null && program.outlivesGpu();
  }

  public final void reconnect() {
    transport.reconnect();
  }

  final void postponeControls(long byPs) {
    transport.postponeControls(byPs);
  }

  final void halt() {
    stop(false);
  }

  final void stop(boolean byPlan) {
    program = null;
    transport.halt(byPlan);
  }

  /** Acts on a timer, or an event that carries a chunk. Returns whether to {@link #sendReady}. */
  final boolean onTransportEvent(long event) {
    if (Event.kind(event) != Event.WAKE) {
      return transport.onEvent(event);
    }
    if (program != null && (Event.port(event) == attemptMark || Event.port(event) == UNMARKED)) {
      program.onWake(this, Event.value(event));
      onProgress(program);
    }
    return true;
  }

  /** See {@link ReadAhead}. */
  public void readAhead(int depth, long event) {
    if (program == null) {
      return;
    }
    transport.readAhead(depth - 1, event);
    if (Event.kind(event) == Event.WAKE) {
      program.readAheadOfWake(depth - 1, Event.value(event));
    } else if (Event.kind(event) == Event.CHUNK) {
      program.readAheadOfData(depth - 1, context.chunks().get(Event.chunk(event), ChunkField.TAG));
    }
  }

  /** A port may have become free. */
  final void wake(int port) {
    transport.wake(port);
  }

  /** Sends what can be sent now. */
  final void sendReady() {
    transport.sendReady();
  }

  final void reroute() {
    transport.reroute();
  }

  /** Called wherever the program may have come to its end. */
  void onProgress(RankProgram moved) {
    // The job does not wait for a switch's program to end.
  }

  /**
   * A timer counts as progress, so that the watchdog does not fire while a program waits for it.
   */
  private void schedule(long atPs, int device, int mark, long token) {
    context.counters().noteProgress(device, atPs);
    context.schedule(atPs, device, Event.of(Event.WAKE, mark, token));
  }
}
