package weft.engine.path;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.Comparator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.port.Port;

/**
 * The counters of one fabric port that had something to send. {@link Port} explains them.
 *
 * @param emulated false if all of its bytes were booked, so that its queues and pauses are unknown
 */
public record PortRow(
    int device,
    int port,
    int peer,
    long wireBytes,
    long maxQueueBytes,
    long pausesReceived,
    long droppedBytes,
    long healthyBusyPs,
    long contendedPs,
    long stoppedPs,
    long busyUntilPs,
    boolean emulated) {
  public static final Comparator<PortRow> ORDER =
      Comparator.comparingInt(PortRow::device).thenComparingInt(PortRow::port);

  /** What {@link #pack} adds. */
  public static final int WORDS = 10;

  public static PortRow of(int device, Port port) {
    return new PortRow(
        device,
        port.index(),
        port.peer(),
        port.sentWireBytes(),
        port.maxQueueBytes(),
        port.pausesReceived(),
        port.droppedBytes(),
        port.healthyBusyPs(),
        port.contendedPs(),
        port.stoppedPs(),
        port.busyUntilPs(),
        true);
  }

  public void pack(LongArrayList words) {
    words.addElements(
        words.size(),
        new long[] {
          (long) device << 40 | (long) peer << 16 | port,
          wireBytes,
          maxQueueBytes,
          pausesReceived,
          droppedBytes,
          healthyBusyPs,
          contendedPs,
          stoppedPs,
          busyUntilPs,
          emulated ? 1 : 0
        });
  }

  public static Stream<PortRow> unpack(long[] words) {
    return IntStream.iterate(0, at -> at < words.length, at -> at + WORDS)
        .mapToObj(
            at ->
                new PortRow(
                    (int) (words[at] >>> 40),
                    (int) words[at] & 0xffff,
                    (int) (words[at] >>> 16) & 0xffffff,
                    words[at + 1],
                    words[at + 2],
                    words[at + 3],
                    words[at + 4],
                    words[at + 5],
                    words[at + 6],
                    words[at + 7],
                    words[at + 8],
                    words[at + 9] == 1));
  }
}
