package weft.engine.plan;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import weft.fault.Fault;
import weft.scenario.keys.RunKeys;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.EngineSpec;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.units.Time;
import weft.workload.core.Demand;
import weft.workload.core.PlacedJob;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;
import weft.workload.placement.Placement;

/**
 * A scenario with every {@code auto} resolved. Every JVM derives the same plan from the same
 * scenario.
 *
 * @param workload the workload of the first phase
 * @param demands one for each phase
 * @param reuse empty if every chunk is emulated
 */
public record RunPlan(
    Scenario scenario,
    Workload workload,
    List<Demand> demands,
    List<ChunkSizes> chunksByPhase,
    Optional<ReusePlan> reuse) {

  /** The clock cannot run much longer without overflowing. */
  public static final long LONGEST_PS = 100 * 86_400 * Time.SECOND_PS;

  public static RunPlan of(Scenario scenario) {
    List<Workload> workloads =
        scenario.phases().stream()
            .map(
                phase ->
                    Workload.of(
                        phase.workload(),
                        new WorkloadRequest(
                            scenario,
                            phase.slice(),
                            scenario.ranks(),
                            scenario.cluster().topology().gpusPerNode(),
                            List.of(),
                            scenario
                                .workload()
                                .placement()
                                .filter(
                                    gpus ->
                                        !new Placement(scenario.cluster().topology(), gpus)
                                            .keepsNodes())
                                .isPresent(),
                            0)))
            .toList();
    List<Demand> demands = workloads.stream().map(Workload::demand).toList();
    List<ChunkSizes> chunks =
        IntStream.range(0, demands.size())
            .mapToObj(
                phase ->
                    workloads.get(phase).chunks(scenario, demands.get(phase), scenario.ranks()))
            .toList();
    Workload first = workloads.get(0);
    PodDemand.engineer(scenario, first);
    List<PlacedJob> jobs =
        first.jobs(
            PlacedJob.alone(
                scenario.workload(),
                first,
                IntStream.range(0, scenario.ranks()).boxed().toList(),
                0,
                List.of()));
    Optional<ReusePlan> reuse =
        first.jobStream().isPresent()
            ? Optional.of(ReusePlan.ofReplay(scenario, first.jobStream().get()))
            : ReusePlan.of(
                scenario,
                jobs,
                demands.get(0),
                chunks.get(0),
                first.chunkHops(scenario.cluster().topology(), demands.get(0), chunks.get(0)));
    if (jobs.size() > 1 && reuse.filter(own -> !own.wholeRounds()).isPresent()) {
      // In an excerpt a job keeps its own chunks, where a whole run would give all jobs the
      // smallest.
      chunks =
          List.of(
              jobs.stream()
                  .map(
                      job ->
                          job.workload()
                              .chunks(scenario, job.workload().demand(), job.gpus().size()))
                  .reduce(chunks.get(0), ChunkSizes::orLarger));
    }
    return new RunPlan(scenario, first, demands, chunks, reuse);
  }

  /** The chunk sizes of the first phase. */
  public ChunkSizes chunks() {
    return chunksByPhase.get(0);
  }

  /** The largest chunks of any phase, which the buffers must have room for. */
  public ChunkSizes largestChunks() {
    return chunksByPhase.stream().reduce(chunks(), ChunkSizes::orLarger);
  }

  /** Whether all jobs are emulated together, and their steady rounds skipped. */
  public boolean skipsRounds() {
    return reuse.filter(ReusePlan::wholeRounds).isPresent();
  }

  /** Whether the rounds are too large for that, and are played operation by operation. */
  public boolean playsOperations() {
    return reuse.isPresent() && !skipsRounds();
  }

  /** Whether its jobs come and go. */
  public boolean replays() {
    return workload.jobStream().isPresent();
  }

  /** When an unfinished run is cancelled. */
  public long stopAtPs() {
    return scenario
        .engine()
        .stopAt()
        .map(Time::ps)
        .orElse(reuse.isPresent() ? LONGEST_PS : Time.NEVER_PS);
  }

  /** Whether the run has no end, and would use up the clock at once without a pace. */
  public boolean isEndlessReuse() {
    return reuse.isPresent() && !scenario.workload().ends() && scenario.engine().stopAt().isEmpty();
  }

  public Topology topology() {
    return scenario.cluster().topology();
  }

  /** The large objects that every JVM derives for itself, so that none has to be sent. */
  public List<Object> parts() {
    return List.of(scenario, scenario.cluster(), scenario.network(), topology(), workload);
  }

  /**
   * The plan that ends by itself where a run of this one was cancelled, and is computed in the same
   * way.
   */
  public RunPlan stoppedAt(long ps) {
    RunPlan stopped = of(ScenarioEdits.stopAt(scenario, ps));
    return stopped.reuse.isPresent() == reuse.isPresent()
        ? stopped
        : of(
            ScenarioEdits.replace(
                stopped.scenario,
                List.of(),
                Map.of(
                    RunKeys.WHOLE_HOPS, reuse.isPresent() ? "0" : Long.toString(Long.MAX_VALUE))));
  }

  /** The same plan under other faults, and without an end. Its scenario's text is not changed. */
  public RunPlan withFaults(List<Fault> faults) {
    return new RunPlan(
        new Scenario(
            scenario.seed(),
            scenario.cluster(),
            scenario.network(),
            scenario.phases(),
            faults,
            scenario.recovery(),
            new EngineSpec(
                scenario.engine().shortcuts(),
                0,
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                scenario.engine().streamHops(),
                scenario.engine().stripeTurns(),
                Optional.empty(),
                Optional.empty()),
            Optional.empty(),
            scenario.source(),
            List.of()),
        workload,
        demands,
        chunksByPhase,
        reuse);
  }

  /** An estimate of the work of one repetition of a phase, without shortcuts. */
  double chunkHops(int phase) {
    return workload.chunkHops(topology(), demands.get(phase), chunksByPhase.get(phase));
  }

  /** The same plan for a scenario that differs only in its faults. */
  public RunPlan under(Scenario amended) {
    PodDemand.engineer(amended, workload);
    return new RunPlan(amended, workload, demands, chunksByPhase, reuse);
  }
}
