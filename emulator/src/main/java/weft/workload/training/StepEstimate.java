package weft.workload.training;

import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.scenario.spec.ClusterSpec;
import weft.topology.Topology;
import weft.trace.RankGroup;
import weft.trace.Script;
import weft.trace.Task;
import weft.traffic.Operation;
import weft.workload.model.TransformerModel;

/**
 * A rough time of a training step, from one pass through each kind of layer on an idle network. It
 * only orders a search.
 */
final class StepEstimate {
  /** Of a link's speed, what a collective reaches; and what each of its steps takes. */
  private static final double LINK_SHARE = 0.88;

  private static final double NEAR_STEP_PS = 2.5e6;
  private static final double FAR_STEP_PS = 4e6;

  private final ComputeTimes times;
  private final Training training;
  private final ParallelLayout layout;
  private final ClusterSpec cluster;
  private final Map<List<Object>, Pass> passes = new HashMap<>();

  /** With and without its traffic. */
  private record Pass(double ps, double computePs) {
    Pass plus(Pass other) {
      return new Pass(ps + other.ps, computePs + other.computePs);
    }
  }

  StepEstimate(Training training, KernelTimes kernels, ClusterSpec cluster) {
    this.times = new ComputeTimes(training, kernels);
    this.training = training;
    this.layout = training.layout();
    this.cluster = cluster;
  }

  /** The work of the busiest stage. */
  double boundPs() {
    return layout.microBatches()
        * IntStream.range(0, layout.pp())
            .mapToDouble(rank -> microBatchOf(rank).computePs)
            .max()
            .orElseThrow();
  }

  double stepPs() {
    DoubleSummaryStatistics stages =
        IntStream.range(0, layout.pp())
            .mapToDouble(rank -> microBatchOf(rank).ps)
            .summaryStatistics();
    double sendPs =
        layout.pp() == 1
            ? 0
            : FAR_STEP_PS
                + ComputeTimes.VALUE_BYTES
                    * layout.tokens()
                    * training.model().hidden()
                    / (double) layout.tp()
                    * psPerByte(layout.ranks(), 1);
    double fillPs =
        (stages.getSum() - stages.getMax()) / layout.interleave() + 2 * (layout.pp() - 1) * sendPs;
    double sendsPs =
        2
            * layout.interleave()
            * sendPs
            * (layout.interleave() == 1 || training.recipe().blocks()
                ? 1
                : times.kernels().trafficShare());
    return layout.microBatches() * (stages.getMax() + sendsPs)
        + fillPs
        + dataPs(stages.getMax())
        + times.optimiserPs(new MemoryUse(training, 0).parametersFrom(1));
  }

  /** What gathering weights and summing gradients adds, beside passes of a length. */
  private double dataPs(double microBatchPs) {
    MemoryUse holdings = new MemoryUse(training, 0);
    Recipe recipe = training.recipe();
    ToDoubleFunction<IntStream> lapPs =
        layers ->
            layers
                .mapToDouble(
                    layer ->
                        Stream.of(ParallelLayout.Axis.DATA, ParallelLayout.Axis.EXPERT_DATA)
                            .mapToDouble(
                                axis ->
                                    holdings.parameters(layer, axis)
                                        * sharedPsPerByte(layout.group(axis)))
                            .sum())
                .sum();
    double stepsPs = holdings.layers().count() * stepsPs(layout.group(ParallelLayout.Axis.DATA));
    double gatherPs =
        layout.zero() == 0
            ? 0
            : stepsPs + recipe.precision().valueBytes() * lapPs.applyAsDouble(holdings.layers());
    double sumPs =
        (layout.zero() == 0 ? 2 : 1)
            * (stepsPs + recipe.gradients().valueBytes() * lapPs.applyAsDouble(holdings.layers()));
    if (recipe.blocks() && layout.zero() < 2) {
      return gatherPs + sumPs;
    }
    double windows = layout.interleave() == 1 ? 1 : layout.pp();
    boolean everyPass = layout.zero() == 3 || (layout.zero() == 2 && layout.pp() == 1);
    double gathersPs =
        layout.zero() == 3
            ? layout.microBatches() * exposedPs(gatherPs, microBatchPs / 3)
            : exposedPs(gatherPs, windows * microBatchPs / 3);
    double backwardPs = sumPs + (layout.zero() == 3 ? gatherPs : 0);
    double sumsPs =
        everyPass
            ? layout.microBatches() * exposedPs(backwardPs, 2 * microBatchPs / 3)
            : exposedPs(backwardPs, windows * 2 * microBatchPs / 3);
    return gathersPs + sumsPs + (gatherPs + sumPs) / Math.max(1, holdings.layers().count());
  }

  /** Traffic beside work takes a share of the GPU, and may outlast the work. */
  private double exposedPs(double trafficPs, double workPs) {
    return Math.max(trafficPs - workPs, times.kernels().trafficShare() * trafficPs);
  }

  private Pass microBatchOf(int pipelineRank) {
    TransformerModel model = training.model();
    return new MemoryUse(training, pipelineRank)
        .layers()
        .mapToObj(
            layer ->
                passes.computeIfAbsent(
                    List.of(
                        layer < 0 || layer == model.layers() ? layer : model.stack().get(layer)),
                    kind -> passOf(layer)))
        .reduce(new Pass(0, 0), Pass::plus);
  }

  /** Forwards and backwards through one layer, along the longest chain of its tasks. */
  private Pass passOf(int layer) {
    Script script = new Script();
    LayerWriter writer = new LayerWriter(times, new TaskChain(script, 0), 0);
    writer.write(layer, true);
    writer.write(layer, false);
    double[] startPs = new double[script.size()];
    double endPs = 0;
    double trafficPs = 0;
    for (int task = 0; task < script.size(); task++) {
      Script.Node node = script.node(task);
      double takesPs =
          node.task() instanceof Task.Collective collective
              ? collectivePs(collective)
              : (double) ((Task.Compute) node.task()).ps();
      trafficPs += node.task() instanceof Task.Collective ? takesPs : 0;
      double ownEndPs = startPs[task] + takesPs;
      node.followers(true)
          .forEach(follower -> startPs[follower] = Math.max(startPs[follower], ownEndPs));
      endPs = Math.max(endPs, ownEndPs);
    }
    double hiddenPs = Math.max(0, trafficPs - (endPs - script.gpuPs()));
    double exposedPs = endPs - script.gpuPs();
    return new Pass(
        script.gpuPs()
            + times.kernels().trafficShare() * hiddenPs
            + exposedPs * (layout.experts().overlaps() ? times.kernels().trafficShare() : 1),
        (double) script.gpuPs());
  }

  private double collectivePs(Task.Collective collective) {
    RankGroup group = layout.group(Training.AXES.get(collective.group()));
    double laps = collective.op() == Operation.ALL_REDUCE ? 2 : 1;
    double wirePs =
        collective.op() == Operation.ALL_TO_ALL
            ? psPerByte(group.size() * group.stride(), 1) * (1 - 1.0 / group.size())
            : sharedPsPerByte(group);
    return cluster.launchLatency().ps() + laps * (stepsPs(group) + collective.bytes() * wirePs);
  }

  private double stepsPs(RankGroup group) {
    return (group.size() - 1)
        * ((long) group.size() * group.stride() > cluster.topology().gpusPerNode()
            ? FAR_STEP_PS
            : NEAR_STEP_PS);
  }

  /** Of one lap round a ring, which uses the NICs of all its ranks in a node. */
  private double sharedPsPerByte(RankGroup group) {
    return (1 - 1.0 / group.size())
        * psPerByte(
            group.size() * group.stride(),
            Math.max(1, cluster.topology().gpusPerNode() / group.stride()));
  }

  private double psPerByte(int spannedRanks, int nics) {
    Topology topology = cluster.topology();
    double nearPs = cluster.nvlinkPsPerByte();
    double farPs =
        cluster.linkSpeed().psPerByte()
            * topology.gpusPerNode()
            / topology.nicsPerNode()
            / Math.max(1, topology.nicPorts())
            / nics;
    return (spannedRanks <= topology.gpusPerNode() || topology.isDirect()
            ? nearPs
            : Math.max(nearPs, farPs))
        / LINK_SHARE;
  }
}
