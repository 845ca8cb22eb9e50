package weft.engine.core;

/**
 * What shards tell each other after a round, and its sum over all of them.
 *
 * @param nextRoundPs where the next round would begin; never, if no event is left
 * @param progressPs the latest delivery, or the latest time that a program waits for
 * @param inFlightBytes sent less delivered and dropped; only the sum means anything
 */
public record ShardStatus(
    long nextRoundPs, long progressPs, long unfinishedRanks, long inFlightBytes) {
  public ShardStatus and(ShardStatus other) {
    return new ShardStatus(
        Math.min(nextRoundPs, other.nextRoundPs),
        Math.max(progressPs, other.progressPs),
        unfinishedRanks + other.unfinishedRanks,
        inFlightBytes + other.inFlightBytes);
  }
}
