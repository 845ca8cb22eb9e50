package weft.cluster;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.engine.Ending;
import weft.engine.Pulse;
import weft.engine.Sample;
import weft.engine.ShardReport;
import weft.scenario.ScenarioSource;

/**
 * What the parties of a run tell each other. A parcel arrives once and in order, whatever its size.
 */
public sealed interface Parcel {
  /** Tells a shard to build its devices. {@code entities} names every shard, by number. */
  record Setup(ScenarioSource source, List<String> entities, boolean live) implements Parcel {}

  /** A shard has built its devices. */
  record Ready() implements Parcel {}

  /** Every shard is ready. */
  record Go() implements Parcel {}

  /**
   * A shard's events for another after a round. Having everyone's is the barrier.
   *
   * @param finished the repetitions that all of its ranks have finished; counted only after a stall
   * @param hops the chunk-hops of its round
   * @param cue present in the first shard's alone
   */
  record Exchange(Pulse pulse, long finished, long hops, @Nullable Cue cue, long[] events)
      implements Parcel {
    /** What two exchanges say together. Their events are not joined. */
    Exchange and(Exchange later) {
      return new Exchange(
          pulse.and(later.pulse),
          Math.min(finished, later.finished),
          Math.max(hops, later.hops),
          cue,
          events);
    }
  }

  /** How far a shard has come. */
  record Progress(long nowPs, long deliveredBytes) implements Parcel {}

  /**
   * How the first shard is to drive the run from now on.
   *
   * @param number counts the orders of a run
   * @param pace wall seconds per emulated second, at least
   * @param unpacedUntilPs how far the run had come before it lost a member
   */
  record Orders(int number, boolean held, boolean cancel, double pace, long unpacedUntilPs)
      implements Parcel {}

  /** The clock stands still, as the orders of this number asked. */
  record Held(int number, long nowPs) implements Parcel {}

  /** The scenario's text, with faults that differ in the future alone. */
  record Amend(String text) implements Parcel {}

  /** A shard's part of a look at the whole cluster; {@code overall} is since the run began. */
  record Sampled(long number, boolean overall, Sample sample) implements Parcel {}

  /** A shard's last word. */
  record Finished(ShardReport report, Ending ending, Lockstep lockstep) implements Parcel {}

  /** Something went wrong in Weft itself. */
  record Crash(String cause, boolean outOfMemory) implements Parcel {}

  /** The coordinator has what it needs; the shard may stop. */
  record Release() implements Parcel {}
}
