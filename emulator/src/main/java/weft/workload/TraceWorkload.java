package weft.workload;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import weft.device.ChunkSizes;
import weft.program.Encoding;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.scenario.Scenario;
import weft.scenario.WorkloadSpec;
import weft.topology.Topology;
import weft.trace.Script;
import weft.trace.Task;
import weft.trace.Trace;
import weft.training.Training;

/** A recorded workload. GPUs beyond its ranks stay idle. */
public final class TraceWorkload implements Workload {
  private static final int SAMPLED_RANKS = 16;

  private final Topology topology;
  private final Trace trace;
  private final Optional<Training> training;
  private final GroupPlans plans;
  private final Demand demand;
  private final ChunkSizes messageChunks;
  private ChunkSizes largestChunks;

  TraceWorkload(Scenario scenario, WorkloadSpec.Recorded spec, boolean relocated) {
    this.topology = scenario.cluster().topology();
    this.trace = spec.trace();
    this.training = spec.training();
    this.plans = new GroupPlans(scenario, spec, relocated);
    long[] sampled = Demand.spread(trace.ranks(), SAMPLED_RANKS);
    double weight = (double) trace.ranks() / sampled.length;
    List<Demand.Sample> messages = new ArrayList<>();
    IdentityHashMap<GroupPlans.Plan, Double> uses = new IdentityHashMap<>();
    List<GroupPlans.Plan> inOrder = new ArrayList<>();
    for (long rank : sampled) {
      Script script = trace.scriptOf((int) rank);
      for (int task = 0; task < script.size(); task++) {
        if (script.node(task).task() instanceof Task.Send send) {
          messages.add(
              Demand.Sample.of(
                  topology,
                  (int) rank,
                  trace.peer((int) rank, send.to()),
                  Math.max(1, send.bytes()),
                  weight));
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

  public Trace trace() {
    return trace;
  }

  public Optional<Training> training() {
    return training;
  }

  GroupPlans plans() {
    return plans;
  }

  Encoding messageEncoding(boolean near) {
    return Encoding.PLAIN.inChunksOf(
        near ? messageChunks.nvlinkBytes() : messageChunks.fabricBytes());
  }

  @Override
  public RankProgram programFor(int rank, Journal journal) {
    TraceProgram program =
        new TraceProgram(
            this,
            rank,
            rank < trace.ranks() ? trace.scriptOf(rank) : new Script(),
            new Calls(topology));
    journal.follow(program::row);
    return program;
  }

  /** An NVSwitch joins a collective when the first chunk of it comes. */
  @Override
  public Optional<RankProgram> programForSwitch(int device) {
    Calls calls = new Calls(topology);
    return Optional.of(
        new RankProgram() {
          @Override
          public void onStart(Rank rank) {
            // It has nothing of its own to do.
          }

          @Override
          public void onData(Rank rank, int src, long tag, long bytes, long tailPs) {
            int number = Calls.numberIn(tag);
            if (!calls.isRunning(number)) {
              Task.Collective collective = trace.collectives().get(number);
              calls.start(
                  rank,
                  number,
                  trace.groups().get(collective.group()),
                  src,
                  plans.of(collective, src),
                  () -> {});
            }
            calls.onData(src, tag, bytes, tailPs);
          }

          @Override
          public void onSent(Rank rank, long tag, long tailPs) {
            calls.onSent(tag, tailPs);
          }

          @Override
          public void onWake(Rank rank, long token) {
            calls.onWake(token);
          }

          @Override
          public boolean done() {
            return false;
          }
        });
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
}
