package weft.trace;

import weft.traffic.Operation;

/** One thing that a rank does. */
public sealed interface Task {
  /** Work on one stream, whose tasks run one at a time. Stream 0 is the GPU. */
  record Compute(long ps, int stream) implements Task {
    public static final int GPU = 0;
  }

  /** A send, which is done when its last byte has left. */
  record Send(long bytes, int to, long tag) implements Task {}

  /** A receive of the sender's next message with this tag. */
  record Receive(long bytes, int from, long tag) implements Task {}

  /** A write to a storage server, which is done when the server has confirmed it. */
  record Store(long bytes) implements Task {}

  /** The next collective of a group, by its position in {@link Trace#groups}. */
  record Collective(Operation op, long bytes, int group, Skew skew) implements Task {
    public Collective(Operation op, long bytes, int group) {
      this(op, bytes, group, Skew.NONE);
    }
  }

  /**
   * In an all-to-all, the first rank receives this multiple of the mean; with {@code returning}, it
   * sends that much.
   */
  record Skew(double factor, boolean returning) {
    public static final Skew NONE = new Skew(1, false);
  }
}
