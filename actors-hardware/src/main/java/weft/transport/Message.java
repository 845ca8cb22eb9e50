package weft.transport;

import weft.event.ReadAhead;
import weft.program.OutgoingMessage;

/**
 * A program's message, at its sender. Each queue pair of the connection carries an equal part. The
 * message itself is the first part, as most messages have only one; the others are a linked list.
 */
final class Message extends Transfer implements OutgoingMessage {
  boolean relayed;
  int unsentParts;
  long leftPs;

  /** 0 unless the program waits for its acknowledgement. */
  int unacknowledgedParts;

  private final Sender sender;
  private final long wholeBytes;
  private final int parts;

  Message(Sender sender, Header header, long wholeBytes, int parts) {
    super(header, wholeBytes / parts);
    this.sender = sender;
    this.wholeBytes = wholeBytes;
    this.parts = parts;
    this.unsentParts = parts;
  }

  @Override
  public void release(int pieces, int ofPieces, long tailPs) {
    for (Transfer part = this; part != null; part = part.nextPart) {
      sender.beforeRelease(part);
      part.releasedBytes =
          pieces == ofPieces
              ? part.bytes
              : Math.min(part.bytes, wholeBytes * pieces / ofPieces / parts);
      part.releasedTailPs = tailPs;
      sender.offer(part);
    }
  }

  @Override
  public void markRelayed() {
    relayed = true;
  }

  @Override
  public void readAhead(int depth) {
    readFieldsAhead(depth);
    ReadAhead.touch(sender);
    if (depth > 0) {
      sender.readAhead(depth - 1);
    }
  }
}
