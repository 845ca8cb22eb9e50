package weft.event;

import java.util.Arrays;

/** Growth of the arrays that hold chunks and events. */
public final class RowArrays {
  private static final int MOST_WORDS = 1 << 30;

  private RowArrays() {}

  /** A copy of twice the length. */
  public static long[] grow(long[] words) {
    if (words.length >= MOST_WORDS) {
      throw new OutOfMemoryError("one shard holds over 8 GiB of chunks or events");
    }
    return Arrays.copyOf(words, words.length * 2);
  }
}
