package weft.workload.training;

/**
 * How long one rank computes: matrix products at a share of the peak, and the rest at its memory's
 * pace.
 */
public record ComputeTimes(TransformerModel model, ParallelLayout layout, Rates rates) {
  static final int VALUE_BYTES = 2;

  /**
   * How often half a layer reads or writes a token's hidden state: for the norm, the residual and
   * reshaping.
   */
  private static final int HIDDEN_TOUCHES = 7;

  private static final int LOGIT_TOUCHES = 2;

  /**
   * Adam reads and writes weights and two moments in 32 bits, reads the gradient and writes the
   * weight.
   */
  private static final int OPTIMISER_BYTES = 28;

  /** FlashAttention's backward pass has five products to the forward one's two. */
  private static final double ATTENTION_BACKWARDS = 2.5;

  /** What a GPU achieves. */
  public record Rates(
      double matmulFlopsPerPs,
      double attentionFlopsPerPs,
      double elementwiseBytesPerPs,
      double memoryBytesPerPs) {}

  long attentionPs(boolean forward) {
    // The causal mask spares half of the pairs.
    double flops =
        (double) layout.tokens()
            * layout.sequence()
            / 2
            * model.attention().flopsPerPair()
            / layout.tp();
    return densePs(
            forward, model.attention().parameters(model.hidden()), HIDDEN_TOUCHES * model.hidden())
        + Math.round(flops * (forward ? 1 : ATTENTION_BACKWARDS) / rates.attentionFlopsPerPs);
  }

  /** On the rank whose experts get the most tokens. */
  long mlpPs(boolean forward, int layer) {
    double surplus =
        model.hasExperts(layer)
            ? (layout.expertSkew() - 1) * model.experts().topK() * model.experts().ffn()
            : 0;
    long width = model.activeFfn(layer) + Math.round(surplus);
    return densePs(
        forward,
        model.mlpParameters(width),
        HIDDEN_TOUCHES * model.hidden() + (model.gated() ? 3 : 2) * width);
  }

  long embeddingPs(boolean forward) {
    return densePs(forward, 0, 2 * model.hidden());
  }

  long outputPs(boolean forward) {
    return densePs(forward, model.vocab() * model.hidden(), LOGIT_TOUCHES * model.vocab());
  }

  long optimiserPs(double parameters) {
    return Math.round(parameters * OPTIMISER_BYTES / rates.memoryBytesPerPs);
  }

  private long densePs(boolean forward, long parameters, long valuesTouched) {
    double perTokenPs =
        2.0 * parameters / rates.matmulFlopsPerPs
            + (double) VALUE_BYTES * valuesTouched / rates.elementwiseBytesPerPs;
    return Math.round(perTokenPs * layout.tokens() / layout.tp() * (forward ? 1 : 2));
  }
}
