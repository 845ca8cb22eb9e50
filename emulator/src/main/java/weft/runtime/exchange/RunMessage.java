package weft.runtime.exchange;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.engine.core.RunEnding;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardSample;
import weft.engine.core.ShardStatus;
import weft.engine.recovery.JobStanding;
import weft.scenario.spec.ScenarioSource;

/**
 * What the members and the coordinator of a run tell each other. Each message arrives once and in
 * order, whatever its size.
 */
public sealed interface RunMessage {
  /**
   * Tells a member to build its shards. A run that reuses times has one member.
   *
   * @param entities names the entity of every member
   * @param firstShards the number of each member's first shard, and then the count of all
   * @param threads the most that this member may use
   * @param saves whether it is worth saving the run on the way
   * @param helped whether other members take the excerpts that it offers
   * @param saved this member's part of what the run goes on from; null to begin at the start
   */
  record Setup(
      ScenarioSource source,
      List<String> entities,
      List<Integer> firstShards,
      int threads,
      boolean live,
      boolean saves,
      boolean helped,
      @Nullable Saved saved)
      implements RunMessage {
    /** Those of all members. */
    public int shards() {
      return firstShards.get(entities.size());
    }

    /** The scenario with another text, and the same files. */
    public ScenarioSource sourceWith(String text) {
      return new ScenarioSource(source.name(), text, source.files());
    }
  }

  /** A member has built its devices. */
  record Ready() implements RunMessage {}

  /** Every member is ready. */
  record Go() implements RunMessage {}

  /**
   * A member's events for another member after a round. A member goes on when it has one from every
   * member, so these are the barrier.
   *
   * @param standings of each job; null except when a watchdog asks
   * @param hops the chunk-hops of its busiest shard in the round
   * @param control null except from the first member
   * @param events a batch for each of the receiver's shards
   */
  record Exchange(
      ShardStatus status,
      @Nullable List<JobStanding> standings,
      long hops,
      @Nullable ClockControl control,
      long[][] events)
      implements RunMessage {
    /** Combines the statuses of two exchanges, but not their events. */
    public Exchange and(Exchange later) {
      return new Exchange(
          status.and(later.status),
          standings == null || later.standings == null
              ? null
              : JobStanding.andEach(standings, later.standings),
          Math.max(hops, later.hops),
          control,
          events);
    }
  }

  /**
   * How far a member has come. The share is that of the run which its excerpts so far stand for.
   */
  record Progress(long nowPs, double deliveredBytes, double excerptShare) implements RunMessage {}

  /**
   * How the first member is to drive the run from now on.
   *
   * @param number counts the steering messages of a run
   * @param pace wall seconds per emulated second, at least
   * @param unpacedUntilPs the time up to which a replay catches up at full speed
   * @param holdAtPs the time to which it goes at full speed, and at which it then stops; never, if
   *     there is none
   * @param counts how often the ports' counters have been asked for
   */
  record Steering(
      int number,
      boolean held,
      boolean cancel,
      double pace,
      long unpacedUntilPs,
      long holdAtPs,
      int counts)
      implements RunMessage {
    /** The same, at the speed of the wall clock if it has no pace. */
    public Steering paced() {
      return pace == 0
          ? new Steering(number, held, cancel, 1, unpacedUntilPs, holdAtPs, counts)
          : this;
    }
  }

  /** The clock has stopped, as the steering message of this number asked. */
  record Held(int number, long nowPs) implements RunMessage {}

  /** The scenario's text, with faults that differ in the future alone. */
  record Amend(String text) implements RunMessage {}

  /**
   * Its shards' parts of a sample of the cluster. With {@code overall} they cover the whole run.
   */
  record Sampled(long number, boolean overall, List<ShardSample> parts) implements RunMessage {}

  /** The counters of its ports, as {@link PortCount#pack} packs them. */
  record Counted(long nowPs, long[] ports) implements RunMessage {
    /** With more devices, the counters are not kept when the run ends. */
    public static final int MOST_DEVICES_KEPT = 20_000;
  }

  /** Its shards' reports at the end of the run. */
  record Finished(List<ShardReport> reports, RunEnding ending, ExchangeStats exchangeStats)
      implements RunMessage {}

  /**
   * What a run can go on from, or one member's part of that.
   *
   * @param nowPs everything before this time has been run
   * @param jobCheckPs the next time at which a job can have stalled
   * @param states of each shard; in a run that plays operations, of each excerpt
   * @param skipping empty unless the run skips rounds
   */
  record Saved(
      long nowPs,
      long jobCheckPs,
      ExchangeStats exchangeStats,
      List<byte[]> states,
      byte[] skipping)
      implements RunMessage {
    /** Adds the next member's part, or later excerpts. */
    public Saved and(Saved next) {
      return new Saved(
          next.nowPs,
          next.jobCheckPs,
          exchangeStats.and(next.exchangeStats),
          Lists.newArrayList(Iterables.concat(states, next.states)),
          next.skipping);
    }

    /** The part of the member that has a range of shards. */
    public Saved partOf(int from, int to) {
      return new Saved(
          nowPs,
          jobCheckPs,
          new ExchangeStats(
              exchangeStats.rounds(),
              exchangeStats.busiestHops(),
              from == 0 ? exchangeStats.exchangedBytes() : 0),
          new ArrayList<>(states.subList(from, to)),
          skipping);
    }
  }

  /** A save could not be made. It will be tried again. */
  record SaveFailed(String cause) implements RunMessage {}

  /** An excerpt that the run will need, for another member to emulate. */
  record Offer(int number, byte[] excerpt) implements RunMessage {}

  /** Takes an offer back, unless it is under way. */
  record Reclaim(int number) implements RunMessage {}

  /** The answer to that. */
  record Reclaimed(int number, boolean granted) implements RunMessage {}

  /** What came of an offer; empty if its member failed. */
  record Emulated(int number, byte[] outcome) implements RunMessage {}

  /** Gives a member the task that it has claimed. */
  record Assignment(Payload task, int threads) implements RunMessage {}

  /** What came of a task. */
  record TaskDone(Payload outcome) implements RunMessage {}

  /** A task was bad input. */
  record Refusal(String message, boolean misfit) implements RunMessage {}

  /** Any of Weft's objects. It is encoded only if it goes to another JVM. */
  record Payload(Object value) {}

  /** Something went wrong in Weft itself. */
  record Crash(String cause, boolean outOfMemory) implements RunMessage {}

  /** The coordinator has what it needs; the entity may stop. */
  record Release() implements RunMessage {}
}
