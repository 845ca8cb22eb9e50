package weft.runtime.exchange;

import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import weft.runtime.exchange.ActorMessage.Frame;
import weft.runtime.exchange.ActorMessage.Receipt;

/**
 * One end of an ordered, lossless stream of messages over Artery, which drops a message that is too
 * large or overflows its queue. Messages are split into numbered frames, of which only a few are in
 * flight.
 */
final class ReliableLink {
  private static final int FRAMES_IN_FLIGHT = 16;
  private static final int MOST_TICKS_BETWEEN_RESENDS = 32;

  private final int self;
  private final int frameBytes;
  private final Consumer<ActorMessage.Remote> wire;
  private final Consumer<byte[]> receiver;

  private final Deque<Frame> unsent = new ArrayDeque<>();
  private final Deque<Frame> unconfirmed = new ArrayDeque<>();
  private long framesMade;
  private int quietTicks;

  private final Map<Long, Frame> outOfOrder = new HashMap<>();
  private ByteArrayOutputStream partial = new ByteArrayOutputStream();
  private long received;
  private long confirmed;
  private long gapReportedAt = -1;

  ReliableLink(
      int self, int frameBytes, Consumer<ActorMessage.Remote> wire, Consumer<byte[]> receiver) {
    this.self = self;
    this.frameBytes = frameBytes;
    this.wire = wire;
    this.receiver = receiver;
  }

  void send(byte[] encoded) {
    for (int from = 0; from < encoded.length; from += frameBytes) {
      int to = Math.min(encoded.length, from + frameBytes);
      unsent.add(
          new Frame(
              self, framesMade++, 0, to == encoded.length, Arrays.copyOfRange(encoded, from, to)));
    }
    fill();
  }

  void onFrame(Frame frame) {
    confirm(frame.received());
    if (frame.number() < received) {
      // A repeat means that the last receipt was lost.
      sendReceipt(false);
      return;
    }
    outOfOrder.put(frame.number(), frame);
    for (Frame next = outOfOrder.remove(received);
        next != null;
        next = outOfOrder.remove(received)) {
      received++;
      partial.writeBytes(next.bytes());
      if (next.endsRunMessage()) {
        byte[] encoded = partial.toByteArray();
        partial = new ByteArrayOutputStream();
        receiver.accept(encoded);
      }
    }
    if (!outOfOrder.isEmpty() && gapReportedAt != received) {
      gapReportedAt = received;
      sendReceipt(true);
    } else if (received - confirmed >= FRAMES_IN_FLIGHT / 2) {
      sendReceipt(false);
    }
  }

  void onReceipt(Receipt receipt) {
    confirm(receipt.received());
    if (receipt.gap() && !unconfirmed.isEmpty()) {
      transmit(unconfirmed.getFirst());
    }
  }

  /**
   * Resends the oldest frame when nothing has been confirmed for a while, with exponential
   * back-off.
   */
  void onTick() {
    if (confirmed < received) {
      sendReceipt(false);
    }
    quietTicks = unconfirmed.isEmpty() ? 0 : quietTicks + 1;
    if (quietTicks > 1
        && (Integer.bitCount(quietTicks) == 1 || quietTicks % MOST_TICKS_BETWEEN_RESENDS == 0)) {
      transmit(unconfirmed.getFirst());
    }
  }

  private void confirm(long count) {
    while (!unconfirmed.isEmpty() && unconfirmed.getFirst().number() < count) {
      unconfirmed.removeFirst();
      quietTicks = 0;
    }
    fill();
  }

  private void fill() {
    while (!unsent.isEmpty() && unconfirmed.size() < FRAMES_IN_FLIGHT) {
      unconfirmed.add(unsent.getFirst());
      transmit(unsent.removeFirst());
    }
  }

  private void transmit(Frame frame) {
    confirmed = received;
    wire.accept(new Frame(self, frame.number(), received, frame.endsRunMessage(), frame.bytes()));
  }

  private void sendReceipt(boolean gap) {
    confirmed = received;
    wire.accept(new Receipt(self, received, gap));
  }
}
