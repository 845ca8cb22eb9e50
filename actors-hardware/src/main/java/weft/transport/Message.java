package weft.transport;

import java.util.ArrayList;
import java.util.List;
import weft.program.Relay;

/** A program's message, at its sender. Each queue pair of the connection carries an equal part. */
final class Message implements Relay {
  final long tag;
  final long bytes;
  final List<Transfer> parts = new ArrayList<>(1);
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
    for (int i = 0; i < parts.size(); i++) {
      Transfer part = parts.get(i);
      part.releasedBytes =
          released == bytes ? part.bytes : Math.min(part.bytes, released / parts.size());
      part.releasedTailPs = tailPs;
      sender.offer(part);
    }
  }
}
