package weft.event;

import it.unimi.dsi.fastutil.longs.LongArrayList;

/**
 * The chunks on the move in one shard, as rows of one array. A chunk is its row's position, so
 * forwarding one allocates and copies nothing.
 */
public final class ChunkPool {
  public static final int NONE = -1;

  /** The words of a row that travel with a chunk to another shard. */
  public static final int WIRE_WORDS = 7;

  private static final int ENDS = 0;
  private static final int TAG = 1;
  private static final int SIZES = 2;
  private static final int TAIL_PS = 3;
  private static final int PATH_PS = 4;
  private static final int FLOW = 5;
  private static final int ACKED_BYTES = 6;
  private static final int QUEUE = 7;
  private static final int ROW_WORDS = 8;

  private long[] words = new long[64 * ROW_WORDS];
  private int end;
  private int firstFree = NONE;

  /** Read by nothing: it keeps the loads of {@link #prefetch} from being optimised away. */
  @SuppressWarnings("UnusedVariable")
  private long prefetched;

  /** A new chunk of {@code bytes} of payload, which take {@code wireBytes} with their headers. */
  public int create(int src, int dst, long tag, int bytes, int wireBytes) {
    int chunk = allocate();
    words[chunk + ENDS] = pair(src, dst);
    words[chunk + TAG] = tag;
    words[chunk + SIZES] = pair(bytes, wireBytes);
    words[chunk + TAIL_PS] = 0;
    words[chunk + PATH_PS] = 0;
    words[chunk + FLOW] = 0;
    words[chunk + ACKED_BYTES] = 0;
    return chunk;
  }

  public void free(int chunk) {
    words[chunk + QUEUE] = pair(firstFree, 0);
    firstFree = chunk;
  }

  /** Starts to fetch a row that will be needed soon, so that cache misses overlap. */
  public void prefetch(int chunk) {
    prefetched ^= words[chunk] ^ words[chunk + QUEUE];
  }

  public int src(int chunk) {
    return high(chunk + ENDS);
  }

  public int dst(int chunk) {
    return (int) words[chunk + ENDS];
  }

  /** The program's name for the message that the chunk is part of. */
  public long tag(int chunk) {
    return words[chunk + TAG];
  }

  public int bytes(int chunk) {
    return high(chunk + SIZES);
  }

  public int wireBytes(int chunk) {
    return (int) words[chunk + SIZES];
  }

  /** When the chunk's last byte reaches the device that its head is at. */
  public long tailPs(int chunk) {
    return words[chunk + TAIL_PS];
  }

  public void setTailPs(int chunk, long tailPs) {
    words[chunk + TAIL_PS] = tailPs;
  }

  /** The latency of the links so far, without any queueing. */
  public long pathPs(int chunk) {
    return words[chunk + PATH_PS];
  }

  public void addPathPs(int chunk, long latencyPs) {
    words[chunk + PATH_PS] += latencyPs;
  }

  /** What switches hash: it stands for the addresses and ports of the queue pair. */
  public int flowLabel(int chunk) {
    return high(chunk + FLOW);
  }

  /** The sender's number for the message. */
  public int message(int chunk) {
    return (int) words[chunk + FLOW];
  }

  public void setFlow(int chunk, int flowLabel, int message) {
    words[chunk + FLOW] = pair(flowLabel, message);
  }

  /** The bytes that an acknowledgement of this chunk stands for; 0 if the sender wants none. */
  public long ackedBytes(int chunk) {
    return words[chunk + ACKED_BYTES];
  }

  public void requestAck(int chunk, long bytes) {
    words[chunk + ACKED_BYTES] = bytes;
  }

  /** The chunk behind this one in a port's queue. */
  public int next(int chunk) {
    return high(chunk + QUEUE);
  }

  /** The port by which a queued chunk came in. */
  public int ingress(int chunk) {
    return (int) words[chunk + QUEUE];
  }

  public void setQueued(int chunk, int next, int ingress) {
    words[chunk + QUEUE] = pair(next, ingress);
  }

  /** Appends the chunk to a batch for another shard, and frees it here. */
  public void moveOut(int chunk, LongArrayList batch) {
    batch.addElements(batch.size(), words, chunk, WIRE_WORDS);
    free(chunk);
  }

  /** Takes in a chunk from another shard's batch. */
  public int moveIn(long[] batch, int offset) {
    int chunk = allocate();
    System.arraycopy(batch, offset, words, chunk, WIRE_WORDS);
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
    end += ROW_WORDS;
    return end - ROW_WORDS;
  }

  private int high(int index) {
    return (int) (words[index] >> 32);
  }

  private static long pair(int high, int low) {
    return (long) high << 32 | Integer.toUnsignedLong(low);
  }
}
