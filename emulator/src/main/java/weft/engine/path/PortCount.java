package weft.engine.path;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What one port has counted since the run began. */
public record PortCount(
    int device, int port, long wireBytes, long droppedBytes, long pauses, long marks) {
  private static final int WORDS = 5;

  /** A port that has counted nothing is left out. */
  public void pack(LongArrayList words) {
    if (wireBytes + droppedBytes + pauses + marks > 0) {
      words.addElements(
          words.size(),
          new long[] {
            (long) device << Integer.SIZE | port, wireBytes, droppedBytes, pauses, marks
          });
    }
  }

  public static Stream<PortCount> unpack(long[] words) {
    return IntStream.iterate(0, at -> at < words.length, at -> at + WORDS)
        .mapToObj(
            at ->
                new PortCount(
                    (int) (words[at] >>> Integer.SIZE),
                    (int) words[at],
                    words[at + 1],
                    words[at + 2],
                    words[at + 3],
                    words[at + 4]));
  }
}
