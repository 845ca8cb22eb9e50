package weft.cluster;

/**
 * How a run's shards kept step with each other.
 *
 * @param busiestHops the sum, over the rounds, of the chunk-hops of the shard that had the most
 * @param exchangedBytes of events that went from one shard to another
 */
public record Lockstep(long rounds, long busiestHops, long exchangedBytes) {
  static final Lockstep NONE = new Lockstep(0, 0, 0);

  /** Every shard sees all rounds, but only its own part of the events. */
  Lockstep and(Lockstep other) {
    return new Lockstep(other.rounds, other.busiestHops, exchangedBytes + other.exchangedBytes);
  }
}
