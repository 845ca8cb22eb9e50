package weft.engine.core;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.stream.Stream;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.units.Time;

/**
 * The events that one shard has made for the others. Rounds use two sets of batches in turn, so the
 * others can read one round's in place while this shard writes the next.
 */
final class Outbox {
  /** Time, event, and target with sender. A chunk's row follows if the event has one. */
  private static final int HEAD_WORDS = 3;

  private final ChunkPool chunks;
  private final int shards;
  private final LongArrayList[] batches;

  /** The shards that this round has events for. */
  private final IntArrayList addressed = new IntArrayList();

  private int firstBatch;
  private long earliestPs = Time.NEVER_PS;

  /** Where the events of a batch go. */
  interface Sink {
    void accept(long atPs, int device, int sender, long event);
  }

  /** Takes a batch for a shard. Whoever reads it has to clear it before the round after next. */
  interface Carrier {
    void carry(int shard, LongArrayList batch);
  }

  Outbox(ChunkPool chunks, int shards) {
    this.chunks = chunks;
    this.shards = shards;
    this.batches =
        Stream.generate(LongArrayList::new).limit(2L * shards).toArray(LongArrayList[]::new);
  }

  void add(int shard, long atPs, int device, int sender, long event) {
    LongArrayList batch = batches[firstBatch + shard];
    if (batch.isEmpty()) {
      addressed.add(shard);
    }
    batch.add(atPs);
    batch.add(event);
    batch.add((long) device << 32 | sender);
    if (Event.carriesChunk(event)) {
      chunks.moveOut(Event.chunk(event), batch);
    }
    earliestPs = Math.min(earliestPs, atPs);
  }

  /** The earliest event of this round, for any shard. */
  long earliestPs() {
    return earliestPs;
  }

  void beginRound() {
    earliestPs = Time.NEVER_PS;
    firstBatch = shards - firstBatch;
  }

  /** Hands on this round's batches. */
  void send(Carrier carrier) {
    for (int i = 0; i < addressed.size(); i++) {
      carrier.carry(addressed.getInt(i), batches[firstBatch + addressed.getInt(i)]);
    }
    addressed.clear();
  }

  /** Empties another shard's batch, taking its chunks into this shard's pool. */
  void unpack(LongArrayList batch, Sink sink) {
    long[] words = batch.elements();
    int at = 0;
    while (at < batch.size()) {
      long atPs = words[at];
      long event = words[at + 1];
      long ends = words[at + 2];
      at += HEAD_WORDS;
      if (Event.carriesChunk(event)) {
        event = Event.withChunk(event, chunks.moveIn(words, at));
        at += ChunkPool.WIRE_WORDS;
      }
      sink.accept(atPs, (int) (ends >>> 32), (int) ends, event);
    }
    batch.clear();
  }
}
