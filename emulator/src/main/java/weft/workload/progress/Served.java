package weft.workload.progress;

/**
 * The requests that a serving job has dealt with so far, in sum.
 *
 * @param firstTokens how many have had their first token, which took {@code firstTokenS}
 * @param tokens those of the finished ones; all but their first took {@code laterTokenS}
 */
public record Served(
    long finished,
    long failed,
    long withinSlo,
    long firstTokens,
    double firstTokenS,
    long tokens,
    double laterTokenS) {
  public static final Served NONE = new Served(0, 0, 0, 0, 0, 0, 0);

  public Served and(Served other) {
    return new Served(
        finished + other.finished,
        failed + other.failed,
        withinSlo + other.withinSlo,
        firstTokens + other.firstTokens,
        firstTokenS + other.firstTokenS,
        tokens + other.tokens,
        laterTokenS + other.laterTokenS);
  }
}
