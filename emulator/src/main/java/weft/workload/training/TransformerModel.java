package weft.workload.training;

import java.util.stream.IntStream;

/**
 * A transformer's shape.
 *
 * @param gated whether the MLP has three matrices, as with SwiGLU, and not two
 */
public record TransformerModel(
    String name,
    int layers,
    long hidden,
    Attention attention,
    long ffn,
    boolean gated,
    long vocab,
    Experts experts) {
  /**
   * With a {@code kvRank} above 0 it is latent attention, whose queries and keys have {@code
   * ropeDim} more in each head.
   */
  public record Attention(
      long heads, long kvHeads, long headDim, long qRank, long kvRank, long ropeDim) {
    long parameters(long hidden) {
      long queries = heads * (headDim + ropeDim);
      return (qRank > 0 ? qRank * (hidden + queries) : hidden * queries)
          + (kvRank > 0
              ? hidden * (kvRank + ropeDim) + 2 * kvRank * heads * headDim
              : 2 * hidden * kvHeads * headDim)
          + heads * headDim * hidden;
    }

    /** The forward FLOPs of one query token against one key token. */
    long flopsPerPair() {
      return 2 * heads * (2 * headDim + ropeDim);
    }

    long keysAndValues() {
      return kvHeads * (2 * headDim + ropeDim);
    }
  }

  /**
   * A dense model has a {@code count} of 1.
   *
   * @param shared experts that every token passes, besides its {@code topK}
   * @param denseLayers the first so many layers have none
   */
  public record Experts(int count, int topK, long ffn, int shared, int denseLayers) {}

  boolean hasExperts(int layer) {
    return experts.count > 1 && layer >= experts.denseLayers;
  }

  /** The width of the MLPs that one token passes in a layer. */
  long activeFfn(int layer) {
    return hasExperts(layer) ? experts.ffn * (experts.topK + experts.shared) : ffn;
  }

  long mlpParameters(long width) {
    return (gated ? 3 : 2) * hidden * width;
  }

  /** The parameters of a layer that every data-parallel replica has. */
  long denseParameters(int layer) {
    return attention.parameters(hidden)
        + mlpParameters(hasExperts(layer) ? experts.ffn * experts.shared : ffn);
  }

  long expertParameters(int layer) {
    return hasExperts(layer) ? experts.count * mlpParameters(experts.ffn) : 0;
  }

  /** The embedding and the output layer count apart. */
  public double parameters() {
    return 2.0 * vocab * hidden
        + IntStream.range(0, layers)
            .mapToDouble(layer -> denseParameters(layer) + expertParameters(layer))
            .sum();
  }

  /**
   * Forwards and backwards, as MFU counts: without recomputation, and without the causal mask's
   * saving.
   */
  public double flopsPerToken(long sequence) {
    return 6.0 * vocab * hidden
        + IntStream.range(0, layers)
            .mapToDouble(
                layer ->
                    6.0 * (attention.parameters(hidden) + mlpParameters(activeFfn(layer)))
                        + 3.0 * attention.flopsPerPair() * sequence)
            .sum();
  }
}
