package weft.workload.training;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import weft.trace.Script;
import weft.trace.Task;
import weft.traffic.Operation;

/** Writes the script of the ranks at one place in the pipeline. */
final class StageScriptWriter {
  private static final List<ParallelLayout.Axis> DATA_AXES =
      List.of(ParallelLayout.Axis.DATA, ParallelLayout.Axis.EXPERT_DATA);

  private final ComputeTimes times;
  private final TransformerModel model;
  private final ParallelLayout layout;
  private final MemoryUse holdings;
  private final Script script = new Script();

  /** What the GPU's next task waits for. */
  private final List<Integer> pending = new ArrayList<>();

  /** The sums of gradients that the optimiser waits for. */
  private final List<Integer> sums = new ArrayList<>();

  /**
   * Weights are fetched one layer ahead: as soon as this task, the first of the layer before,
   * starts.
   */
  private int fetchFrom = -1;

  private boolean startsLayer;

  private StageScriptWriter(ComputeTimes times, int pipelineRank) {
    this.times = times;
    this.model = times.model();
    this.layout = times.layout();
    this.holdings = new MemoryUse(model, layout, pipelineRank);
  }

  /** The script of one step. */
  static Script write(ComputeTimes times, int pipelineRank) {
    StageScriptWriter writer = new StageScriptWriter(times, pipelineRank);
    writer.layout.passes(pipelineRank).forEach(writer::pass);
    writer.pending.addAll(writer.sums);
    writer.compute(times.optimiserPs(writer.holdings.parametersFrom(1)));
    return writer.script;
  }

  private void pass(ParallelLayout.Pass pass) {
    int stage = pass.chunk() * layout.pp() + holdings.pipelineRank();
    int onward = pass.forward() ? 1 : -1;
    long bytes = activationBytes() / layout.tp();
    long tag = 2 * ((long) pass.microBatch() * layout.stages() + stage) + (pass.forward() ? 0 : 1);
    if (isStage(stage - onward)) {
      pending.add(
          script.add("receive", new Task.Receive(bytes, (stage - onward) % layout.pp(), tag)));
    }
    List<Integer> layers = layout.layersOf(stage, model.layers());
    for (int layer : pass.forward() ? layers : Lists.reverse(layers)) {
      pass(pass, layer);
    }
    if (isStage(stage + onward)) {
      afterPending(
          script.add(
              "send", new Task.Send(bytes, (stage + onward) % layout.pp(), tag + 2L * onward)));
    }
  }

  private void pass(ParallelLayout.Pass pass, int layer) {
    if (layout.zero() == 3 || (layout.zero() > 0 && pass.forward() && pass.microBatch() == 0)) {
      fetchWeights(layer);
    }
    startsLayer = true;
    if (!pass.forward() && layout.recompute() && layer >= 0 && layer < model.layers()) {
      layer(layer, true);
    }
    layer(layer, pass.forward());
    if (!pass.forward() && sumsGradients(pass)) {
      Operation op = layout.zero() == 0 ? Operation.ALL_REDUCE : Operation.REDUCE_SCATTER;
      DATA_AXES.forEach(
          axis -> onWeights(op, layer, axis).ifPresent(sum -> sums.add(afterPending(sum))));
    }
  }

  /**
   * True if gradients are reduced in this micro-batch. Sharded gradients cannot accumulate over
   * micro-batches, except in a pipeline under ZeRO-2.
   */
  private boolean sumsGradients(ParallelLayout.Pass pass) {
    return pass.microBatch() == layout.microBatches() - 1
        || layout.zero() == 3
        || (layout.zero() == 2 && layout.pp() == 1);
  }

  private void fetchWeights(int layer) {
    for (ParallelLayout.Axis axis : DATA_AXES) {
      onWeights(Operation.ALL_GATHER, layer, axis)
          .ifPresent(
              gather -> {
                if (fetchFrom >= 0) {
                  script.require(gather, fetchFrom, false);
                }
                pending.add(gather);
              });
    }
  }

  private void layer(int layer, boolean forward) {
    if (layer < 0) {
      compute(times.embeddingPs(forward));
      waitFor(
          forward ? Operation.REDUCE_SCATTER : Operation.ALL_GATHER,
          activationBytes(),
          ParallelLayout.Axis.TENSOR);
    } else if (layer == model.layers()) {
      waitFor(Operation.ALL_GATHER, activationBytes(), ParallelLayout.Axis.TENSOR);
      compute(times.outputPs(forward));
    } else if (forward) {
      attention(true);
      mlp(layer, true);
    } else {
      mlp(layer, false);
      attention(false);
    }
  }

  private void attention(boolean forward) {
    long keyBytes =
        ComputeTimes.VALUE_BYTES
            * layout.sequence()
            * layout.microBatch()
            * model.attention().keysAndValues()
            / layout.tp();
    waitFor(Operation.ALL_GATHER, activationBytes(), ParallelLayout.Axis.TENSOR);
    waitFor(Operation.ALL_GATHER, keyBytes, ParallelLayout.Axis.CONTEXT);
    compute(times.attentionPs(forward));
    waitFor(Operation.REDUCE_SCATTER, forward ? 0 : keyBytes, ParallelLayout.Axis.CONTEXT);
    waitFor(Operation.REDUCE_SCATTER, activationBytes(), ParallelLayout.Axis.TENSOR);
  }

  private void mlp(int layer, boolean forward) {
    long copies = model.hasExperts(layer) ? model.experts().topK() : 1;
    long routedBytes = model.hasExperts(layer) ? copies * activationBytes() / layout.tp() : 0;
    long busiestBytes =
        Math.round(
            copies * activationBytes() * (model.hasExperts(layer) ? layout.expertSkew() : 1));
    route(routedBytes, false);
    waitFor(Operation.ALL_GATHER, busiestBytes, ParallelLayout.Axis.TENSOR);
    compute(times.mlpPs(forward, layer));
    waitFor(Operation.REDUCE_SCATTER, busiestBytes, ParallelLayout.Axis.TENSOR);
    route(routedBytes, true);
  }

  private void route(long bytes, boolean returning) {
    Task.Skew skew =
        layout.expertSkew() > 1 ? new Task.Skew(layout.expertSkew(), returning) : Task.Skew.NONE;
    collective(Operation.ALL_TO_ALL, bytes, ParallelLayout.Axis.EXPERT, skew).ifPresent(this::next);
  }

  private void compute(long ps) {
    next(script.add("compute", new Task.Compute(ps, Task.Compute.GPU)));
  }

  private void waitFor(Operation op, long bytes, ParallelLayout.Axis axis) {
    collective(op, bytes, axis, Task.Skew.NONE).ifPresent(this::next);
  }

  private void next(int task) {
    afterPending(task);
    pending.clear();
    pending.add(task);
    fetchFrom = startsLayer ? task : fetchFrom;
    startsLayer = false;
  }

  private int afterPending(int task) {
    pending.forEach(earlier -> script.require(task, earlier, true));
    return task;
  }

  private OptionalInt onWeights(Operation op, int layer, ParallelLayout.Axis axis) {
    return collective(
        op, ComputeTimes.VALUE_BYTES * holdings.parameters(layer, axis), axis, Task.Skew.NONE);
  }

  private OptionalInt collective(
      Operation op, long bytes, ParallelLayout.Axis axis, Task.Skew skew) {
    return bytes == 0 || layout.group(axis).size() == 1
        ? OptionalInt.empty()
        : OptionalInt.of(
            script.add(
                axis.name(), new Task.Collective(op, bytes, Training.AXES.indexOf(axis), skew)));
  }

  private long activationBytes() {
    return ComputeTimes.VALUE_BYTES * layout.tokens() * model.hidden();
  }

  private boolean isStage(int stage) {
    return stage >= 0 && stage < layout.stages();
  }
}
