package weft.workload.serving;

import java.util.List;
import java.util.stream.IntStream;
import weft.workload.model.Attention;
import weft.workload.model.Precision;
import weft.workload.model.TransformerModel;

/**
 * The memory that a served model takes, and the time that its GPUs and their host need for an
 * iteration.
 */
record ModelCosts(TransformerModel model, Precision precision, Gpus gpus, Software software) {
  static final int VALUE_BYTES = 2;

  /**
   * How often a layer reads or writes a token's hidden state, for norms and residuals. Every tensor
   * rank does all of it.
   */
  private static final int HIDDEN_TOUCHES = 14;

  /** What a GPU achieves. */
  record Gpus(
      double matmulFlopsPerPs,
      double attentionFlopsPerPs,
      double bytesPerPs,
      double elementwiseBytesPerPs) {}

  /**
   * What the host takes.
   *
   * @param launchPs for each layer, beside the GPUs: no iteration is quicker than its launches
   * @param iterationPs between two iterations, and {@code sequencePs} and {@code promptTokenPs} for
   *     what is in one
   */
  record Software(double launchPs, double iterationPs, double sequencePs, double promptTokenPs) {}

  /**
   * What one lane does in an iteration.
   *
   * @param attentionFlops of its prompts
   * @param cachedTokens that its sequences read from the cache
   */
  record Work(
      int promptTokens, int decodes, int sequences, double attentionFlops, long cachedTokens) {
    int tokens() {
      return promptTokens + decodes;
    }
  }

  int expertLayers() {
    return model.experts().count() > 1
        ? Math.max(0, model.layers() - model.experts().denseLayers())
        : 0;
  }

  double weightBytes(int tp, int ep) {
    return (denseParameters() + (model.tied() ? 0 : (double) model.vocab() * model.hidden()))
            * precision.valueBytes()
            / tp
        + expertParameters() * precision.valueBytes() / Math.max(tp, ep);
  }

  /**
   * Of one token, on one tensor rank. Latent attention keeps one vector, which every rank needs
   * whole.
   */
  double cacheBytes(int tp) {
    Attention attention = model.attention();
    double values =
        attention.kvRank() > 0
            ? (double) (attention.kvRank() + attention.ropeDim())
            : 2.0 * attention.headDim() * Math.ceil((double) attention.kvHeads() / tp);
    return VALUE_BYTES
        * values
        * IntStream.range(0, model.layers()).filter(layer -> !attention.isLinear(layer)).count();
  }

  /** The FLOPs of attention for a prompt up to a length. */
  double attentionFlops(int tokens) {
    double flops = 0;
    for (int layer = 0; layer < model.layers() && tokens > 0; layer++) {
      flops += tokens * model.attention().flopsPerToken(layer, tokens, true);
    }
    return flops;
  }

  /** The same costs, with the sums over the layers worked out for one shape of replica. */
  Iterations on(Replica replica) {
    return new Iterations(
        this, replica, denseParameters(), expertParameters(), cacheBytes(replica.tp()));
  }

  /** With the output layer. */
  private double denseParameters() {
    return (double) model.vocab() * model.hidden()
        + IntStream.range(0, model.layers()).mapToDouble(model::denseParameters).sum();
  }

  private double expertParameters() {
    return IntStream.range(0, model.layers()).mapToDouble(model::expertParameters).sum();
  }

  /**
   * The times of one replica's iterations. A product takes as long as its FLOPs or the reading of
   * its weights, whichever is longer.
   */
  record Iterations(
      ModelCosts costs,
      Replica replica,
      double denseParameters,
      double expertParameters,
      double cacheBytes) {
    double gpuPs(List<Work> lanes) {
      Gpus gpus = costs.gpus;
      double slowestPs = 0;
      double tokens = 0;
      for (Work lane : lanes) {
        tokens += lane.tokens();
        slowestPs =
            Math.max(
                slowestPs,
                productsPs(
                        lane.tokens() * denseParameters / replica.tp(),
                        denseParameters / replica.tp())
                    + lane.attentionFlops / replica.tp() / gpus.attentionFlopsPerPs
                    + lane.cachedTokens * cacheBytes / gpus.bytesPerPs
                    + (double) lane.tokens()
                        * costs.model.layers()
                        * costs.model.hidden()
                        * HIDDEN_TOUCHES
                        * VALUE_BYTES
                        / gpus.elementwiseBytesPerPs);
      }
      double chance = (double) costs.model.experts().topK() / costs.model.experts().count();
      double own = expertParameters / replica.ranks();
      return slowestPs
          + productsPs(
              tokens * chance * own * replica.experts().busiestLoad(),
              own * (1 - StrictMath.pow(1 - chance, tokens)));
    }

    double launchPs() {
      return costs.software.launchPs * costs.model.layers();
    }

    double hostPs(List<Work> lanes) {
      Software software = costs.software;
      return software.iterationPs
          + lanes.stream()
              .mapToDouble(
                  lane ->
                      lane.sequences * software.sequencePs
                          + lane.promptTokens * software.promptTokenPs)
              .max()
              .orElseThrow();
    }

    private double productsPs(double multiplications, double weights) {
      return Math.max(
          2 * multiplications / costs.gpus.matmulFlopsPerPs,
          weights * costs.precision.valueBytes() / costs.gpus.bytesPerPs);
    }
  }
}
