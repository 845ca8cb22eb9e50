package weft.transport;

import org.jspecify.annotations.Nullable;

/** What one queue pair has to send of a message: all of its part, or a stretch of it again. */
final class Transfer extends Waiter {
  final int number;
  final int dst;
  final int flowLabel;
  final int trafficClass;
  final long tag;
  final long bytes;

  /** A relay waits for this much, so that chunks do not crumble along a chain of GPUs. */
  private final int sliceBytes;

  /** Null if this only resends what a finished transfer lost. */
  @Nullable Message message;

  boolean acknowledged;
  long releasedBytes;
  long releasedTailPs;
  long offset;

  /** How far it has ever got. What lies before is a retransmission. */
  long furthest;

  int rewinds;

  Transfer(
      int number, int dst, int flowLabel, int trafficClass, long tag, long bytes, int sliceBytes) {
    this.number = number;
    this.dst = dst;
    this.flowLabel = flowLabel;
    this.trafficClass = trafficClass;
    this.tag = tag;
    this.bytes = bytes;
    this.sliceBytes = sliceBytes;
  }

  @Override
  boolean wantsTurn() {
    long ready = releasedBytes - offset;
    return ready >= sliceBytes || (ready > 0 && (releasedBytes == bytes || offset < furthest));
  }

  /** The bytes that can go in one chunk, which is either all new or all sent before. */
  long readyBytes() {
    return (offset < furthest ? Math.min(furthest, releasedBytes) : releasedBytes) - offset;
  }
}
