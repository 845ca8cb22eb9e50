package weft.engine;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.port.Port;

/** The counters of one fabric port that sent something. */
public record PortRow(
    int device, int port, long wireBytes, long maxQueueBytes, long pausesReceived) {
  private static final int WORDS = 5;

  static void pack(Mirror.Image image, LongArrayList words) {
    Port port = image.counters();
    words.addElements(
        words.size(),
        new long[] {
          image.device(),
          image.port(),
          port.sentWireBytes() * image.times(),
          port.maxQueueBytes(),
          port.pausesReceived() * image.times()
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
