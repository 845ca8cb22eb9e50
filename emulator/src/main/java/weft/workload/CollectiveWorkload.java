package weft.workload;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import weft.collective.Algorithms;
import weft.collective.CollectiveProgram;
import weft.collective.MachineCosts;
import weft.collective.Request;
import weft.collective.Schedule;
import weft.collective.Span;
import weft.collective.Step;
import weft.input.BadInputException;
import weft.input.Words;
import weft.program.RankProgram;
import weft.scenario.AlgorithmName;
import weft.scenario.Scenario;
import weft.scenario.WorkloadSpec;
import weft.topology.Topology;

/** One collective over all GPUs, perhaps repeated. */
public final class CollectiveWorkload implements Workload {
  private static final int SAMPLED_RANKS = 64;
  private static final int SAMPLED_STEPS = 64;

  private final WorkloadSpec.Collective spec;
  private final Topology topology;
  private final int ranks;
  private final long repetitions;
  private final long launchLatencyPs;
  private final AlgorithmName algorithm;
  private final Schedule schedule;

  CollectiveWorkload(
      WorkloadSpec.Collective spec, Scenario scenario, int ranks, long finishedBefore) {
    this.ranks = ranks;
    this.repetitions =
        spec.repeat().map(count -> Math.max(1, count - finishedBefore)).orElse(Long.MAX_VALUE);
    this.spec = spec;
    this.topology = scenario.cluster().topology();
    this.launchLatencyPs = scenario.cluster().launchLatency().ps();
    // One channel for each NIC of a node. Inside a lone node, one already uses every NVLink.
    int channels =
        spec.channels()
            .orElse(ranks > topology.gpusPerNode() ? Math.min(64, topology.gpusPerNode()) : 1);
    Request request =
        new Request(
            spec.op(),
            spec.size().count(),
            ranks,
            topology.gpusPerNode(),
            channels,
            new MachineCosts(scenario.cluster(), scenario.network()));
    this.algorithm = spec.algorithm().orElseGet(() -> Algorithms.choose(request));
    List<AlgorithmName> able = Algorithms.supporting(spec.op());
    if (!able.contains(algorithm)) {
      throw new BadInputException(
          spec.place(),
          "workload.algorithm: "
              + Words.of(algorithm)
              + " cannot carry out "
              + Words.of(spec.op())
              + "; use auto, "
              + able.stream().map(Words::of).collect(Collectors.joining(", ")));
    }
    this.schedule = Algorithms.schedule(algorithm, request);
  }

  public WorkloadSpec.Collective spec() {
    return spec;
  }

  public AlgorithmName algorithm() {
    return algorithm;
  }

  @Override
  public RankProgram programFor(int rank, Journal journal) {
    CollectiveProgram program = new CollectiveProgram(schedule, repetitions, launchLatencyPs);
    journal.follow(
        () -> new Journal.RankRow(rank, program.done(), program.finished(), program.finishedPs()));
    return program;
  }

  @Override
  public Demand demand() {
    long[] sampled = Demand.spread(ranks, SAMPLED_RANKS);
    long[] steps = Demand.spread(schedule.steps(), SAMPLED_STEPS);
    double weight = (double) ranks / sampled.length * schedule.steps() / Math.max(1, steps.length);
    List<Demand.Sample> messages = new ArrayList<>();
    for (long rank : sampled) {
      Step sampler =
          new Step() {
            @Override
            public void send(int peer, int peerLane, Span span) {
              if (span.bytes() > 0) {
                messages.add(Demand.Sample.of(topology, (int) rank, peer, span.bytes(), weight));
              }
            }

            @Override
            public void receive(int peer, Span span, Effect effect) {
              // Its sender counts it.
            }
          };
      for (int lane = 0; lane < schedule.lanes(); lane++) {
        for (long step : steps) {
          schedule.describe((int) rank, lane, (int) step, sampler);
        }
      }
    }
    double lanes = (double) ranks * schedule.lanes();
    return new Demand(
        messages,
        Math.max(0, lanes * schedule.steps() - weight * messages.size()),
        2 * lanes,
        schedule.relayDepth(),
        spec.repeat().map(Long::doubleValue).orElse(Double.POSITIVE_INFINITY));
  }
}
