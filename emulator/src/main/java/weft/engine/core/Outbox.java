package weft.engine.core;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.List;
import java.util.stream.Stream;
import weft.event.ChunkPool;
import weft.event.Event;
import weft.units.Time;

/** The events that one shard has made for the others in a round. */
final class Outbox {
  /** Time, event, and target with sender. A chunk's row follows if the event has one. */
  private static final int HEAD_WORDS = 3;

  private final ChunkPool chunks;
  private final List<LongArrayList> batches;
  private long earliestPs = Time.NEVER_PS;

  /** Where the events of a batch go. */
  interface Sink {
    void accept(long atPs, int device, int sender, long event);
  }

  Outbox(ChunkPool chunks, int shards) {
    this.chunks = chunks;
    this.batches = Stream.generate(LongArrayList::new).limit(shards).toList();
  }

  void add(int shard, long atPs, int device, int sender, long event) {
    LongArrayList batch = batches.get(shard);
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
  }

  long[] take(int shard) {
    long[] words = batches.get(shard).toLongArray();
    batches.get(shard).clear();
    return words;
  }

  /** Reads another shard's batch, taking its chunks into this shard's pool. */
  void unpack(long[] words, Sink sink) {
    int at = 0;
    while (at < words.length) {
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
  }
}
