package weft.cluster;

import java.util.List;
import weft.engine.Ending;
import weft.engine.Pulse;
import weft.engine.ShardReport;
import weft.scenario.ScenarioSource;

/**
 * What the parties of a run tell each other. A parcel arrives once and in order, whatever its size.
 */
public sealed interface Parcel {
  /** Tells a shard to build its devices. {@code entities} names every shard, by number. */
  record Setup(ScenarioSource source, List<String> entities, boolean withPorts) implements Parcel {}

  /** A shard has built its devices. */
  record Ready() implements Parcel {}

  /** Every shard is ready. */
  record Go() implements Parcel {}

  /**
   * A shard's events for another after a round. Having everyone's is the barrier.
   *
   * @param finished the repetitions that all of its ranks have finished; counted only after a stall
   * @param cancel ends the run for all after this round
   */
  record Exchange(Pulse pulse, boolean cancel, long finished, long[] events) implements Parcel {
    /** What two exchanges say together. Their events are not joined. */
    Exchange and(Exchange other) {
      return new Exchange(
          pulse.and(other.pulse),
          cancel || other.cancel,
          Math.min(finished, other.finished),
          events);
    }
  }

  /** How far a shard has come. */
  record Progress(long nowPs, long deliveredBytes) implements Parcel {}

  /** Asks for the run to end early. */
  record Cancel() implements Parcel {}

  /** A shard's last word. */
  record Finished(ShardReport report, Ending ending) implements Parcel {}

  /** Something went wrong in Weft itself. */
  record Crash(String cause, boolean outOfMemory) implements Parcel {}

  /** The coordinator has what it needs; the shard may stop. */
  record Release() implements Parcel {}
}
