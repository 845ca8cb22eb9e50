package weft.event;

import it.unimi.dsi.fastutil.longs.LongArrayList;

/**
 * The chunks on the move in one shard, as rows of one array. A chunk is its row's position, so
 * forwarding one allocates and copies nothing.
 */
public final class ChunkPool {
  public static final int NONE = -1;

  /** The words of a row that travel with a chunk to another shard: all but the first. */
  public static final int WIRE_WORDS = Field.WORDS - 1;

  private long[] words = new long[64 * Field.WORDS];
  private int end;
  private int firstFree = NONE;

  /** Read by nothing: it keeps the loads of {@link #prefetch} from being optimised away. */
  @SuppressWarnings("UnusedVariable")
  private long prefetched;

  /** A new chunk, with every field zero. */
  public int create() {
    int chunk = allocate();
    for (int word = 0; word < Field.WORDS; word++) {
      words[chunk + word] = 0;
    }
    return chunk;
  }

  public int copy(int original) {
    int chunk = allocate();
    System.arraycopy(words, original, words, chunk, Field.WORDS);
    return chunk;
  }

  public void free(int chunk) {
    setNext(chunk, firstFree);
    firstFree = chunk;
  }

  public long get(int chunk, Field field) {
    return (words[chunk + field.word()] >>> field.shift()) & field.mask();
  }

  public int getInt(int chunk, Field field) {
    return (int) get(chunk, field);
  }

  public boolean has(int chunk, Field field) {
    return get(chunk, field) != 0;
  }

  public void set(int chunk, Field field, long value) {
    int at = chunk + field.word();
    words[at] =
        (words[at] & ~(field.mask() << field.shift())) | ((value & field.mask()) << field.shift());
  }

  public void add(int chunk, Field field, long value) {
    set(chunk, field, get(chunk, field) + value);
  }

  /** The chunk behind this one in a queue. */
  public int next(int chunk) {
    return getInt(chunk, Field.NEXT) - 1;
  }

  public void setNext(int chunk, int next) {
    set(chunk, Field.NEXT, next + 1L);
  }

  /** Starts to fetch a row that will be needed soon, so that cache misses overlap. */
  public void prefetch(int chunk) {
    prefetched ^= words[chunk] ^ words[chunk + Field.SRC.word()];
  }

  /** Appends the chunk to a batch for another shard, and frees it here. */
  public void moveOut(int chunk, LongArrayList batch) {
    batch.addElements(batch.size(), words, chunk + 1, WIRE_WORDS);
    free(chunk);
  }

  /** Takes in a chunk from another shard's batch. */
  public int moveIn(long[] batch, int offset) {
    int chunk = allocate();
    System.arraycopy(batch, offset, words, chunk + 1, WIRE_WORDS);
    return chunk;
  }

  private int allocate() {
    int chunk = firstFree;
    if (chunk != NONE) {
      firstFree = next(chunk);
      return chunk;
    }
    if (end == words.length) {
      words = Rows.grow(words);
    }
    end += Field.WORDS;
    return end - Field.WORDS;
  }
}
