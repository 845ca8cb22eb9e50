package weft.transport;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.event.ReadAhead;
import weft.loss.ByteRanges;
import weft.program.Encoding;

/**
 * What one queue pair has to send: its part of a message, or a range that a scale-up link replays.
 */
sealed class Transfer extends QueueEntry permits Message {
  final int number;
  final int dst;
  final int flowLabel;
  final int trafficClass;
  final long tag;
  final long bytes;

  final Encoding encoding;

  /** Null if this only resends what a finished transfer lost. */
  @Nullable Message message;

  @Nullable Transfer nextPart;

  /** Whether the sender waits to hear that it has arrived. */
  boolean acknowledged;

  long unacknowledgedBytes;
  long releasedBytes;
  long releasedTailPs;
  long offset;

  /** Since when it has had bytes ready, and what its port had counted by then. */
  long readySincePs;

  long busyBeforePs;
  long stoppedBeforePs;
  long releasedPs;
  long resentBytes;

  @Nullable QueuePair queuePair;

  /** Null unless its software has a window. */
  @Nullable Connection connection;

  /** For a queue pair: what has been sent and not acknowledged. */
  @Nullable ByteRanges outstanding;

  /** What must be sent again, before anything new. */
  private @Nullable ByteRanges toResend;

  /** What all of its chunks have in common. */
  record Header(
      int number, int dst, int flowLabel, int trafficClass, long tag, Encoding encoding) {}

  Transfer(Header header, long bytes) {
    this.number = header.number;
    this.dst = header.dst;
    this.flowLabel = header.flowLabel;
    this.trafficClass = header.trafficClass;
    this.tag = header.tag;
    this.encoding = header.encoding;
    this.bytes = bytes;
    this.unacknowledgedBytes = bytes;
  }

  @Override
  boolean wantsTurn() {
    return releasedBytes > offset || resends();
  }

  final void readFieldsAhead(int depth) {
    ReadAhead.touch(number + releasedPs + offset);
    ReadAhead.touch(toResend);
    if (depth > 0 && queuePair != null) {
      queuePair.readAhead(depth - 1);
      ReadAhead.touch(Objects.requireNonNull(outstanding).isEmpty() ? 0 : 1);
    }
  }

  boolean resends() {
    return toResend != null && !toResend.isEmpty();
  }

  ByteRanges toResend() {
    toResend = toResend == null ? new ByteRanges() : toResend;
    return toResend;
  }

  /** Where its next chunk begins. */
  long nextOffset() {
    return resends() ? toResend().firstOffset() : offset;
  }

  /** The bytes that can go in one chunk, which is either all new or all sent before. */
  long readyBytes() {
    return resends() ? toResend().firstBytes() : releasedBytes - offset;
  }

  /** When the next {@code bytes} will all be on hand; 0 if they are. */
  long tailPsOf(long nextBytes) {
    return !resends() && offset + nextBytes == releasedBytes ? releasedTailPs : 0;
  }
}
