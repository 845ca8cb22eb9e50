package weft.event;

import static weft.event.ChunkField.BODY_WORDS;
import static weft.event.ChunkField.HEADER_WORDS;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.Arrays;

/**
 * The chunks in flight in one shard, as rows of two arrays. A chunk is the index of its row, so
 * forwarding allocates and copies nothing.
 */
public final class ChunkPool {
  public static final int NONE = -1;

  /** The words that a chunk takes in a batch for another shard. */
  public static final int WIRE_WORDS = HEADER_WORDS + BODY_WORDS;

  private long[] headers = new long[64 * HEADER_WORDS];
  private long[] bodies = new long[64 * BODY_WORDS];
  private int end;

  /**
   * The free rows. A list through the rows themselves would make each new chunk wait for memory.
   */
  private final IntArrayList free = new IntArrayList();

  /** A new chunk, with every field zero. */
  public int create() {
    int chunk = allocate();
    Arrays.fill(headers, chunk * HEADER_WORDS, (chunk + 1) * HEADER_WORDS, 0);
    Arrays.fill(bodies, chunk * BODY_WORDS, (chunk + 1) * BODY_WORDS, 0);
    return chunk;
  }

  public int copy(int original) {
    int chunk = allocate();
    overwrite(chunk, original);
    return chunk;
  }

  public void free(int chunk) {
    free.push(chunk);
  }

  public long get(int chunk, ChunkField field) {
    return (arrayOf(field)[indexOf(chunk, field)] >>> field.shift()) & field.mask();
  }

  public int getInt(int chunk, ChunkField field) {
    return (int) get(chunk, field);
  }

  public boolean has(int chunk, ChunkField field) {
    return get(chunk, field) != 0;
  }

  public void set(int chunk, ChunkField field, long value) {
    long[] words = arrayOf(field);
    int at = indexOf(chunk, field);
    words[at] =
        (words[at] & ~(field.mask() << field.shift())) | ((value & field.mask()) << field.shift());
  }

  public void add(int chunk, ChunkField field, long value) {
    set(chunk, field, get(chunk, field) + value);
  }

  /** The payload that it carries: none, if it is an answer or has been trimmed. */
  public int payloadBytes(int chunk) {
    return has(chunk, ChunkField.ANSWER) || has(chunk, ChunkField.TRIMMED)
        ? 0
        : getInt(chunk, ChunkField.BYTES);
  }

  /** The offset in its message at which its bytes end. */
  public long endOffset(int chunk) {
    return get(chunk, ChunkField.OFFSET) + get(chunk, ChunkField.BYTES);
  }

  /**
   * Exchanges the contents of a queued chunk and another. The first keeps its place and its charge
   * in the buffer.
   */
  public void exchange(int queued, int other) {
    int saved = copy(queued);
    overwrite(queued, other);
    overwrite(other, saved);
    for (ChunkField field : ChunkField.OF_THE_QUEUE) {
      set(queued, field, get(saved, field));
    }
    free(saved);
  }

  /** Notes that a port lets the tail of a message's last chunk go only at a time. */
  public void noteHeld(int chunk, int device, int port, long untilPs) {
    long heldNs =
        Math.min(ChunkField.HELD_NS.mask(), (untilPs - get(chunk, ChunkField.TAIL_PS)) / 1000);
    if (heldNs > get(chunk, ChunkField.HELD_NS) && get(chunk, ChunkField.SRC) != device) {
      set(chunk, ChunkField.HELD_NS, heldNs);
      set(chunk, ChunkField.HELD_AT_DEVICE, device);
      set(chunk, ChunkField.HELD_AT_PORT, port);
    }
  }

  /** The chunk behind this one in a queue. */
  public int next(int chunk) {
    return getInt(chunk, ChunkField.NEXT) - 1;
  }

  public void setNext(int chunk, int next) {
    set(chunk, ChunkField.NEXT, next + 1L);
  }

  /** Appends the chunk to a batch for another shard, and frees it here. */
  public void moveOut(int chunk, LongArrayList batch) {
    batch.addElements(batch.size(), headers, chunk * HEADER_WORDS, HEADER_WORDS);
    batch.addElements(batch.size(), bodies, chunk * BODY_WORDS, BODY_WORDS);
    free(chunk);
  }

  /** Takes in a chunk from another shard's batch. */
  public int moveIn(long[] batch, int offset) {
    int chunk = allocate();
    System.arraycopy(batch, offset, headers, chunk * HEADER_WORDS, HEADER_WORDS);
    System.arraycopy(batch, offset + HEADER_WORDS, bodies, chunk * BODY_WORDS, BODY_WORDS);
    return chunk;
  }

  private void overwrite(int chunk, int original) {
    System.arraycopy(headers, original * HEADER_WORDS, headers, chunk * HEADER_WORDS, HEADER_WORDS);
    System.arraycopy(bodies, original * BODY_WORDS, bodies, chunk * BODY_WORDS, BODY_WORDS);
  }

  private int allocate() {
    if (!free.isEmpty()) {
      return free.popInt();
    }
    if (end * HEADER_WORDS == headers.length) {
      bodies = RowArrays.grow(bodies);
      headers = RowArrays.grow(headers);
    }
    return end++;
  }

  private long[] arrayOf(ChunkField field) {
    return field.word() < HEADER_WORDS ? headers : bodies;
  }

  private static int indexOf(int chunk, ChunkField field) {
    return field.word() < HEADER_WORDS
        ? chunk * HEADER_WORDS + field.word()
        : chunk * BODY_WORDS + field.word() - HEADER_WORDS;
  }

  /** Reads both ends of a chunk's header, for {@link ReadAhead}. */
  public long touchHeader(int chunk) {
    return headers[chunk * HEADER_WORDS] + headers[(chunk + 1) * HEADER_WORDS - 1];
  }

  /** The same for the fields that only endpoints read. */
  public long touchBody(int chunk) {
    return bodies[chunk * BODY_WORDS] + bodies[(chunk + 1) * BODY_WORDS - 1];
  }

  /** The same for the rows that the next so many new chunks will get. */
  public long touchFree(int count) {
    long sum = 0;
    for (int at = Math.max(0, free.size() - count); at < free.size(); at++) {
      sum += touchHeader(free.getInt(at)) + touchBody(free.getInt(at));
    }
    return sum;
  }
}
