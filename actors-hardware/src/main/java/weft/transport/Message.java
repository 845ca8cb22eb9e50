package weft.transport;

import org.jspecify.annotations.Nullable;
import weft.program.Relay;

/** A program's message, at its sender. Each queue pair of the connection carries an equal part. */
final class Message implements Relay {
  final long tag;
  final long bytes;

  /** The others hang from it. */
  @Nullable Transfer firstPart;

  int parts;
  int unsentParts;
  long leftPs;
  long unacknowledgedBytes;
  private final Sender sender;

  Message(Sender sender, long tag, long bytes) {
    this.sender = sender;
    this.tag = tag;
    this.bytes = bytes;
  }

  @Override
  public void release(long released, long tailPs) {
    for (Transfer part = firstPart; part != null; part = part.nextPart) {
      part.releasedBytes = released == bytes ? part.bytes : Math.min(part.bytes, released / parts);
      part.releasedTailPs = tailPs;
      sender.offer(part);
    }
  }
}
