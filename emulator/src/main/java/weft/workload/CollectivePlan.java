package weft.workload;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import weft.collective.Algorithms;
import weft.collective.Kernel;
import weft.collective.MachineCosts;
import weft.collective.Request;
import weft.collective.Schedule;
import weft.input.BadInputException;
import weft.input.Words;
import weft.nccl.Choice;
import weft.nccl.Tuner;
import weft.scenario.AlgorithmName;
import weft.scenario.ClusterSpec;
import weft.scenario.NcclSpec;
import weft.scenario.Operation;
import weft.scenario.Scenario;
import weft.scenario.WorkloadSpec;

/**
 * How a collective is carried out: its algorithm, its schedule, and what its software costs.
 *
 * @param nccl empty on a machine without NCCL
 */
public record CollectivePlan(
    AlgorithmName algorithm, Schedule schedule, Kernel kernel, Optional<Choice> nccl) {
  private static final int MOST_CHANNELS = 64;

  /** Enough peers at once to hide a step's latency, and to use NVLink and the NIC together. */
  private static final int PEERS_AT_ONCE = 8;

  /** The plan with which a scenario of a collective begins. */
  public static CollectivePlan of(Scenario scenario) {
    return of((WorkloadSpec.Collective) scenario.workload(), scenario, scenario.ranks(), false);
  }

  /** Ranks that are {@code relocated} need not fill nodes, so no switch can sum for them. */
  static CollectivePlan of(
      WorkloadSpec.Collective spec, Scenario scenario, int ranks, boolean relocated) {
    ClusterSpec cluster = scenario.cluster();
    int width = cluster.topology().gpusPerNode();
    // One channel for each NIC of a node. Inside a lone node, one already uses every NVLink.
    int channels =
        spec.op().isPointToPoint()
            ? PEERS_AT_ONCE
            : spec.channels().orElse(ranks > width ? Math.min(MOST_CHANNELS, width) : 1);
    Request.Features features =
        new Request.Features(
            spec.nccl().flatMap(NcclSpec::nvls).isPresent() && width > 1,
            spec.nccl().filter(nccl -> nccl.rules().pxn()).isPresent(),
            !relocated,
            spec.sparsity());
    Request request =
        new Request(
            spec.op(),
            spec.size().count(),
            ranks,
            width,
            channels,
            new MachineCosts(cluster, scenario.network(), 0),
            cluster.topology(),
            features);
    Optional<AlgorithmName> given =
        spec.algorithm()
            .map(name -> spanning(name, request))
            .filter(name -> !relocated || !Algorithms.isInNetwork(name));
    given.ifPresent(name -> requireAble(name, request, spec.place()));

    Optional<Choice> choice =
        spec.nccl()
            .map(
                nccl ->
                    new Tuner(cluster, relocated ? spec.withAnyRing() : spec, request)
                        .choose(given));
    AlgorithmName algorithm =
        choice.map(Choice::algorithm).or(() -> given).orElseGet(() -> Algorithms.choose(request));
    Kernel kernel = choice.map(Choice::kernel).orElse(Kernel.ideal(cluster.launchLatency().ps()));
    Schedule schedule =
        Algorithms.schedule(
            algorithm,
            request.with(
                choice.map(Choice::lanes).orElse(channels),
                new MachineCosts(cluster, scenario.network(), kernel.near().delayPs())));
    if (algorithm == AlgorithmName.SHARP || algorithm == AlgorithmName.SWITCHML) {
      kernel =
          kernel.through(
              spec.aggregation().orElseThrow(),
              schedule.switchSharers(),
              scenario.network().mtu().count(),
              scenario.network().header().count());
    }
    return new CollectivePlan(algorithm, schedule, kernel, choice);
  }

  /** The two names of NVLS stand for each other, by whether the ranks span nodes. */
  private static AlgorithmName spanning(AlgorithmName name, Request request) {
    if (name != AlgorithmName.NVLS && name != AlgorithmName.NVLS_TREE) {
      return name;
    }
    return request.nodes() > 1 && request.op() == Operation.ALL_REDUCE
        ? AlgorithmName.NVLS_TREE
        : AlgorithmName.NVLS;
  }

  private static void requireAble(AlgorithmName name, Request request, String place) {
    List<AlgorithmName> able = Algorithms.supporting(request.op());
    Optional<String> why =
        able.contains(name)
            ? Algorithms.obstacle(name, request)
            : Optional.of("cannot carry out " + Words.of(request.op()));
    if (why.isPresent()) {
      throw new BadInputException(
          place,
          "workload.algorithm: "
              + Words.of(name)
              + " "
              + why.get()
              + "; use auto, "
              + able.stream()
                  .filter(other -> Algorithms.obstacle(other, request).isEmpty())
                  .map(Words::of)
                  .collect(Collectors.joining(", ")));
    }
  }
}
