package weft.transport;

import org.jspecify.annotations.Nullable;
import weft.program.Relay;

/** One message, at its sender. */
public final class Transfer implements Relay {
  final Sender sender;
  final int dst;
  final int flowLabel;
  final long tag;
  final long bytes;
  int number;
  long releasedBytes;
  long releasedTailPs;
  long sentBytes;
  long unacknowledgedBytes;
  boolean inLine;
  @Nullable Transfer behind;

  Transfer(Sender sender, int dst, int flowLabel, long tag, long bytes) {
    this.sender = sender;
    this.dst = dst;
    this.flowLabel = flowLabel;
    this.tag = tag;
    this.bytes = bytes;
  }

  @Override
  public void release(long bytes, long tailPs) {
    releasedBytes = bytes;
    releasedTailPs = tailPs;
    sender.offer(this);
  }

  long waitingBytes() {
    return releasedBytes - sentBytes;
  }
}
