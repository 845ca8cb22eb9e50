package weft.workload.trace;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import weft.program.Encoding;
import weft.program.RankProgram;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.trace.Script;
import weft.trace.Task;
import weft.trace.Trace;
import weft.transport.ChunkSizes;
import weft.workload.core.ChunkChoice;
import weft.workload.core.Demand;
import weft.workload.core.ProgressLog;
import weft.workload.core.ScriptProgram;
import weft.workload.core.StagedScripts;
import weft.workload.core.TaskCost;
import weft.workload.core.WorkloadEvidence;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.core.WorkloadRequest;
import weft.workload.schedule.Schedule;

/** A recorded workload. GPUs beyond its ranks stay idle. */
public class TraceWorkload implements StagedScripts {
  private static final int SAMPLED_RANKS = 16;

  private final Topology topology;
  private final Trace trace;
  private final GroupPlans plans;
  private final Map<Task, Integer> steps;
  private final Demand demand;
  private final ChunkSizes messageChunks;
  private ChunkSizes largestChunks;

  protected TraceWorkload(TraceSpec spec, WorkloadRequest request) {
    Scenario scenario = request.scenario();
    this.topology = scenario.cluster().topology();
    this.trace = spec.trace();

    this.steps = Map.of();
    this.plans = new GroupPlans(scenario, spec, request.relocated());
    long[] sampled = Demand.spread(trace.ranks(), SAMPLED_RANKS);
    double weight = (double) trace.ranks() / sampled.length;
    List<Demand.SampledMessage> messages = new ArrayList<>();
    IdentityHashMap<GroupPlans.Plan, Double> uses = new IdentityHashMap<>();
    List<GroupPlans.Plan> inOrder = new ArrayList<>();
    for (long rank : sampled) {
      Script script = trace.scriptOf((int) rank);
      for (int task = 0; task < script.size(); task++) {
        if (script.node(task).task() instanceof Task.Send send) {
          messages.add(sampleOf(send, (int) rank, weight));
        } else if (script.node(task).task() instanceof Task.Collective collective) {
          GroupPlans.Plan plan = plans.of(collective, (int) rank);
          if (!uses.containsKey(plan)) {
            inOrder.add(plan);
          }
          uses.merge(plan, weight / trace.groups().get(collective.group()).size(), Double::sum);
        }
      }
    }
    messageChunks =
        ChunkChoice.choose(
            scenario,
            new Demand(List.copyOf(messages), 0, 0, Optional.empty(), 1),
            trace.ranks(),
            false,
            false);
    largestChunks =
        messages.isEmpty() && !inOrder.isEmpty() ? inOrder.get(0).chunks() : messageChunks;
    for (GroupPlans.Plan plan : inOrder) {
      largestChunks = largestChunks.orLarger(plan.chunks());
      plan.demand()
          .messages()
          .forEach(each -> messages.add(each.times(uses.getOrDefault(plan, 0.0))));
    }
    demand =
        new Demand(
            messages,
            (double) trace.tasks(),
            trace.ranks()
                + inOrder.stream()
                    .mapToDouble(plan -> plan.demand().openMessages())
                    .max()
                    .orElse(0),
            Optional.empty(),
            1);
  }

  private TraceWorkload(TraceWorkload whole, Trace part, Map<Task, Integer> steps) {
    this.topology = whole.topology;
    this.trace = part;

    this.steps = steps;
    this.plans = whole.plans;
    this.demand = whole.demand;
    this.messageChunks = whole.messageChunks;
    this.largestChunks = whole.largestChunks;
  }

  @Override
  public Trace trace() {
    return trace;
  }

  GroupPlans.Plan planOf(Task.Collective collective, int rank) {
    GroupPlans.Plan plan = plans.of(collective, rank);
    Integer some = steps.get(collective);
    return some == null ? plan : plan.cutTo(some);
  }

  @Override
  public TraceWorkload excerpt(Trace part, Map<Task, Integer> stepsByTask) {
    return new TraceWorkload(this, part, stepsByTask);
  }

  @Override
  public TaskCost costOf(Task task, int rank) {
    if (task instanceof Task.Collective collective) {
      GroupPlans.Plan plan = plans.of(collective, rank);
      Schedule schedule = plan.workload().plan().schedule();
      return TaskCost.of(
          plan.demand(),
          plan.chunkHops() / trace.groups().get(collective.group()).size(),
          schedule.steps(),
          schedule.periodSteps());
    }
    Task.Send send = (Task.Send) task;
    int last = rank / trace.width() * trace.width() + trace.width() - 1;
    Demand ends =
        new Demand(
            IntStream.of(rank, last).mapToObj(src -> sampleOf(send, src, 0.5)).toList(),
            0,
            0,
            Optional.empty(),
            1);
    return TaskCost.of(ends, ends.chunkHops(topology, messageChunks), 1, 0);
  }

  @Override
  public double chunkHops(Topology unusedTopology, Demand asked, ChunkSizes chunks) {
    long[] sampled = Demand.spread(trace.scripts().size(), SAMPLED_RANKS);
    double hops = 0;
    for (long stage : sampled) {
      int rank = (int) stage * trace.width();
      Script script = trace.scriptOf(rank);
      for (int position = 0; position < script.size(); position++) {
        Task task = script.node(position).task();
        hops +=
            task instanceof Task.Send || task instanceof Task.Collective
                ? costOf(task, rank).hopsPerRank()
                : 0;
      }
    }
    return hops * trace.ranks() / sampled.length;
  }

  Encoding messageEncoding(boolean near) {
    return Encoding.PLAIN.inChunksOf(
        near ? messageChunks.nvlinkBytes() : messageChunks.fabricBytes());
  }

  @Override
  public Optional<RankProgram> programForSwitch(int device) {
    return Optional.of(new ReducingSwitchProgram(this, new RunningCollectives(topology)));
  }

  @Override
  public Demand demand() {
    return demand;
  }

  /** The largest chunks of any send or collective. Each of those still uses its own size. */
  @Override
  public ChunkSizes chunks(Scenario scenario, Demand asked, int ranks) {
    return largestChunks;
  }

  @Override
  public int modelParallelRanks() {
    return trace.width();
  }

  @Override
  public Optional<StagedScripts> stagedScripts() {
    return trace.isStaged() ? Optional.of(this) : Optional.empty();
  }

  @Override
  public RankProgram programFor(int rank, ProgressLog progress) {
    return loggedProgram(rank, 1, (script, listener) -> program(script, listener, rank), progress);
  }

  @Override
  public RankProgram programWith(int rank, ScriptProgram.Listener listener) {
    return program(trace.scriptOf(rank), listener, rank);
  }

  @Override
  public RankProgram programForStage(
      int firstRank, ScriptProgram.Factory factory, ProgressLog progress) {
    return loggedProgram(firstRank, trace.width(), factory, progress);
  }

  @Override
  public Optional<WorkloadReport> report(WorkloadOutcome outcome) {
    return Optional.of(
        new TraceReport(
            trace.ranks(),
            trace.tasks(),
            outcome.ranks().stream().mapToLong(ProgressLog.RankRow::finished).sum()));
  }

  @Override
  public WorkloadEvidence evidence(WorkloadOutcome outcome) {
    return new WorkloadEvidence() {
      @Override
      public ComputeOverlap computeOverlap() {
        return ComputeOverlap.INTENDED;
      }

      @Override
      public OptionalInt computingRanks() {
        return OptionalInt.of(trace.ranks());
      }

      @Override
      public Map<String, Double> waitsPs() {
        return meanWaitsPs(outcome);
      }
    };
  }

  /** Who is told of a rank's tasks as they end. */
  protected ScriptProgram.Listener listenerFor(int rank, Script script, ProgressLog progress) {
    return (task, nowPs) -> {};
  }

  /** As {@link WorkloadEvidence#waitsPs}. A plain trace does not know what its groups are for. */
  protected Map<String, Double> meanWaitsPs(WorkloadOutcome outcome) {
    return Map.of();
  }

  private ScriptProgram program(Script script, ScriptProgram.Listener listener, int rank) {
    return new TraceProgram(script, listener, this, rank, new RunningCollectives(topology));
  }

  /** The program of one rank, whose progress is logged for {@code ranks} ranks from that one on. */
  private RankProgram loggedProgram(
      int first, int ranks, ScriptProgram.Factory factory, ProgressLog progress) {
    Script script = first < trace.ranks() ? trace.scriptOf(first) : new Script();
    ScriptProgram program = factory.create(script, listenerFor(first, script, progress));
    IntStream.range(first, first + ranks).forEach(rank -> progress.follow(() -> program.row(rank)));
    return program;
  }

  private Demand.SampledMessage sampleOf(Task.Send send, int rank, double weight) {
    return Demand.SampledMessage.of(
        topology, rank, trace.peer(rank, send.to()), Math.max(1, send.bytes()), weight);
  }
}
