package weft.workload.serving;

/** One request: when it comes, its prompt, and the tokens that it gets back. */
record Request(long atPs, int promptTokens, int outputTokens) {
  /** A request's number has to fit a {@link Signal}. */
  static final int MOST = 1_000_000;

  static final int MOST_TOKENS = 10_000_000;

  /** The room that it takes in a KV cache by its end. */
  long allTokens() {
    return (long) promptTokens + outputTokens;
  }

  /** The mean time between its tokens, if all but the first took {@code laterPs}. */
  double tokenPs(long laterPs) {
    return (double) laterPs / Math.max(1, outputTokens - 1);
  }
}
