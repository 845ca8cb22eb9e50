package weft.transport;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.event.Hash;
import weft.event.MessageLog;
import weft.event.ReadAhead;
import weft.event.TrafficCounters;
import weft.port.DevicePorts;
import weft.port.Ports;
import weft.program.Encoding;
import weft.program.OutgoingMessage;
import weft.routing.Ecmp;
import weft.routing.MeshRouter;
import weft.topology.Topology;

/**
 * Sends and receives one device's messages. A GPU uses NVLink within its node, and its NIC
 * otherwise. A switch that reduces talks only to its neighbours.
 */
public final class Transport {
  /** For a device that serves several jobs, each in an attempt of its own. */
  public static final int ANY_ATTEMPT = -2;

  private static final int NO_ATTEMPT = -1;

  private final TransportModel model;
  private final ChunkPool chunks;
  private final int device;
  private final int planes;
  private final Listener listener;
  private final DevicePorts ports;
  private final @Nullable Nic nic;

  private final @Nullable MeshSender mesh;

  private final MessageLog log;

  /** The senders of single ports, each made when first needed. */
  private Sender @Nullable [] direct;

  /** Made when a chunk first needs more than to be handed to the program. */
  private @Nullable Receiver receiver;

  private @Nullable Sender whole;
  private @Nullable Sender nvlink;

  /**
   * The list of senders that may be able to send. Visiting the others would only cost cache misses.
   */
  private @Nullable Sender firstReady;

  private @Nullable Sender lastReady;
  private int attempt = NO_ATTEMPT;
  private boolean stoppedByPlan;

  private int messages;

  /** Is told when data arrives, and when a message is sent or acknowledged. */
  public interface Listener {
    void onData(int src, long tag, long bytes, long tailPs);

    void onSent(long tag, long tailPs);

    void onAcknowledged(long tag);
  }

  /** {@code router} is null unless the device is a GPU in a routed domain. */
  public Transport(
      TransportModel model,
      int device,
      DevicePorts ports,
      @Nullable MeshRouter router,
      Listener listener) {
    this.model = model;
    this.chunks = model.context().chunks();
    this.device = device;
    this.listener = listener;
    this.log = model.context().logs().of(device);
    this.ports = ports;
    boolean isGpu = device < model.context().gpus();
    this.planes = isGpu ? model.failover().planes() : 0;
    this.nic =
        planes == 0
            ? null
            : planes == 1
                ? new Nic(model, this, ports.first())
                : new MultiPlaneNic(
                    model, this, ports.plugged().filter(port -> port < ports.at(planes)).toArray());
    this.mesh = router == null ? null : new MeshSender(model, this, router);
    this.nvlink = mesh;
  }

  /** Starts a new attempt at the job. Chunks of earlier attempts are dropped on arrival. */
  public void begin(int number) {
    halt(stoppedByPlan);
    attempt = number;
  }

  /** Forgets every message, and goes on with the same attempt. */
  public void reconnect() {
    begin(attempt);
  }

  /** Forgets every message, and takes no more. */
  public void halt(boolean byPlan) {
    stoppedByPlan = byPlan;
    attempt = NO_ATTEMPT;
    Stream.concat(Stream.of(nic, nvlink, whole), Stream.ofNullable(direct).flatMap(Stream::of))
        .filter(Objects::nonNull)
        .forEach(Sender::abandon);
    if (receiver != null) {
      receiver.abandon();
    }
  }

  /**
   * Opens a message, of which nothing is released yet. A message to the GPU itself goes through the
   * NVSwitches.
   */
  public OutgoingMessage open(
      int peer,
      int queuePair,
      int trafficClass,
      long tag,
      long bytes,
      Encoding encoding,
      boolean acknowledged) {
    if (bytes <= 0 || (peer == device && model.failover().nvSwitches() == 0)) {
      throw new IllegalArgumentException(
          "gpu/" + device + " cannot send " + bytes + " bytes to gpu/" + peer);
    }
    Sender sender = senderTo(peer, encoding);
    Encoding.Slots slots = encoding.slots();
    int queuePairs = sender == nic ? model.network().queuePairs() : 1;
    int parts =
        (int) Math.max(1, Math.min(queuePairs, slots.turnsOf(bytes, model.framing().mtuBytes())));
    boolean takesTurns = slots.turnBytes() > 0 && parts < queuePairs;
    Connection connection =
        sender == nic && (takesTurns || slots.hasWindow())
            ? nic().connectionTo(peer, Ecmp.flowLabel(device, peer, queuePair, 0))
            : null;
    int first = connection != null && takesTurns ? connection.takeTurns(parts, queuePairs) : 0;
    Message message =
        new Message(
            sender,
            new Transfer.Header(
                messages++,
                peer,
                Ecmp.flowLabel(device, peer, queuePair, first),
                trafficClass,
                tag,
                encoding),
            bytes,
            parts);
    message.unacknowledgedParts = acknowledged ? parts : 0;
    for (int part = 0; part < parts; part++) {
      Transfer transfer =
          part == 0
              ? message
              : new Transfer(
                  new Transfer.Header(
                      messages++,
                      peer,
                      Ecmp.flowLabel(device, peer, queuePair, (first + part) % queuePairs),
                      trafficClass,
                      tag,
                      encoding),
                  bytes * (part + 1) / parts - bytes * part / parts);
      transfer.connection = slots.hasWindow() ? connection : null;
      sender.open(message, transfer);
    }
    return message;
  }

  /**
   * Acts on an event that carries a chunk, or on one of the transport's timers. Returns whether to
   * {@link #sendReady}.
   */
  public boolean onEvent(long event) {
    int kind = Event.kind(event);
    if (!Event.carriesChunk(event)) {
      return onTimer(event);
    }
    int chunk = Event.chunk(event);
    boolean isAnswer = chunks.has(chunk, ChunkField.ANSWER);
    int end = chunks.getInt(chunk, isAnswer ? ChunkField.SRC : ChunkField.DST);
    if (kind == Event.CHUNK && end != device) {
      forward(chunk, end, Event.port(event));
      return true;
    }
    if (chunks.get(chunk, ChunkField.ATTEMPT) != attempt && attempt != ANY_ATTEMPT) {
      model.context().discard(chunk, kind == Event.CHUNK, stoppedByPlan);
      return false;
    }
    switch (kind) {
      case Event.CHUNK -> {
        if (isAnswer) {
          model
              .context()
              .schedule(
                  chunks.get(chunk, ChunkField.TAIL_PS), device, Event.of(Event.ACK, 0, chunk));
        } else if (chunks.has(chunk, ChunkField.ACK)
            || chunks.has(chunk, ChunkField.RETRANSMITTED)) {
          receiver().onChunk(chunk);
        } else {
          deliver(chunk);
        }
      }
      case Event.LOST -> receiver().onLost(chunk);
      case Event.RESEND -> {
        senderTo(end).replay(chunk);
        chunks.free(chunk);
      }
      default -> {
        return onAnswer(chunk);
      }
    }
    return true;
  }

  /** Makes the senders that use a port try again at the next {@link #sendReady}. */
  public void wake(int port) {
    if (direct != null) {
      wake(direct[port]);
    }
    if (port < planes) {
      wake(nic);
    } else {
      wake(nvlink);
      wake(whole);
    }
  }

  /** Sends what can be sent now. */
  public void sendReady() {
    do {
      serveReadySenders();
    } while (mesh != null && mesh.unparkOne());
  }

  /** See {@link ReadAhead}. */
  public void readAhead(int depth, long event) {
    int kind = Event.kind(event);
    if (kind == Event.WAKE) {
      ReadAhead.touch(attempt);
      ReadAhead.touch(lastReady);
    } else if (kind == Event.CHUNK) {
      ReadAhead.touch(receiver);
    } else if (kind == Event.PORT_FREE && Event.port(event) >= planes) {
      readAhead(depth - 1, direct == null ? null : direct[Event.port(event)]);
      readAhead(depth - 1, nvlink);
      readAhead(depth - 1, whole);
    } else {
      readAhead(depth - 1, nic);
    }
  }

  private static void readAhead(int depth, @Nullable Sender sender) {
    if (sender != null) {
      sender.readAheadOfTurn(depth);
    }
  }

  /** Puts off the clocks of congestion control, for a time in which no chunk was emulated. */
  public void postponeControls(long byPs) {
    if (nic != null) {
      nic.postponeControls(byPs);
    }
  }

  /** Follows a change of the routes. */
  public void reroute() {
    Objects.requireNonNull(mesh).unparkAll();
  }

  private void wake(@Nullable Sender sender) {
    if (sender != null && sender.blocked) {
      markReady(sender);
    }
  }

  private void serveReadySenders() {
    for (Sender sender = firstReady; sender != null; sender = firstReady) {
      sender.sendReady();
      sender.ready = false;
      firstReady = sender.nextReady;
    }
  }

  /** Whether NVLink leads to a peer. */
  public boolean isNear(int peer) {
    return model.failover().overNvLink(device, peer);
  }

  /** Hands a chunk's bytes to the program, and answers if its sender asks. */
  void deliver(int chunk) {
    int src = chunks.getInt(chunk, ChunkField.SRC);
    long tag = chunks.get(chunk, ChunkField.TAG);
    long bytes = chunks.get(chunk, ChunkField.BYTES);
    long tailPs = chunks.get(chunk, ChunkField.TAIL_PS);
    if (chunks.has(chunk, ChunkField.LAST)) {
      log.arrived(chunks, chunk, model.context().nowPs());
    }
    if (chunks.has(chunk, ChunkField.ACK)) {
      receiver().acknowledge(chunk);
    } else {
      chunks.free(chunk);
    }
    TrafficCounters counters = model.context().counters();
    counters.deliveredBytes += bytes;
    counters.digest += Hash.of(Hash.of(Hash.of(tailPs, (long) device << 32 | src), tag), bytes);
    // One end may be a switch or a storage server, whose number is above those of the GPUs.
    counters.noteProgress(Math.min(src, device), tailPs);
    listener.onData(src, tag, bytes, tailPs);
  }

  void markReady(Sender sender) {
    if (sender.ready) {
      return;
    }
    sender.ready = true;
    sender.nextReady = null;
    if (firstReady == null) {
      firstReady = sender;
    } else {
      Objects.requireNonNull(lastReady).nextReady = sender;
    }
    lastReady = sender;
  }

  int device() {
    return device;
  }

  MessageLog log() {
    return log;
  }

  int attempt() {
    return attempt;
  }

  Listener listener() {
    return listener;
  }

  Sender nvlink() {
    nvlink =
        nvlink == null
            ? new NvLinkSender(model, this, ports.at(planes), model.failover().nvSwitches())
            : nvlink;
    return nvlink;
  }

  /** Only a GPU on a fabric has one. */
  Nic nic() {
    return Objects.requireNonNull(nic);
  }

  int port(int index) {
    return ports.at(index);
  }

  private void forward(int chunk, int end, int inPort) {
    Failover failover = model.failover();
    boolean cameByLink = !chunks.has(chunk, ChunkField.AHEAD) && inPort != Event.PCIE_PORT;
    boolean tookCredit =
        cameByLink && failover.sharesNicOf(ports.peerAt(inPort), device) && !isNear(end);
    chunks.set(chunk, ChunkField.VIA, end);
    chunks.set(chunk, ChunkField.AHEAD, 0);
    (failover.sharesNicOf(end, device)
            ? senderAt(model.cluster().topology().plugged(end, Topology.NIC_PORT).peerPort())
            : senderTo(end))
        .forward(chunk, tookCredit ? ports.at(inPort) : Ports.NONE);
  }

  private boolean onTimer(long event) {
    if (Event.kind(event) == Event.REPLAY) {
      receiver().replay().onTimer(Event.value(event));
      return false;
    }
    PacketSender sender = (PacketSender) senderTo(QueuePair.peerOf(Event.key(event)));
    if (Event.kind(event) == Event.TIMEOUT) {
      return sender.onTimer();
    }
    sender.onPace(Event.key(event));
    return true;
  }

  /**
   * An ACK that unblocks no flow must not trigger sending. Otherwise extra ACKs could reorder the
   * sends of one instant.
   */
  private boolean onAnswer(int answer) {
    boolean maySend = senderTo(chunks.getInt(answer, ChunkField.DST)).onAnswer(answer);
    chunks.free(answer);
    return maySend;
  }

  private Sender senderTo(int peer, Encoding encoding) {
    Sender sender = senderTo(peer);
    if (sender instanceof NvLinkSender
        && !encoding.striped()
        && model.failover().hasAllLinks(device, peer, model.context().nowPs())) {
      whole =
          whole == null
              ? new WholeChunkSender(model, this, ports.at(planes), model.failover().nvSwitches())
              : whole;
      return whole;
    }
    return sender;
  }

  private Sender senderTo(int peer) {
    boolean near = isNear(peer);
    boolean toStorage = peer >= model.context().gpus() && model.failover().isStorage(peer);
    if (nic != null && !near && !toStorage) {
      return nic;
    }
    if (Math.max(device, peer) < model.context().gpus()) {
      return nvlink();
    }
    int port = toStorage ? ports.count() - 1 : 0;
    while (!toStorage && ports.peerAt(port) != peer) {
      port++;
    }
    return senderAt(port);
  }

  private Sender senderAt(int port) {
    direct = direct == null ? new Sender[ports.count()] : direct;
    if (direct[port] == null) {
      direct[port] =
          isNear(ports.peerAt(port)) && !model.failover().sharesNicOf(ports.peerAt(port), device)
              ? new BundleSender(model, this, ports.at(port))
              : new PortSender(model, this, ports.at(port));
    }
    return direct[port];
  }

  private Receiver receiver() {
    receiver = receiver == null ? new Receiver(model, this) : receiver;
    return receiver;
  }
}
