package weft.transport;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import weft.congestion.Feedback;
import weft.congestion.RateControl;
import weft.event.Answer;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.FaultImpacts;
import weft.event.ReadAhead;
import weft.event.ShardContext;
import weft.loss.LossRecovery;
import weft.routing.PathChoice;
import weft.units.Time;

/**
 * The sending end of a connection: what it has in flight, its timer, and the congestion control,
 * choice of path and loss recovery that plug into it.
 */
final class QueuePair {

  final long key;
  final RateControl control;

  /** Its transfers that are not wholly acknowledged, oldest first. */
  final List<Transfer> transfers = new ArrayList<>(1);

  /** Those that it is holding back. */
  final List<Transfer> parked = new ArrayList<>(0);

  long wakePs = Time.NEVER_PS;
  long deadlinePs = Time.NEVER_PS;

  private final PacketSender sender;
  private final TransportModel model;
  private final ChunkPool chunks;
  private final PathChoice paths;
  private int pass;
  private int timeouts;
  private long inFlightBytes;

  /** Acknowledged payload that a receiver which gathers its ACKs would not have reported yet. */
  private long gatheredBytes;

  private long lastChunkBytes;
  private long lastLeftPs;

  /** The size of its payload in packets, over its size for the program. */
  private double expansion = 1;

  QueuePair(PacketSender sender, long key, RateControl control, PathChoice paths) {
    this.sender = sender;
    this.model = sender.model;
    this.chunks = model.context().chunks();
    this.key = key;
    this.control = control;
    this.paths = paths;
    this.pass = sender.nextPass();
  }

  static long keyOf(int peer, int flowLabel) {
    return (long) peer << 32 | Integer.toUnsignedLong(flowLabel);
  }

  static int peerOf(long key) {
    return (int) (key >>> 32);
  }

  void readAhead(int depth) {
    ReadAhead.touch(timeouts + lastLeftPs);
    ReadAhead.touch(paths);
    if (depth > 0) {
      ReadAhead.touch(control.nextSendPs() + parked.size());
    }
  }

  boolean isBroken() {
    return timeouts > model.recovery().retries();
  }

  /**
   * The earliest time to send: later if it is paced, and never if it must first hear from its peer.
   */
  long nextSendPs(long nowPs) {
    return isBroken() || isWindowFull(nowPs) ? Time.NEVER_PS : control.nextSendPs();
  }

  /** Stamps and counts a chunk whose tail will have left at {@code leftPs}. */
  void onSend(Transfer transfer, int chunk, long leftPs) {
    long nowPs = model.context().nowPs();
    lastChunkBytes = chunks.get(chunk, ChunkField.BYTES);
    lastLeftPs = leftPs;
    expansion = 1 / transfer.encoding.payloadShare();
    inFlightBytes += lastChunkBytes;
    Objects.requireNonNull(transfer.outstanding)
        .add(chunks.get(chunk, ChunkField.OFFSET), chunks.endOffset(chunk));
    control.onSend(nowPs, chunks.getInt(chunk, ChunkField.WIRE_BYTES));
    chunks.set(chunk, ChunkField.ACK, Answer.WANT_ACK_OR_NAK);
    chunks.set(chunk, ChunkField.FLOW_LABEL, paths.nextLabel());
    chunks.set(chunk, ChunkField.PASS, pass);
    chunks.set(chunk, ChunkField.SENT_PS, leftPs);
    chunks.set(
        chunk,
        ChunkField.URGENT,
        chunks.has(chunk, ChunkField.RETRANSMITTED) || !transfer.wantsTurn() || isWindowFull(nowPs)
            ? 1
            : 0);
    if (deadlinePs == Time.NEVER_PS) {
      restartTimer();
    }
  }

  void onAck(Transfer transfer, int ack) {
    long from = chunks.get(ack, ChunkField.OFFSET);
    long to = chunks.endOffset(ack);
    Objects.requireNonNull(transfer.outstanding).remove(from, to);
    inFlightBytes -= to - from - (transfer.resends() ? transfer.toResend().remove(from, to) : 0);
    onAnswer();
    if (chunks.get(ack, ChunkField.ANSWER) == Answer.LATE_ACK) {
      return;
    }
    gatheredBytes += to - from;
    boolean marked = chunks.has(ack, ChunkField.MARKS);
    if (marked
        || chunks.has(ack, ChunkField.URGENT)
        || gatheredBytes >= model.network().acks().every().count()
        || inFlightBytes == 0) {
      long bytes = gatheredBytes;
      gatheredBytes = 0;
      paths.onFate(
          chunks.getInt(ack, ChunkField.FLOW_LABEL),
          marked ? PathChoice.Fate.MARKED : PathChoice.Fate.CLEAR);
      if (control != RateControl.NONE) {
        control.onAck(feedback(ack, bytes));
      }
    }
  }

  void onNak(Transfer transfer, int nak) {
    boolean trimmed = chunks.has(nak, ChunkField.TRIMMED);
    boolean outdated = chunks.get(nak, ChunkField.PASS) != (pass & ChunkField.PASS.mask());
    long bytes = chunks.get(nak, ChunkField.BYTES);
    if (trimmed) {
      control.onTrim(feedback(nak, bytes));
    } else if (!outdated) {
      control.onLoss(model.context().nowPs(), bytes * expansion);
    }
    paths.onFate(chunks.getInt(nak, ChunkField.FLOW_LABEL), fateOf(nak));
    model
        .lossRecovery()
        .onNak(
            new LossRecovery.Resender() {
              @Override
              public void resendNamed() {
                resend(transfer, chunks.get(nak, ChunkField.OFFSET), chunks.endOffset(nak));
              }

              @Override
              public void resendAll() {
                goBack();
              }
            },
            outdated,
            trimmed);
    onAnswer();
  }

  /** Resends all that is outstanding or, after the last retry, gives up for good. */
  void onTimeout() {
    ShardContext context = model.context();
    timeouts++;
    if (isBroken()) {
      deadlinePs = Time.NEVER_PS;
      context
          .impacts()
          .addBrokenConnection(
              new FaultImpacts.BrokenConnection(
                  sender.owner.device(), peerOf(key), context.nowPs()));
      return;
    }
    context.counters().timeouts++;
    control.onLoss(context.nowPs(), inFlightBytes * expansion);
    goBack();
    restartTimer();
  }

  private boolean isWindowFull(long nowPs) {
    // A chunk's ACK comes only after its last packet, so the latest chunk counts as one packet.
    double earlyBytes =
        Math.max(
            0, Math.min(lastChunkBytes, inFlightBytes) * expansion - model.framing().mtuBytes());
    return inFlightBytes > 0
        && (inFlightBytes + gatheredBytes) * expansion - earlyBytes >= control.windowBytes(nowPs);
  }

  /** Every path ends in the same last link, so a trim there says nothing against this one. */
  private PathChoice.Fate fateOf(int nak) {
    if (!chunks.has(nak, ChunkField.TRIMMED)) {
      return PathChoice.Fate.LOST;
    }
    if (!chunks.has(nak, ChunkField.TRIMMED_AT_LAST_HOP)) {
      return PathChoice.Fate.TRIMMED;
    }
    return chunks.has(nak, ChunkField.MARKS) ? PathChoice.Fate.MARKED : PathChoice.Fate.CLEAR;
  }

  private Feedback feedback(int answer, long bytes) {
    double packets =
        Math.ceil(chunks.get(answer, ChunkField.BYTES) / (double) model.framing().mtuBytes());
    double marks = Math.min(packets, (double) chunks.get(answer, ChunkField.MARKS));
    double packetsPerAck =
        chunks.has(answer, ChunkField.TRIMMED)
            ? 1
            : Math.max(
                1, (double) model.network().acks().every().count() / model.framing().mtuBytes());
    long idlePs = 2 * chunks.get(answer, ChunkField.PATH_PS) + model.cluster().nicLatency().ps();
    return new Feedback(
        model.context().nowPs(),
        chunks.get(answer, ChunkField.SENT_PS),
        bytes * expansion,
        marks / packets,
        Math.max(1, marks + (packets - marks) / packetsPerAck),
        chunks.getInt(answer, ChunkField.SIGNAL),
        idlePs,
        (inFlightBytes + gatheredBytes) * expansion);
  }

  private void goBack() {
    pass = sender.nextPass();
    transfers.forEach(transfer -> resend(transfer, 0, transfer.bytes));
  }

  private void resend(Transfer transfer, long from, long to) {
    Objects.requireNonNull(transfer.outstanding)
        .forEachIn(from, to, (start, end) -> inFlightBytes -= transfer.toResend().add(start, end));
    sender.offer(transfer);
  }

  /** Any answer shows that the peer can be reached. */
  private void onAnswer() {
    if (isBroken()) {
      return;
    }
    timeouts = 0;
    deadlinePs = Time.NEVER_PS;
    if (inFlightBytes > 0) {
      restartTimer();
    }
  }

  private void restartTimer() {
    deadlinePs = Math.max(model.context().nowPs(), lastLeftPs) + model.recovery().timeout().ps();
    sender.wakeBy(deadlinePs, this);
  }
}
