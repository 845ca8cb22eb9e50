package weft.engine.core;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.port.Port;

/** The counters of one fabric port that had something to send. {@link Port} explains them. */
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
    long busyUntilPs) {
  private static final int WORDS = 9;

  static void pack(RailMirror.MirroredPort mirrored, LongArrayList words) {
    Port port = mirrored.counters();
    words.addElements(
        words.size(),
        new long[] {
          (long) mirrored.device() << 40 | (long) mirrored.peer() << 16 | mirrored.port(),
          port.sentWireBytes() * mirrored.times(),
          port.maxQueueBytes(),
          port.pausesReceived() * mirrored.times(),
          port.droppedBytes(),
          port.healthyBusyPs() * mirrored.times(),
          port.contendedPs(),
          port.stoppedPs(),
          port.busyUntilPs()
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
                    words[at + 8]));
  }
}
