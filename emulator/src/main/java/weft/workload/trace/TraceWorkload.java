package weft.workload.trace;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import weft.program.Encoding;
import weft.program.RankProgram;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.WorkloadSpec;
import weft.topology.Topology;
import weft.trace.Script;
import weft.trace.Task;
import weft.trace.Trace;
import weft.transport.ChunkSizes;
import weft.workload.core.Carrier;
import weft.workload.core.ChunkChoice;
import weft.workload.core.Demand;
import weft.workload.core.ProgressLog;
import weft.workload.core.ScriptProgram;
import weft.workload.core.TaskCost;
import weft.workload.core.Workload;
import weft.workload.schedule.Schedule;
import weft.workload.training.TimeSplit;
import weft.workload.training.Training;

/** A recorded workload. GPUs beyond its ranks stay idle. */
public final class TraceWorkload implements Workload {
  private static final int SAMPLED_RANKS = 16;

  /** Of the first ranks of all stages together. */
  private static final int MOST_SPANS = 400_000;

  private final Topology topology;
  private final Trace trace;
  private final Optional<Training> training;
  private final GroupPlans plans;
  private final Map<Task, Integer> steps;
  private final Demand demand;
  private final ChunkSizes messageChunks;
  private ChunkSizes largestChunks;

  public TraceWorkload(Scenario scenario, WorkloadSpec.Recorded spec, boolean relocated) {
    this.topology = scenario.cluster().topology();
    this.trace = spec.trace();
    this.training = spec.training();
    this.steps = Map.of();
    this.plans = new GroupPlans(scenario, spec, relocated);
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
            spec,
            new Demand(List.copyOf(messages), 0, 0, Optional.empty(), 1),
            trace.ranks());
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
    this.training = Optional.empty();
    this.steps = steps;
    this.plans = whole.plans;
    this.demand = whole.demand;
    this.messageChunks = whole.messageChunks;
    this.largestChunks = whole.largestChunks;
  }

  public Trace trace() {
    return trace;
  }

  public Optional<Training> training() {
    return training;
  }

  /** As {@link Layout#modelParallelRanks}; a whole stage where the layout is not known. */
  public int modelParallelRanks() {
    return training.map(own -> own.layout().modelParallelRanks()).orElse(trace.width());
  }

  GroupPlans.Plan planOf(Task.Collective collective, int rank) {
    GroupPlans.Plan plan = plans.of(collective, rank);
    Integer some = steps.get(collective);
    return some == null ? plan : plan.cutTo(some);
  }

  /** Other scripts for the same ranks and groups, whose rings stop after so many steps. */
  public TraceWorkload excerpt(Trace part, Map<Task, Integer> stepsByTask) {
    return new TraceWorkload(this, part, stepsByTask);
  }

  /** That of a send or a collective on this rank. */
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

  /** An estimate, for when every task is emulated on every rank. */
  public double chunkHops() {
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
  public RankProgram programFor(int rank, ProgressLog progress) {
    return loggedProgram(
        rank, 1, new ChunkCarrier(this, rank, new RunningCollectives(topology)), progress);
  }

  /** The program of one rank, watched in place of a journal. */
  public RankProgram programFor(int rank, ScriptProgram.Listener listener) {
    return new ScriptProgram(
        trace.scriptOf(rank),
        new ChunkCarrier(this, rank, new RunningCollectives(topology)),
        listener);
  }

  /** The program of a stage's first rank, which stands for all there. */
  public RankProgram programForStage(int first, Carrier carrier, ProgressLog progress) {
    return loggedProgram(first, trace.width(), carrier, progress);
  }

  @Override
  public Optional<RankProgram> programForSwitch(int device) {
    return Optional.of(new ReducingSwitchProgram(this, new RunningCollectives(topology)));
  }

  @Override
  public Demand demand() {
    return demand;
  }

  /** The largest that any of its parts asks for. Each part keeps to its own. */
  @Override
  public ChunkSizes chunks(Scenario scenario, WorkloadSpec spec, Demand asked, int ranks) {
    return largestChunks;
  }

  private Demand.SampledMessage sampleOf(Task.Send send, int rank, double weight) {
    return Demand.SampledMessage.of(
        topology, rank, trace.peer(rank, send.to()), Math.max(1, send.bytes()), weight);
  }

  /** The program of one rank, which is entered in the journal for so many from it on. */
  private RankProgram loggedProgram(int first, int ranks, Carrier carrier, ProgressLog progress) {
    Script script = first < trace.ranks() ? trace.scriptOf(first) : new Script();
    Optional<TimeSplit> split =
        training.map(unused -> new TimeSplit(script, trace.groups().size()));
    ScriptProgram program =
        new ScriptProgram(script, carrier, split.isPresent() ? split.get() : (task, nowPs) -> {});
    if (first % trace.width() == 0 && first < trace.ranks()) {
      split.ifPresent(own -> own.keepSpans(MOST_SPANS / trace.scripts().size(), first, progress));
    }
    IntStream.range(first, first + ranks)
        .forEach(
            rank ->
                progress.follow(
                    () -> program.row(rank, split.map(TimeSplit::spentPs).orElse(List.of()))));
    return program;
  }
}
