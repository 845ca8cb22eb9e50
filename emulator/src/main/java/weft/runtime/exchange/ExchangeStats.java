package weft.runtime.exchange;

/**
 * The synchronisation and the traffic between a run's shards.
 *
 * @param busiestHops the sum, over the rounds, of the chunk-hops of the shard that had the most
 * @param exchangedBytes of events that went from one shard to another
 */
public record ExchangeStats(long rounds, long busiestHops, long exchangedBytes) {
  public static final ExchangeStats NONE = new ExchangeStats(0, 0, 0);

  /** Every shard sees all rounds, but only its own part of the events. */
  public ExchangeStats and(ExchangeStats other) {
    return new ExchangeStats(
        other.rounds, other.busiestHops, exchangedBytes + other.exchangedBytes);
  }
}
