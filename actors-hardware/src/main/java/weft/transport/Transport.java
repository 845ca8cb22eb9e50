package weft.transport;

import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.Field;
import weft.event.Hash;
import weft.port.Port;
import weft.program.Encoding;
import weft.program.Relay;
import weft.routing.MeshRouter;
import weft.scenario.RecoverySpec;

/**
 * One device's messages, out and in. A GPU's go over NVLink within its node, and through its NIC
 * otherwise. A switch that sums talks to its neighbours alone.
 */
public final class Transport {
  private static final int NO_ATTEMPT = -1;

  private final TransportModel model;
  private final ChunkPool chunks;
  private final int device;
  private final Listener listener;
  private final Port[] ports;
  private final @Nullable Nic nic;

  private final @Nullable MeshSender mesh;
  private final Receiver receiver;

  /** By port, made when first needed. */
  private PortSender @Nullable [] direct;

  private @Nullable Sender whole;
  private @Nullable Sender nvlink;

  /** Those with news. A look at any other would only be a cache miss. */
  private @Nullable Sender firstListed;

  private @Nullable Sender lastListed;
  private int attempt = NO_ATTEMPT;
  private int messages;

  /** Hears what becomes of the messages. */
  public interface Listener {
    void onData(int src, long tag, long bytes, long tailPs);

    void onSent(long tag, long tailPs);

    void onAcknowledged(long tag);
  }

  /** {@code router} is that of a GPU in a routed domain. */
  public Transport(
      TransportModel model,
      int device,
      Port[] ports,
      @Nullable MeshRouter router,
      Listener listener) {
    this.model = model;
    this.chunks = model.site().chunks();
    this.device = device;
    this.listener = listener;
    this.ports = ports;
    boolean isGpu = device < model.site().gpus();
    int planes = isGpu ? model.detours().planes() : 0;
    this.nic =
        planes == 0
            ? null
            : planes == 1
                ? new Nic(model, this, ports[0])
                : new MultiPlaneNic(
                    model,
                    this,
                    Stream.of(ports).limit(planes).filter(Objects::nonNull).toArray(Port[]::new));
    this.mesh = router == null ? null : new MeshSender(model, this, router);
    this.nvlink = mesh;
    this.receiver = new Receiver(model, this);
  }

  /**
   * Starts afresh for an attempt at the job. What is left of earlier ones is dropped on arrival.
   */
  public void begin(int number) {
    halt();
    attempt = number;
  }

  /** Forgets every message, and takes no more. */
  public void halt() {
    attempt = NO_ATTEMPT;
    Stream.concat(Stream.of(nic, nvlink, whole), Stream.ofNullable(direct).flatMap(Stream::of))
        .filter(Objects::nonNull)
        .forEach(Sender::abandon);
    receiver.abandon();
  }

  /** A new message, of which nothing is released yet. One to itself turns in the NVSwitches. */
  public Relay open(
      int peer,
      int queuePair,
      int trafficClass,
      long tag,
      long bytes,
      Encoding encoding,
      boolean acknowledged) {
    if (bytes <= 0 || (peer == device && model.detours().nvSwitches() == 0)) {
      throw new IllegalArgumentException(
          "gpu/" + device + " cannot send " + bytes + " bytes to gpu/" + peer);
    }
    Sender sender = senderTo(peer);
    if (sender instanceof NvLinkSender
        && !encoding.striped()
        && model.detours().hasAllLinks(device, peer, model.site().nowPs())) {
      whole = whole == null ? new WholeChunkSender(model, this, nvSwitchPorts()) : whole;
      sender = whole;
    }
    long packets = Math.max(1, bytes / model.framing().mtuBytes());
    int parts = sender instanceof Nic ? (int) Math.min(model.queuePairs(), packets) : 1;
    Message message =
        new Message(
            sender,
            new Transfer.Head(
                messages++, peer, flowLabel(peer, queuePair, 0), trafficClass, tag, encoding),
            bytes,
            parts);
    message.unacknowledgedBytes = acknowledged ? bytes : 0;
    sender.open(message, message);
    for (int part = 1; part < parts; part++) {
      sender.open(
          message,
          new Transfer(
              new Transfer.Head(
                  messages++, peer, flowLabel(peer, queuePair, part), trafficClass, tag, encoding),
              bytes * (part + 1) / parts - bytes * part / parts));
    }
    return message;
  }

  /**
   * Acts on an event that carries a chunk, or on one of the transport's timers. Returns whether to
   * {@link #pump}.
   */
  public boolean onEvent(long event) {
    int kind = Event.kind(event);
    if (kind == Event.PACE) {
      Objects.requireNonNull(nic).onPace((int) Event.value(event));
      return true;
    }
    if (kind == Event.TIMEOUT) {
      receiver.onTimeout(Event.value(event));
      return false;
    }
    int chunk = Event.chunk(event);
    int dst = chunks.getInt(chunk, Field.DST);
    if (kind == Event.CHUNK && dst != device) {
      chunks.set(chunk, Field.VIA, dst);
      senderTo(dst).pass(chunk);
      return true;
    }
    if (chunks.get(chunk, Field.ATTEMPT) != attempt) {
      model.site().tally().droppedBytes += kind == Event.CHUNK ? chunks.get(chunk, Field.BYTES) : 0;
      chunks.free(chunk);
      return false;
    }
    switch (kind) {
      case Event.CHUNK -> receiver.onChunk(chunk);
      case Event.LOST -> receiver.onLost(chunk);
      case Event.RESEND -> {
        senderTo(dst).onResend(chunk, goesBackTo(dst));
        chunks.free(chunk);
      }
      default -> {
        return onAck(chunk, dst);
      }
    }
    return true;
  }

  /** Has the senders that use a port look at it again, at the next {@link #pump}. */
  public void wake(int port) {
    if (direct != null) {
      wake(direct[port]);
    }
    if (port < model.detours().planes()) {
      wake(nic);
    } else {
      wake(nvlink);
      wake(whole);
    }
  }

  /** Sends what can be sent now. */
  public void pump() {
    do {
      pumpListed();
    } while (mesh != null && mesh.unparkOne());
  }

  /** Follows a change of the routes. */
  public void reroute() {
    Objects.requireNonNull(mesh).unparkAll();
  }

  private int flowLabel(int peer, int queuePair, int part) {
    return (int) Hash.of((long) device << 32 | peer, (long) part << 32 | queuePair);
  }

  private Port[] nvSwitchPorts() {
    return Arrays.copyOfRange(
        ports, model.detours().planes(), model.detours().planes() + model.detours().nvSwitches());
  }

  private void wake(@Nullable Sender sender) {
    if (sender != null && sender.blocked) {
      list(sender);
    }
  }

  private void pumpListed() {
    for (Sender sender = firstListed; sender != null; sender = firstListed) {
      sender.pump();
      sender.listed = false;
      firstListed = sender.nextListed;
    }
  }

  /** Whether NVLink leads to a peer. */
  public boolean isNear(int peer) {
    return model.detours().overNvLink(device, peer);
  }

  void list(Sender sender) {
    if (sender.listed) {
      return;
    }
    sender.listed = true;
    sender.nextListed = null;
    if (firstListed == null) {
      firstListed = sender;
    } else {
      Objects.requireNonNull(lastListed).nextListed = sender;
    }
    lastListed = sender;
  }

  int device() {
    return device;
  }

  int attempt() {
    return attempt;
  }

  Listener listener() {
    return listener;
  }

  Sender nvlink() {
    nvlink = nvlink == null ? new NvLinkSender(model, this, nvSwitchPorts()) : nvlink;
    return nvlink;
  }

  /** Whether the connection with a peer recovers by go-back-N. */
  boolean goesBackTo(int peer) {
    return model.recovery().retransmission() == RecoverySpec.Retransmission.GO_BACK_N
        && !isNear(peer);
  }

  /**
   * One that changes nothing must not pump, or asking for more of them could reorder sends at one
   * instant.
   */
  private boolean onAck(int chunk, int dst) {
    long bytes = chunks.get(chunk, Field.MESSAGE_BYTES);
    boolean unparked = chunks.has(chunk, Field.ECHO) && Objects.requireNonNull(nic).onEcho(chunk);
    int number = chunks.getInt(chunk, Field.MESSAGE);
    chunks.free(chunk);
    boolean completed = bytes > 0 && senderTo(dst).onAck(number, bytes);
    return unparked || completed;
  }

  private Sender senderTo(int peer) {
    boolean near = isNear(peer);
    boolean toStorage = peer >= model.site().gpus() && model.detours().isStorage(peer);
    if (nic != null && !near && !toStorage) {
      return nic;
    }
    if (Math.max(device, peer) < model.site().gpus()) {
      return nvlink();
    }
    int port = toStorage ? ports.length - 1 : 0;
    while (!toStorage && (ports[port] == null || ports[port].peer() != peer)) {
      port++;
    }
    direct = direct == null ? new PortSender[ports.length] : direct;
    direct[port] = direct[port] == null ? new PortSender(model, this, ports[port]) : direct[port];
    return direct[port];
  }
}
