package weft.workload.progress;

/**
 * The requests that a serving job has dealt with so far, in sum.
 *
 * @param firstTokens how many have had their first token, which took {@code firstTokenS}
 * @param tokens those of the finished ones; all but their first took {@code laterTokenS}
 * @param cachedTokens of prompts, which the prefix cache had
 */
public record Served(
    long finished,
    long failed,
    long withinSlo,
    long firstTokens,
    double firstTokenS,
    long tokens,
    double laterTokenS,
    long cachedTokens,
    long preemptions,
    Backlog backlog) {
  public static final Served NONE = new Served(0, 0, 0, 0, 0, 0, 0, 0, 0, Backlog.NONE);
  public static final Served FAILURE = new Served(0, 1, 0, 0, 0, 0, 0, 0, 0, Backlog.NONE);
  public static final Served PREEMPTION = new Served(0, 0, 0, 0, 0, 0, 0, 0, 1, Backlog.NONE);

  public static Served firstToken(double afterS, long cachedTokens) {
    return new Served(0, 0, 0, 1, afterS, 0, 0, cachedTokens, 0, Backlog.NONE);
  }

  public static Served finished(boolean withinSlo, long tokens, double laterTokenS) {
    return new Served(1, 0, withinSlo ? 1 : 0, 0, 0, tokens, laterTokenS, 0, 0, Backlog.NONE);
  }

  public static Served waiting(Backlog backlog) {
    return new Served(0, 0, 0, 0, 0, 0, 0, 0, 0, backlog);
  }

  public Served and(Served other) {
    return new Served(
        finished + other.finished,
        failed + other.failed,
        withinSlo + other.withinSlo,
        firstTokens + other.firstTokens,
        firstTokenS + other.firstTokenS,
        tokens + other.tokens,
        laterTokenS + other.laterTokenS,
        cachedTokens + other.cachedTokens,
        preemptions + other.preemptions,
        backlog.and(other.backlog));
  }
}
