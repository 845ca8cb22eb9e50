package weft.runtime.exchange;

import com.google.common.collect.Streams;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.engine.core.RunEnding;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardSample;
import weft.engine.core.ShardStatus;
import weft.engine.recovery.JobStanding;
import weft.scenario.spec.ScenarioSource;

/**
 * What the shards and the coordinator of a run tell each other. Each message arrives once and in
 * order, whatever its size.
 */
public sealed interface RunMessage {
  /**
   * Tells a shard to build its devices. {@code entities} names every shard, by number. A run that
   * reuses times has one, with so many {@code threads}.
   */
  record Setup(ScenarioSource source, List<String> entities, int threads, boolean live)
      implements RunMessage {
    /** The scenario with another text, and the same files. */
    public ScenarioSource sourceWith(String text) {
      return new ScenarioSource(source.name(), text, source.files());
    }
  }

  /** A shard has built its devices. */
  record Ready() implements RunMessage {}

  /** Every shard is ready. */
  record Go() implements RunMessage {}

  /**
   * A shard's events for another shard after a round. A shard goes on when it has one from every
   * shard, so these are the barrier.
   *
   * @param standings of each job; null except when a watchdog asks
   * @param hops the chunk-hops of its round
   * @param control null except from the first shard
   */
  record Exchange(
      ShardStatus status,
      @Nullable List<JobStanding> standings,
      long hops,
      @Nullable ClockControl control,
      long[] events)
      implements RunMessage {
    /** Combines the statuses of two exchanges, but not their events. */
    public Exchange and(Exchange later) {
      return new Exchange(
          status.and(later.status),
          standings == null || later.standings == null
              ? null
              : Streams.zip(standings.stream(), later.standings.stream(), JobStanding::and)
                  .toList(),
          Math.max(hops, later.hops),
          control,
          events);
    }
  }

  /** How far a shard has come. The share is that of the run which its excerpts so far stand for. */
  record Progress(long nowPs, double deliveredBytes, double excerptShare) implements RunMessage {}

  /**
   * How the first shard is to drive the run from now on.
   *
   * @param number counts the steering messages of a run
   * @param pace wall seconds per emulated second, at least
   * @param unpacedUntilPs the time up to which a replay catches up at full speed
   */
  record Steering(int number, boolean held, boolean cancel, double pace, long unpacedUntilPs)
      implements RunMessage {}

  /** The clock has stopped, as the steering message of this number asked. */
  record Held(int number, long nowPs) implements RunMessage {}

  /** The scenario's text, with faults that differ in the future alone. */
  record Amend(String text) implements RunMessage {}

  /** One shard's part of a sample of the cluster. With {@code overall} it covers the whole run. */
  record Sampled(long number, boolean overall, ShardSample sample) implements RunMessage {}

  /** A shard's report at the end of the run. */
  record Finished(ShardReport report, RunEnding ending, ExchangeStats exchangeStats)
      implements RunMessage {}

  /** Something went wrong in Weft itself. */
  record Crash(String cause, boolean outOfMemory) implements RunMessage {}

  /** The coordinator has what it needs; the shard may stop. */
  record Release() implements RunMessage {}
}
