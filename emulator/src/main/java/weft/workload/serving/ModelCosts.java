package weft.workload.serving;

import com.google.common.collect.Lists;
import java.util.List;
import java.util.stream.IntStream;
import weft.workload.model.Precision;
import weft.workload.model.TransformerModel;

/**
 * The memory that a served model takes, and the time that its GPUs and their host need for an
 * iteration.
 *
 * @param cacheValueBytes of a key or value in the KV cache
 */
record ModelCosts(
    TransformerModel model,
    Precision precision,
    int cacheValueBytes,
    Gpus gpus,
    Software software,
    Drafts drafts) {
  static final int VALUE_BYTES = 2;

  /**
   * How often a layer reads or writes a token's hidden state, for norms and residuals. Every tensor
   * rank does all of it.
   */
  private static final int HIDDEN_TOUCHES = 14;

  /**
   * What a GPU achieves. {@code narrowFlopsPerPs} is for products with weights of the model's
   * precision, of which experts reach {@code expertShare}.
   */
  record Gpus(
      double matmulFlopsPerPs,
      double narrowFlopsPerPs,
      double expertShare,
      double attentionFlopsPerPs,
      double bytesPerPs,
      double elementwiseBytesPerPs) {}

  /**
   * What the software adds.
   *
   * @param launchPs for each layer, beside the GPUs: no iteration is quicker than its launches
   * @param iterationPs between two iterations, and {@code sequencePs} and {@code promptTokenPs} for
   *     what is in one
   * @param requestPs for which a request and its answer are in the front end. It adds to their
   *     times, and holds up no other request.
   * @param layerPs what a layer's kernels take on the GPU however little they have to do, and
   *     {@code expertLayerPs} more with experts
   * @param fused whether it has tuned kernels, and its own for the sums within a node
   * @param overlaps whether it halves a batch, and computes on one half while the other's tokens
   *     travel
   */
  record Software(
      double launchPs,
      double iterationPs,
      double sequencePs,
      double promptTokenPs,
      long requestPs,
      double layerPs,
      double expertLayerPs,
      boolean fused,
      boolean overlaps) {}

  /**
   * Speculative decoding: a layer like the model's drafts so many tokens. Each is accepted with a
   * chance, if those before it were.
   */
  record Drafts(int tokens, double acceptance) {
    /** What a sequence gains in an iteration, on average. */
    double tokensEach() {
      return IntStream.rangeClosed(0, tokens)
          .mapToDouble(drafts -> StrictMath.pow(acceptance, drafts))
          .sum();
    }
  }

  /**
   * What one tensor group does in an iteration.
   *
   * @param decodeTokens with the drafts
   * @param attentionFlops of its prompts
   * @param cachedBytes that each of its GPUs reads from the cache
   */
  record Work(
      int promptTokens, int decodeTokens, int sequences, double attentionFlops, long cachedBytes) {
    int tokens() {
      return promptTokens + decodeTokens;
    }

    Work half() {
      return new Work(
          (promptTokens + 1) / 2,
          (decodeTokens + 1) / 2,
          (sequences + 1) / 2,
          attentionFlops / 2,
          cachedBytes / 2);
    }
  }

  /**
   * Those of the whole model: with 16 bits, with its own precision outside the routed experts, and
   * in them.
   */
  record Weights(double wide, double narrow, double experts) {}

  int expertLayers() {
    return (int) model.stack().stream().filter(TransformerModel.Layer::hasExperts).count();
  }

  /** On one GPU. The embedding and the output layer keep 16 bits. */
  double weightBytes(Replica.Shape shape) {
    Weights weights = weights();
    return (((weights.wide + (model.tied() ? 1 : 2) * outputWeights()) * VALUE_BYTES
                    + weights.narrow * precision.weightBytes())
                / shape.tp()
            + weights.experts
                * precision.weightBytes()
                * shape.expertCopies()
                / model.experts().count()
                / shape.stageRanks())
        / shape.pp();
  }

  CacheSize cacheSize(int tp) {
    return CacheSize.of(model, tp, cacheValueBytes);
  }

  /** The FLOPs of attention for a prompt up to a length. */
  double attentionFlops(int tokens) {
    double flops = 0;
    for (int layer = 0; layer < model.layers() && tokens > 0; layer++) {
      flops += tokens * model.attention(layer).flopsPerToken(tokens, true);
    }
    return flops;
  }

  /** The same costs, with the sums over the layers worked out for one replica. */
  Iterations on(Replica replica) {
    return new Iterations(this, replica, weights(), expertLayers());
  }

  /** A model with experts that is published in 4 bits keeps its attention in 16. */
  private Weights weights() {
    double attention =
        model.stack().stream()
            .mapToDouble(layer -> layer.attention().parameters(model.hidden()))
            .sum();
    double wide = precision == Precision.FP4 && expertLayers() > 0 ? attention : 0;
    return new Weights(
        wide,
        IntStream.range(0, model.layers()).mapToDouble(model::denseParameters).sum() - wide,
        IntStream.range(0, model.layers()).mapToDouble(model::expertParameters).sum());
  }

  private double outputWeights() {
    return (double) model.vocab() * model.hidden();
  }

  /**
   * The times of one replica's iterations. A product takes as long as its FLOPs or the reading of
   * its weights, whichever is longer.
   */
  record Iterations(ModelCosts costs, Replica replica, Weights weights, int expertLayers) {
    /** Of the slowest micro-batch, through all stages. */
    double gpuPs(List<Work> tensorGroups) {
      return Lists.partition(tensorGroups, replica.shape().stageTensorGroups()).stream()
          .mapToDouble(
              own ->
                  overlaps(own)
                      ? 2 * microBatchPs(Lists.transform(own, Work::half))
                      : microBatchPs(own))
          .max()
          .orElseThrow();
    }

    /** Whether the batches are cut in two. */
    boolean overlaps(List<Work> tensorGroups) {
      return costs.software.overlaps
          && replica.shape().stageTensorGroups() > 1
          && tensorGroups.stream().anyMatch(tensorGroup -> tensorGroup.tokens() > 1);
    }

    double launchPs() {
      return costs.software.launchPs * costs.model.layers();
    }

    double hostPs(List<Work> tensorGroups) {
      Software software = costs.software;
      return software.iterationPs
          + tensorGroups.stream()
              .mapToDouble(
                  tensorGroup ->
                      tensorGroup.sequences * software.sequencePs
                          + tensorGroup.promptTokens * software.promptTokenPs)
              .max()
              .orElseThrow();
    }

    private double microBatchPs(List<Work> tensorGroups) {
      double slowestPs = 0;
      double tokens = 0;
      int sequences = 0;
      for (Work tensorGroup : tensorGroups) {
        tokens += tensorGroup.tokens();
        sequences = Math.max(sequences, tensorGroup.sequences);
        slowestPs = Math.max(slowestPs, tensorGroupPs(tensorGroup));
      }
      int layers = costs.model.layers();
      double layersPs =
          slowestPs
              + expertsPs(tokens)
              + layers * costs.software.layerPs
              + expertLayers * costs.software.expertLayerPs;
      int drafts = replica.role() == Replica.Role.PREFILL ? 0 : costs.drafts.tokens;
      return layersPs * (1 + (double) drafts / layers)
          + (1 + drafts) * widePs(sequences, costs.outputWeights() / replica.tp());
    }

    private double tensorGroupPs(Work tensorGroup) {
      Gpus gpus = costs.gpus;
      double cachedPsPerByte =
          Math.max(
              1 / gpus.bytesPerPs,
              (1 + costs.drafts.tokens)
                  * replica.cache().flopsPerByte()
                  / gpus.attentionFlopsPerPs);
      return widePs(tensorGroup.tokens(), weights.wide / replica.tp())
          + narrowPs(
              tensorGroup.tokens() * weights.narrow / replica.tp(), weights.narrow / replica.tp())
          + tensorGroup.attentionFlops / replica.tp() / gpus.attentionFlopsPerPs
          + tensorGroup.cachedBytes * cachedPsPerByte
          + (double) tensorGroup.tokens()
              * costs.model.layers()
              * costs.model.hidden()
              * HIDDEN_TOUCHES
              * VALUE_BYTES
              / gpus.elementwiseBytesPerPs;
    }

    /**
     * Only the experts that some token has picked are read. All ranks wait for the one that has the
     * most of them.
     */
    private double expertsPs(double tokens) {
      Replica.Shape shape = replica.shape();
      TransformerModel.Experts experts = costs.model.experts();
      double chance = (double) experts.topK() / shape.expertCopies();
      double picked = 1 - StrictMath.pow(1 - chance, tokens);
      double own = (double) shape.expertCopies() / shape.ep();
      double mostPicked =
          Math.min(
              1, picked + Math.sqrt(2 * StrictMath.log(shape.ep()) * picked * (1 - picked) / own));
      double held = weights.experts * shape.expertCopies() / experts.count() / shape.stageRanks();
      return narrowPs(
          tokens * chance * held * replica.experts().busiestLoad() / costs.gpus.expertShare,
          held * mostPicked);
    }

    private double widePs(double tokens, double count) {
      return Math.max(
          2 * tokens * count / costs.gpus.matmulFlopsPerPs,
          count * VALUE_BYTES / costs.gpus.bytesPerPs);
    }

    private double narrowPs(double multiplications, double count) {
      return Math.max(
          2 * multiplications / costs.gpus.narrowFlopsPerPs,
          count * costs.precision.weightBytes() / costs.gpus.bytesPerPs);
    }
  }
}
