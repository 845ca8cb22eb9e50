package weft.workload.training;

import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the ranks at one place in the pipeline keep in memory. */
public record MemoryUse(TransformerModel model, ParallelLayout layout, int pipelineRank) {
  /** 32-bit weights and Adam's two moments. */
  static final int STATE_BYTES = 12;

  /** The activations kept for each hidden value of a layer, outside the MLP. Assumed. */
  private static final int KEPT_PER_HIDDEN = 9;

  /** A rank's part of a layer's parameters on one of the two data axes, before ZeRO. */
  long parameters(int layer, ParallelLayout.Axis axis) {
    boolean inner = layer >= 0 && layer < model.layers();
    return (axis == ParallelLayout.Axis.EXPERT_DATA
            ? (inner ? model.expertParameters(layer) / layout.ep() : 0)
            : inner ? model.denseParameters(layer) : model.vocab() * model.hidden())
        / layout.tp();
  }

  /**
   * The parameters of all its layers that a rank keeps, where sharding begins at the given ZeRO
   * stage.
   */
  double parametersFrom(int zero) {
    return Stream.of(ParallelLayout.Axis.DATA, ParallelLayout.Axis.EXPERT_DATA)
        .mapToDouble(
            axis ->
                layers().mapToDouble(layer -> parameters(layer, axis)).sum()
                    / (layout.zero() >= zero ? layout.group(axis).size() : 1))
        .sum();
  }

  /** An estimate, without buffers and fragmentation. */
  public double bytes() {
    double kept =
        layers()
            .filter(layer -> layer >= 0 && layer < model.layers())
            .mapToDouble(
                layer ->
                    layout.recompute()
                        ? model.hidden()
                        : KEPT_PER_HIDDEN * model.hidden() + 2.0 * model.activeFfn(layer))
            .sum();
    double inFlight =
        Math.min(layout.microBatches(), (layout.warmUp(pipelineRank) + 1.0) / layout.interleave());
    return STATE_BYTES * parametersFrom(1)
        + ComputeTimes.VALUE_BYTES
            * (parametersFrom(2)
                + parametersFrom(3)
                + kept * inFlight * layout.tokens() / layout.tp());
  }

  private IntStream layers() {
    return IntStream.range(0, layout.interleave())
        .flatMap(
            chunk ->
                layout.layersOf(chunk * layout.pp() + pipelineRank, model.layers()).stream()
                    .mapToInt(Integer::intValue));
  }
}
