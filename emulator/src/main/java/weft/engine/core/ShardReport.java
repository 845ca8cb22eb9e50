package weft.engine.core;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.engine.path.CriticalPath;
import weft.event.BusyMeters;
import weft.event.FaultImpacts;
import weft.event.MessageLogs;
import weft.event.TrafficCounters;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.ReplayLog;

/**
 * What one shard reports when a run ends. Ranks, flows and broken connections are those of the last
 * attempt.
 *
 * @param flows as {@link ProgressLog#packedFlows} packs them
 * @param spans as {@link ProgressLog#packedSpans} packs them
 * @param ports as {@link PortRow#pack} packs them
 * @param waits empty unless the job stalled
 * @param messages as {@link MessageLogs#packed} packs them
 * @param booked one for each job of a run whose operations were played; otherwise empty
 * @param audit in one report of a run that reused times
 */
public record ShardReport(
    TrafficCounters counters,
    int actors,
    List<ProgressLog.RankRow> ranks,
    long[] flows,
    long[] spans,
    long[] ports,
    List<FaultImpacts.Impact> impacts,
    List<FaultImpacts.BrokenConnection> brokenConnections,
    List<BufferWait> waits,
    BusyMeters meters,
    long[][] messages,
    List<Booked> booked,
    @Nullable Audit audit) {
  /** The same with other rows for its ports. */
  public ShardReport withPorts(long[] rows) {
    return new ShardReport(
        counters,
        actors,
        ranks,
        flows,
        spans,
        rows,
        impacts,
        brokenConnections,
        waits,
        meters,
        messages,
        booked,
        audit);
  }

  /**
   * What a run that reused times has found of its own shortcuts.
   *
   * @param error the share of its time by which the job that is furthest off may be off
   * @param emulatedBytes the payload that crossed the cluster as chunks
   * @param endsAlonePs when each job would end with the others idle, or never; empty if that takes
   *     further runs
   */
  public record Audit(
      double error, double emulatedBytes, long[] endsAlonePs, @Nullable ReplayLog replay) {}

  /** The critical path of one job, and what each fault added to its rounds. */
  public record Booked(CriticalPath path, long[] faultDelaysPs) {}
}
