package weft.workload.training;

import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import weft.trace.Trace;

/** The training of one model. */
public record Training(TransformerModel model, ParallelLayout layout) {
  /** The groups of its trace. */
  public static final List<ParallelLayout.Axis> AXES = List.of(ParallelLayout.Axis.values());

  /** Layers times micro-batches. Each makes up to 32 tasks. */
  public static final int MOST_LAYER_PASSES = 250_000;

  public Trace trace(ComputeTimes.Rates rates) {
    ComputeTimes times = new ComputeTimes(model, layout, rates);
    return Trace.ofStages(
        layout.ranks(),
        IntStream.range(0, layout.pp())
            .mapToObj(rank -> StageScriptWriter.write(times, rank))
            .toList(),
        AXES.stream().map(layout::group).toList());
  }

  /** The memory in use on the fullest GPU. */
  public double memoryBytes() {
    return IntStream.range(0, layout.pp())
        .mapToDouble(rank -> new MemoryUse(model, layout, rank).bytes())
        .max()
        .orElseThrow();
  }

  /** The weights in 16 bits, and the optimiser's state. */
  public double checkpointBytes() {
    return (double) model.parameters() * (ComputeTimes.VALUE_BYTES + MemoryUse.STATE_BYTES);
  }

  public double flopsPerStep() {
    return model.flopsPerToken(layout.sequence()) * layout.tokensPerStep();
  }

  /** Its size and layout, in words. */
  public String describe() {
    boolean billions = model.parameters() >= 1e9;
    return String.format(
        Locale.ROOT,
        "%,.1f %s parameters; tp %d, cp %d, dp %d, pp %d x %d, ep %d, ZeRO-%d",
        model.parameters() / (billions ? 1e9 : 1e6),
        billions ? "billion" : "million",
        layout.tp(),
        layout.cp(),
        layout.dp(),
        layout.pp(),
        layout.interleave(),
        layout.ep(),
        layout.zero());
  }
}
