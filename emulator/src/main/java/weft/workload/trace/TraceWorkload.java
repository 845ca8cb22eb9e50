package weft.workload.trace;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import weft.program.Encoding;
import weft.program.IdleProgram;
import weft.program.RankProgram;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.trace.Script;
import weft.trace.Task;
import weft.trace.Trace;
import weft.transport.ChunkSizes;
import weft.workload.core.ChunkChoice;
import weft.workload.core.Demand;
import weft.workload.core.EndedAttempt;
import weft.workload.core.GroupTraffic;
import weft.workload.core.RoundSchedule;
import weft.workload.core.Scripted;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadEvidence;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.core.WorkloadRequest;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.RoundsDone;

/** A recorded workload. GPUs beyond its ranks stay idle. */
public class TraceWorkload implements Workload, Scripted {
  private static final int SAMPLED_RANKS = 16;

  /** Measured: a task takes this much in its script, and in each rank that follows the script. */
  private static final double BYTES_PER_TASK = 200;

  private static final double BYTES_PER_RANK_TASK = 24;

  private final Topology topology;
  private final Trace trace;
  private final GroupPlans plans;
  private final RoundSchedule roundSchedule;
  private final Demand demand;
  private final ChunkSizes messageChunks;
  private ChunkSizes largestChunks;

  /** The step of the schedule is the spec's trace. */
  protected TraceWorkload(TraceSpec spec, RoundSchedule roundSchedule, WorkloadRequest request) {
    Scenario scenario = request.scenario();
    this.topology = scenario.cluster().topology();
    this.trace = spec.trace();

    this.roundSchedule = roundSchedule;
    this.plans = new GroupPlans(request, trace.groups(), spec.template());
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
            roundSchedule.steps() == RoundSchedule.FOREVER
                ? Double.POSITIVE_INFINITY
                : (double) roundSchedule.steps());
  }

  protected final Trace trace() {
    return trace;
  }

  @Override
  public RoundSchedule roundSchedule() {
    return roundSchedule;
  }

  @Override
  public long repetitions() {
    return roundSchedule.steps();
  }

  @Override
  public long repetitionsIn(long rounds) {
    return roundSchedule.stepsIn(rounds);
  }

  @Override
  public long repetitionsKept(EndedAttempt attempt) {
    return roundSchedule.keptSteps(attempt);
  }

  GroupPlans.Plan planOf(Task.Collective collective, int rank) {
    return plans.of(collective, rank);
  }

  /** The storage server that a rank writes to. */
  int serverOf(int rank) {
    return topology.first(DeviceKind.STORAGE) + rank % topology.count(DeviceKind.STORAGE);
  }

  @Override
  public GroupTraffic trafficOf(Task task, int rank) {
    if (task instanceof Task.Collective collective) {
      return plans.of(collective, rank).traffic();
    }
    if (task instanceof Task.Store store) {
      return new MessageTraffic(
          store.bytes(),
          serverOf(rank),
          largestChunks,
          topology.hops(rank, serverOf(rank))
              * Math.ceil((double) store.bytes() / largestChunks.fabricBytes()));
    }
    Demand.SampledMessage message = sampleOf((Task.Send) task, rank, 1);
    return new MessageTraffic(
        message.bytes(),
        MessageTraffic.PEER,
        messageChunks,
        new Demand(List.of(message), 0, 0, Optional.empty(), 1).chunkHops(topology, messageChunks));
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
        if (task instanceof Task.Collective collective) {
          hops += trafficOf(task, rank).chunkHops() / trace.groups().get(collective.group()).size();
        } else if (task instanceof Task.Send) {
          hops += trafficOf(task, rank).chunkHops();
        }
      }
    }
    return hops * trace.ranks() / sampled.length;
  }

  @Override
  public double heapBytes() {
    return trace.tasks() * (BYTES_PER_RANK_TASK + BYTES_PER_TASK / trace.width());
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

  /** Where ranks share a script, its groups have to divide them evenly. */
  @Override
  public Optional<Scripted> scripted() {
    return trace.width() == 1 || trace.isStaged() ? Optional.of(this) : Optional.empty();
  }

  @Override
  public RankProgram programFor(int rank, ProgressLog progress) {
    if (rank >= trace.ranks()) {
      progress.follow(() -> new ProgressLog.RankRow(rank, true, 0, 0, RoundsDone.IDLE, List.of()));
      return new IdleProgram();
    }
    return new TraceProgram(this, rank, progress, new RunningCollectives(topology));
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
      public String activityOf(int tagBits) {
        return TraceWorkload.this.activityOf(
            tagBits >= Trace.MOST_TASKS || trace.collectives().isEmpty()
                ? new Task.Send(0, 0, 0)
                : trace.collectives().get(tagBits % trace.collectives().size()));
      }

      @Override
      public boolean straddles(String activity) {
        return TraceWorkload.this.straddles(activity, outcome.gpus());
      }

      @Override
      public boolean isPipelined() {
        return trace.isStaged();
      }

      @Override
      public Map<String, Double> splitPs() {
        return TraceWorkload.this.splitPs(outcome);
      }
    };
  }

  private boolean straddles(String activity, List<Integer> gpus) {
    return trace.collectives().stream()
        .filter(collective -> activityOf(collective).equals(activity))
        .map(collective -> trace.groups().get(collective.group()))
        .distinct()
        .filter(
            group ->
                group.stride() > 0
                    && (long) group.stride() * group.size() <= topology.gpusPerNode())
        .anyMatch(
            group ->
                IntStream.range(0, Math.min(trace.ranks(), gpus.size()))
                    .anyMatch(
                        rank ->
                            topology.nodeOf(gpus.get(rank))
                                != topology.nodeOf(gpus.get(group.member(rank, 0)))));
  }

  /** As {@link WorkloadEvidence#splitPs}. */
  protected Map<String, Double> splitPs(WorkloadOutcome outcome) {
    return Map.of();
  }

  private Demand.SampledMessage sampleOf(Task.Send send, int rank, double weight) {
    return Demand.SampledMessage.of(
        topology, rank, trace.peer(rank, send.to()), Math.max(1, send.bytes()), weight);
  }
}
