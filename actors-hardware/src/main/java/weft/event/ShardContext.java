package weft.event;

import weft.fault.Fault;

/**
 * What the devices of one shard have in common.
 *
 * @param signalDelayPs the soonest that one device can tell any other something
 */
public record ShardContext(
    EventScheduler scheduler,
    ChunkPool chunks,
    TrafficCounters counters,
    FaultImpacts impacts,
    MessageLogs logs,
    int gpus,
    long signalDelayPs) {
  public long nowPs() {
    return scheduler.nowPs();
  }

  public void schedule(long atPs, int device, long event) {
    scheduler.schedule(atPs, device, event);
  }

  /**
   * Drops a chunk, and sends its receiver a LOST event. So a receiver needs no state for traffic
   * that has lost nothing. The receiver does nothing about the loss until real hardware would have
   * noticed it.
   */
  public void drop(int chunk, int fault) {
    int bytes = chunks.payloadBytes(chunk);
    int dst = chunks.getInt(chunk, ChunkField.DST);
    counters.droppedBytes += bytes;
    if (fault != Fault.NONE) {
      impacts.addAffected(fault, chunks.getInt(chunk, ChunkField.SRC), dst, bytes);
    }
    chunks.set(chunk, ChunkField.FAULT, fault + 1L);
    schedule(nowPs() + signalDelayPs, dst, Event.of(Event.LOST, 0, chunk));
  }

  /**
   * Frees a chunk of an earlier attempt at a job. One that stopped by plan has called off its step,
   * and lost nothing.
   */
  public void discard(int chunk, boolean hasArrived, boolean stoppedByPlan) {
    int bytes = hasArrived ? chunks.payloadBytes(chunk) : 0;
    counters.sentBytes -= stoppedByPlan ? bytes : 0;
    counters.droppedBytes += stoppedByPlan ? 0 : bytes;
    chunks.free(chunk);
  }
}
