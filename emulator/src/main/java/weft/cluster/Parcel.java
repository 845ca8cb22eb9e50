package weft.cluster;

import java.util.List;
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
   * @param nextEventPs the earliest event that the sender holds or has sent
   * @param cancel ends the run for all after this round
   */
  record Exchange(long nextEventPs, boolean cancel, long[] events) implements Parcel {}

  /** How far a shard has come. */
  record Progress(long nowPs, long deliveredBytes) implements Parcel {}

  /** Asks for the run to end early. */
  record Cancel() implements Parcel {}

  /** A shard's last word. {@code cancelledAtPs} is never if the run fell quiet by itself. */
  record Finished(ShardReport report, long cancelledAtPs) implements Parcel {}

  /** Something went wrong in Weft itself. */
  record Crash(String cause, boolean outOfMemory) implements Parcel {}

  /** The coordinator has what it needs; the shard may stop. */
  record Release() implements Parcel {}
}
