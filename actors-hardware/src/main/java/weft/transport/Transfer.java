package weft.transport;

import org.jspecify.annotations.Nullable;
import weft.program.Encoding;

/** What one queue pair has to send: its part of a message, or a range that is retransmitted. */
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

  boolean acknowledged;
  long releasedBytes;
  long releasedTailPs;
  long offset;

  /** The highest offset that was ever sent. Bytes before it are retransmissions. */
  long furthest;

  int rewinds;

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
  }

  @Override
  boolean wantsTurn() {
    return releasedBytes > offset;
  }

  /** The bytes that can go in one chunk, which is either all new or all sent before. */
  long readyBytes() {
    return (offset < furthest ? Math.min(furthest, releasedBytes) : releasedBytes) - offset;
  }

  /** When the next {@code bytes} will all be on hand; 0 if they are. */
  long tailPsOf(long nextBytes) {
    return offset + nextBytes == releasedBytes ? releasedTailPs : 0;
  }
}
