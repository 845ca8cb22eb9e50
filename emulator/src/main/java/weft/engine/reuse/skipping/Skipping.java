package weft.engine.reuse.skipping;

import java.util.List;
import java.util.function.Function;
import weft.engine.core.BookedPort;
import weft.engine.core.LocalShards;
import weft.engine.core.Shard;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardSample;
import weft.fault.Fault;
import weft.units.Time;

/** What the loop of a run asks of {@link RoundSkipper}, always between two rounds of the engine. */
public interface Skipping {
  /** For a run that emulates all of its rounds. */
  Skipping NONE = new Skipping() {};

  /** When it next has to {@link #act} though nothing happens; never, if it need not. */
  default long duePs() {
    return Time.NEVER_PS;
  }

  /**
   * Looks at what has happened by a time. Returns whether a job will now move sooner than it said.
   */
  default boolean act(LocalShards localShards, long nowPs, long roundHops) {
    return false;
  }

  /** Brings the ranks' progress and the booked traffic up to a time. */
  default void creditUntil(LocalShards localShards, long nowPs) {}

  /** Whether it has relied on the faults to come, so that another one means starting again. */
  default boolean hasSkipped() {
    return false;
  }

  /** Takes faults that differ only in the future. It must not have skipped anything. */
  default void setFaults(List<Fault> faults) {}

  default BookedPort bookedAt(int device, int port) {
    return BookedPort.NOTHING;
  }

  default double bookedBytes() {
    return 0;
  }

  /** The shards' samples, with what has been booked. */
  default List<ShardSample> completeSample(List<ShardSample> parts) {
    return parts;
  }

  /** The reports of a run that ends now, with what has been booked. */
  default List<ShardReport> report(
      LocalShards localShards, long nowPs, Function<Shard, ShardReport> ofShard) {
    return localShards.each(ofShard);
  }

  /** All its state. */
  default byte[] save() {
    return new byte[0];
  }
}
