package weft.transport;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMaps;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.Comparator;
import java.util.List;
import weft.congestion.RateControl;
import weft.event.Answer;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.loss.ByteRanges;
import weft.routing.PathChoice;
import weft.scenario.spec.NetworkSpec;
import weft.units.Time;

/** A way out into a packet network. Its messages belong to queue pairs, which share one timer. */
abstract class PacketSender extends Sender {
  /**
   * While queue pairs time out, the timer looks at them only this often. A dead NIC may have
   * thousands.
   */
  private static final int SCANS_PER_TIMEOUT = 64;

  /** Most senders of a large run never have either, and share an empty map. */
  private Long2ObjectMap<QueuePair> queuePairs = Long2ObjectMaps.emptyMap();

  private Long2ObjectMap<Connection> connections = Long2ObjectMaps.emptyMap();
  private long timerPs = Time.NEVER_PS;
  private int passes;

  PacketSender(TransportModel model, Transport owner, int classes, int port) {
    super(model, owner, classes, port, 1);
  }

  /** The congestion control of a new queue pair. */
  RateControl newControl(int peer) {
    return RateControl.NONE;
  }

  @Override
  final void onOpen(Transfer part) {
    if (model.keepsQueuePairs()) {
      queuePairs = writable(queuePairs);
      QueuePair pair =
          queuePairs.computeIfAbsent(
              QueuePair.keyOf(part.dst, part.flowLabel),
              (long key) ->
                  new QueuePair(
                      this,
                      key,
                      newControl(part.dst),
                      PathChoice.of(model.network().routing(), part.flowLabel)));
      pair.transfers.add(part);
      part.queuePair = pair;
      part.outstanding = new ByteRanges();
      part.acknowledged = true;
    }
  }

  @Override
  final boolean admit(Transfer transfer) {
    if (transfer.connection != null && !transfer.connection.admit(transfer)) {
      return false;
    }
    QueuePair pair = transfer.queuePair;
    if (pair == null || maySend(pair)) {
      return true;
    }
    pair.parked.add(transfer);
    return false;
  }

  @Override
  final boolean onAnswer(int answer) {
    Transfer transfer = transferOf(answer);
    if (transfer == null) {
      return false;
    }
    QueuePair pair = transfer.queuePair;
    Connection connection = transfer.connection;
    if (pair != null && context.chunks().get(answer, ChunkField.ANSWER) == Answer.NAK) {
      pair.onNak(transfer, answer);
      wakeAll(pair);
      return true;
    }
    long bytes = context.chunks().get(answer, ChunkField.BYTES);
    boolean unparked = connection != null && connection.onAcknowledged(bytes, this);
    if (pair != null) {
      pair.onAck(transfer, answer);
      if (bytes == transfer.unacknowledgedBytes) {
        close(pair, transfer);
      }
      unparked |= unpark(pair);
    }
    return super.onAnswer(answer) || unparked;
  }

  /** The connection that a flow label names. */
  final Connection connectionTo(int peer, int flowLabel) {
    connections = writable(connections);
    return connections.computeIfAbsent(QueuePair.keyOf(peer, flowLabel), key -> new Connection());
  }

  @Override
  void abandon() {
    super.abandon();
    queuePairs.clear();
    connections.clear();
    timerPs = Time.NEVER_PS;
  }

  /**
   * Cuts the transfer's next chunk, for a port. The software may keep that port sending for only a
   * share of the time.
   */
  final int cutFor(int port, Transfer transfer, double duty) {
    ChunkPool chunks = context.chunks();
    QueuePair pair = transfer.queuePair;
    int mostBytes = model.chunkSizes().get().fabricBytes();
    if (pair != null && pair.control != RateControl.NONE) {
      int mtuBytes = model.framing().mtuBytes();
      mostBytes =
          (int)
              Math.min(
                  mostBytes,
                  Math.max(1, Math.floor(pair.control.chunkBytes(context.nowPs()) / mtuBytes))
                      * mtuBytes);
    }
    if (transfer.connection != null) {
      mostBytes =
          (int)
              Math.min(
                  mostBytes,
                  Math.max(
                      model.framing().mtuBytes(),
                      transfer.encoding.encoded(
                          transfer.encoding.slots().windowBytes() / Connection.SLOTS)));
    }
    long offsetBefore = transfer.offset;
    int chunk = cutPackets(transfer, mostBytes);
    if (transfer.connection != null) {
      transfer.connection.onSent(transfer.offset - offsetBefore);
    }
    long leftPs =
        Math.max(
            chunks.get(chunk, ChunkField.TAIL_PS),
            context.nowPs() + ports.timePs(port, chunks.get(chunk, ChunkField.WIRE_BYTES) / duty));
    chunks.set(chunk, ChunkField.TAIL_PS, leftPs);
    if (pair != null) {
      pair.onSend(transfer, chunk, leftPs);
    }
    return chunk;
  }

  final void postponeControls(long byPs) {
    queuePairs.values().forEach(pair -> pair.control.postpone(context.nowPs(), byPs));
  }

  final void onPace(long key) {
    QueuePair pair = queuePairs.get(key);
    if (pair != null && pair.wakePs == context.nowPs()) {
      pair.wakePs = Time.NEVER_PS;
      unpark(pair);
    }
  }

  /** Returns whether any queue pair has timed out. */
  final boolean onTimer() {
    long nowPs = context.nowPs();
    if (timerPs != nowPs) {
      return false;
    }
    List<QueuePair> due =
        queuePairs.values().stream().filter(pair -> pair.deadlinePs <= nowPs).toList();
    for (QueuePair pair : due) {
      pair.onTimeout();
      wakeAll(pair);
    }
    timerPs = Time.NEVER_PS;
    long soonestPs =
        due.isEmpty() ? nowPs : nowPs + model.recovery().timeout().ps() / SCANS_PER_TIMEOUT;
    queuePairs.values().stream()
        .min(Comparator.comparingLong(pair -> pair.deadlinePs))
        .ifPresent(pair -> wakeBy(Math.max(pair.deadlinePs, soonestPs), pair));
    return !due.isEmpty();
  }

  /** Makes sure that the timer runs out by a time. */
  final void wakeBy(long atPs, QueuePair pair) {
    if (atPs < timerPs) {
      timerPs = atPs;
      context.schedule(timerPs, owner.device(), Event.ofKey(Event.TIMEOUT, pair.key));
    }
  }

  /**
   * A number for a queue pair's pass over its data. It differs from those of the queue pair's
   * earlier lives too.
   */
  final int nextPass() {
    return passes++;
  }

  /** If only its pace holds the queue pair back, an event will come when it may send. */
  private boolean maySend(QueuePair pair) {
    long duePs = pair.nextSendPs(context.nowPs());
    if (duePs > context.nowPs() && duePs < pair.wakePs) {
      pair.wakePs = duePs;
      context.schedule(duePs, owner.device(), Event.ofKey(Event.PACE, pair.key));
    }
    return duePs <= context.nowPs();
  }

  @CanIgnoreReturnValue
  private boolean unpark(QueuePair pair) {
    return !pair.parked.isEmpty() && maySend(pair) && unpark(pair.parked);
  }

  /** What must be resent already has its slots, so it does not wait for the connection's window. */
  private void wakeAll(QueuePair pair) {
    unpark(pair);
    for (Transfer transfer : pair.transfers) {
      if (transfer.connection != null) {
        transfer.connection.unpark(this);
      }
    }
  }

  /** An idle queue pair is forgotten, unless it has learnt something about the network. */
  private void close(QueuePair pair, Transfer transfer) {
    pair.transfers.remove(transfer);
    if (pair.transfers.isEmpty()
        && !pair.isBroken()
        && pair.control == RateControl.NONE
        && model.network().routing() != NetworkSpec.RoutingMode.ENTROPY) {
      queuePairs.remove(pair.key);
    }
  }

  private static <T> Long2ObjectMap<T> writable(Long2ObjectMap<T> map) {
    return map instanceof Long2ObjectOpenHashMap ? map : new Long2ObjectOpenHashMap<>(2);
  }
}
