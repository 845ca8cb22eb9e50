package weft.event;

import weft.fault.Fault;

/**
 * What the devices of one shard have in common.
 *
 * @param noticePs the soonest that one device can tell any other something
 */
public record Site(
    Timeline timeline,
    ChunkPool chunks,
    Tally tally,
    Incidents incidents,
    int gpus,
    long noticePs) {
  public long nowPs() {
    return timeline.nowPs();
  }

  public void schedule(long atPs, int device, long event) {
    timeline.schedule(atPs, device, event);
  }

  /**
   * Drops a chunk. Its receiver gets a note in its place, so that healthy traffic needs no sequence
   * numbers or timers; the note has no effect until hardware would have noticed the loss.
   */
  public void lose(int chunk, int fault) {
    int bytes = chunks.getInt(chunk, Field.BYTES);
    int dst = chunks.getInt(chunk, Field.DST);
    tally.droppedBytes += bytes;
    if (fault != Fault.NONE) {
      incidents.hit(fault, chunks.getInt(chunk, Field.SRC), dst, bytes);
    }
    chunks.set(chunk, Field.FAULT, fault + 1L);
    schedule(nowPs() + noticePs, dst, Event.of(Event.LOST, 0, chunk));
  }
}
