package weft.workload;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import weft.collective.Algorithms;
import weft.collective.CollectiveProgram;
import weft.collective.Kernel;
import weft.collective.Schedule;
import weft.collective.Span;
import weft.collective.Step;
import weft.collective.Step.Effect;
import weft.program.ProgramSource;
import weft.program.RankProgram;
import weft.scenario.JobPhase;
import weft.scenario.Scenario;
import weft.scenario.WorkloadSpec;
import weft.topology.Topology;
import weft.trace.Task;

/** One collective over all GPUs, perhaps repeated. */
public final class CollectiveWorkload implements Workload {
  private static final int SAMPLED_RANKS = 64;
  private static final int SAMPLED_STEPS = 64;

  private final WorkloadSpec.Collective spec;
  private final Topology topology;
  private final int ranks;
  private final IntUnaryOperator gpuOf;
  private final long repetitions;
  private final CollectivePlan plan;
  private final Kernel inSwitch;

  CollectiveWorkload(
      JobPhase phase, Scenario scenario, Seating seating, long finishedBefore, Task.Skew skew) {
    this.spec = (WorkloadSpec.Collective) phase.workload();
    this.ranks = seating.ranks();
    this.gpuOf = seating.gpuOf();
    this.repetitions =
        spec.repeat().map(count -> Math.max(1, count - finishedBefore)).orElse(Long.MAX_VALUE);

    this.topology = scenario.cluster().topology();
    this.plan =
        CollectivePlan.of(phase, scenario, seating).skewed(ranks, spec.size().count(), skew);
    this.inSwitch =
        plan.kernel()
            .inSwitch(spec.aggregation().map(switches -> switches.latency().ps()).orElse(0L));
  }

  public WorkloadSpec.Collective spec() {
    return spec;
  }

  public CollectivePlan plan() {
    return plan;
  }

  CollectiveProgram program(boolean ofSwitch, int mostSteps) {
    return program(ofSwitch, plan.schedule().cutTo(mostSteps));
  }

  /**
   * The programs by which each node's first GPU stands for its mates, in the journal too; empty
   * unless every rail does the same.
   */
  public Optional<ProgramSource> onFirstRail(Journal journal) {
    return plan.schedule()
        .onFirstRail()
        .map(
            schedule ->
                device -> {
                  if (device >= topology.gpus()) {
                    return Optional.of(program(true, schedule));
                  }
                  CollectiveProgram program = program(false, schedule);
                  topology.nodeMates(device).forEach(rank -> follow(program, rank, journal));
                  return Optional.of(program);
                });
  }

  @Override
  public RankProgram programFor(int rank, Journal journal) {
    CollectiveProgram program = program(false, Integer.MAX_VALUE);
    follow(program, rank, journal);
    return program;
  }

  @Override
  public Optional<RankProgram> programForSwitch(int device) {
    return Algorithms.isInNetwork(plan.algorithm())
        ? Optional.of(program(true, Integer.MAX_VALUE))
        : Optional.empty();
  }

  @Override
  public Demand demand() {
    Schedule schedule = plan.schedule();
    long[] sampled = Demand.spread(ranks, SAMPLED_RANKS);
    long[] steps = Demand.spread(schedule.steps(), SAMPLED_STEPS);
    double weight = (double) ranks / sampled.length * schedule.steps() / Math.max(1, steps.length);
    List<Demand.Sample> messages = new ArrayList<>();
    for (long rank : sampled) {
      for (int lane = 0; lane < schedule.lanes(); lane++) {
        for (long step : steps) {
          bytesByPeer((int) rank, lane, (int) step)
              .forEach(
                  (peer, bytes) ->
                      messages.add(
                          Demand.Sample.of(
                              topology,
                              gpuOf.applyAsInt((int) rank),
                              peer < ranks ? gpuOf.applyAsInt(peer) : peer,
                              bytes,
                              weight)));
        }
      }
    }
    double lanes = (double) ranks * schedule.lanes();
    double sent = messages.stream().mapToDouble(Demand.Sample::weight).sum();
    return new Demand(
        messages,
        Math.max(0, lanes * schedule.steps() - sent),
        schedule.relayDepth() > 0 ? lanes + sent : 2 * lanes,
        schedule.relayDepth() > 0
            ? Optional.of(
                new Demand.Stream(
                    schedule.streamBytes(),
                    schedule.relayDepth(),
                    schedule.fabricDepth(),
                    plan.kernel()))
            : Optional.empty(),
        spec.repeat().map(Long::doubleValue).orElse(Double.POSITIVE_INFINITY));
  }

  /** How long a middle rank's busiest lane takes to fetch all that it sends, in one repetition. */
  public double kernelBusyPs() {
    Schedule schedule = plan.schedule();
    long[] steps = Demand.spread(schedule.steps(), SAMPLED_STEPS);
    long mostBytes =
        IntStream.range(0, schedule.lanes())
            .mapToLong(
                lane ->
                    LongStream.of(steps)
                        .flatMap(
                            step ->
                                bytesByPeer(ranks / 2, lane, (int) step).values().stream()
                                    .mapToLong(Long::longValue))
                        .sum())
            .max()
            .orElse(0);
    return mostBytes * plan.kernel().lanePsPerByte() * schedule.steps() / Math.max(1, steps.length);
  }

  private CollectiveProgram program(boolean ofSwitch, Schedule schedule) {
    return new CollectiveProgram(
        schedule,
        ofSwitch ? inSwitch : plan.kernel(),
        repetitions,
        ofSwitch ? 0 : spec.compute().ps());
  }

  private static void follow(CollectiveProgram program, int rank, Journal journal) {
    journal.follow(
        () -> new Journal.RankRow(rank, program.done(), program.finished(), program.finishedPs()));
  }

  private Map<Integer, Long> bytesByPeer(int rank, int lane, int step) {
    Map<Integer, Long> sent = new LinkedHashMap<>();
    double density = plan.schedule().density(step);
    plan.schedule()
        .describe(
            rank,
            lane,
            step,
            new Step() {
              @Override
              public void send(int peer, int peerLane, Span span) {
                if (span.bytes() > 0) {
                  sent.merge(peer, (long) Math.ceil(span.bytes() * density), Long::sum);
                }
              }

              @Override
              public void receive(int peer, Span span, Effect effect) {
                // Its sender counts it.
              }
            });
    return sent;
  }
}
