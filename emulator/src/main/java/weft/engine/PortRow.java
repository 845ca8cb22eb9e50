package weft.engine;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.port.Port;

/** The counters of one fabric port that sent something. */
public record PortRow(
    int device, int port, long wireBytes, long maxQueueBytes, long pausesReceived) {
  private static final int WORDS = 5;

  static void pack(int device, Port port, LongArrayList words) {
    words.addElements(
        words.size(),
        new long[] {
          device, port.index(), port.sentWireBytes(), port.maxQueueBytes(), port.pausesReceived()
        });
  }

  public static Stream<PortRow> unpack(long[] words) {
    return IntStream.iterate(0, at -> at < words.length, at -> at + WORDS)
        .mapToObj(
            at ->
                new PortRow(
                    (int) words[at],
                    (int) words[at + 1],
                    words[at + 2],
                    words[at + 3],
                    words[at + 4]));
  }
}
