package weft.engine.reuse;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import weft.engine.core.ProgramAssignment;
import weft.engine.recovery.Attempt;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.program.Rank;
import weft.trace.Script;
import weft.units.Time;
import weft.workload.core.ScriptProgram;

/**
 * Takes one GPU through its stage's script on behalf of all ranks there. They move in step, at the
 * pace of the slowest, and stop when one of them dies.
 */
final class StandIn extends ScriptProgram {
  private static final long TICK = 1L << TOKEN_SHIFT;

  /** A message's first and last bytes have left for this stage. Its number is the rest. */
  private static final long HEAD = 2L << TOKEN_SHIFT;

  private static final long TAIL = 3L << TOKEN_SHIFT;

  private final int stage;
  private final Company company;
  private final List<Integer> slowedGpus;
  private final long deadFromPs;
  private final List<Running> running = new ArrayList<>();

  /** By the message's number. */
  private final Map<Integer, Runnable> receiving = new HashMap<>();

  /** A message has arrived once it has got through the traffic at both of its ends. */
  private final Multiset<Integer> endsPassed = HashMultiset.create();

  private long countedPs;
  private long tickPs = Time.NEVER_PS;

  /** What the stand-ins of one attempt and shard share. */
  record Company(
      Attempt attempt,
      int width,
      List<Act> messages,
      ProgramAssignment.ShardState shardState,
      Timings timings,
      Crowding crowding,
      Ledger ledger) {}

  private static final class Running {
    final Act act;
    final double duty;
    final Runnable onDone;

    /** What it would still take alone, and how many times as long it takes now. */
    double leftPs;

    double stretch = 1;

    Running(Act act, double duty, double leftPs, Runnable onDone) {
      this.act = act;
      this.duty = duty;
      this.leftPs = leftPs;
      this.onDone = onDone;
    }
  }

  StandIn(Script script, Listener listener, int stage, Company company) {
    super(script, listener);
    this.stage = stage;
    this.company = company;
    Set<Integer> gpus =
        Set.copyOf(
            company.attempt.gpus().subList(stage * company.width, (stage + 1) * company.width));
    List<Fault> faults = company.shardState.health().faults();
    slowedGpus =
        faults.stream()
            .filter(fault -> fault.type().slowsLinks())
            .flatMap(fault -> fault.target().gpus().stream())
            .filter(gpus::contains)
            .toList();
    deadFromPs =
        faults.stream()
            .filter(fault -> fault.type().killsGpus() && fault.endPs() > company.attempt.startPs())
            .filter(fault -> fault.target().gpus().stream().anyMatch(gpus::contains))
            .mapToLong(Fault::atPs)
            .min()
            .orElse(Time.NEVER_PS);
  }

  @Override
  public void onWake(Rank rank, long token) {
    if (rank.nowPs() < deadFromPs) {
      super.onWake(rank, token);
    }
  }

  @Override
  public void onData(Rank rank, int src, long tag, long bytes, long tailPs) {
    // It moves no chunks.
  }

  @Override
  protected long gpuTimePs(Rank rank, long workPs) {
    HealthTimeline health = company.shardState.health();
    Optional<Integer> slowest =
        slowedGpus.stream()
            .min(Comparator.comparingDouble(gpu -> health.gpuSpeed(gpu, rank.nowPs())));
    double speed = slowest.map(gpu -> health.gpuSpeed(gpu, rank.nowPs())).orElse(1.0);
    long takesPs = (long) Math.min(Rank.LONGEST_COMPUTE_PS, workPs / speed);
    company.ledger.enterCompute(rank.nowPs(), rank.nowPs() + takesPs, speed);
    if (speed < 1) {
      int gpu = slowest.orElseThrow();
      company
          .shardState
          .context()
          .impacts()
          .delayCompute(health.slowingFault(gpu, rank.nowPs()), gpu, takesPs - workPs);
    }
    return takesPs;
  }

  @Override
  protected void startTransfer(Rank rank, int task, Script.Node node, Runnable onDone) {
    Optional<Act> act = Act.of(stage, node.task());
    if (act.isPresent()) {
      begin(rank, act.get(), node.match(), onDone);
    } else if (endsPassed.count(node.match()) == 2) {
      rank.wakeAt(rank.nowPs(), task);
    } else {
      receiving.put(node.match(), onDone);
    }
  }

  @Override
  protected void onTransferWake(Rank rank, long token) {
    int message = (int) token;
    if (token == (HEAD | message)) {
      Act act = company.messages.get(message);
      add(
          rank,
          new Running(
              act, 1, company.timings.healthy(act).takenPs() - noticePs(), () -> pass(message)));
    } else if (token == (TAIL | message)) {
      pass(message);
    } else if (rank.nowPs() == tickPs) {
      countUntil(tickPs);
      List<Running> ended = running.stream().filter(each -> each.leftPs < 1).toList();
      running.removeAll(ended);
      ended.forEach(each -> each.onDone.run());
      reschedule(rank);
    }
  }

  private void begin(Rank rank, Act act, int message, Runnable onDone) {
    long startPs = rank.nowPs();
    double ps = company.timings.takenPs(act, startPs);
    boolean sends = act.kind() == Act.SENDS;
    int receiver = act.target() * company.width;
    if (sends) {
      rank.signal(receiver, HEAD | message);
    }
    Runnable end =
        () -> {
          company.ledger.enterTraffic(company.timings.healthy(act), startPs, rank.nowPs());
          if (sends) {
            rank.signal(receiver, TAIL | message);
          }
          onDone.run();
        };
    add(rank, new Running(act, company.timings.duty(act, ps), sends ? ps - noticePs() : ps, end));
  }

  private void add(Rank rank, Running next) {
    countUntil(rank.nowPs());
    running.add(next);
    reschedule(rank);
  }

  private void pass(int message) {
    endsPassed.add(message);
    if (endsPassed.count(message) == 2) {
      Optional.ofNullable(receiving.remove(message)).ifPresent(Runnable::run);
    }
  }

  /** What a signal takes is part of a send's time. */
  private long noticePs() {
    return company.shardState.context().signalDelayPs();
  }

  private void countUntil(long nowPs) {
    running.forEach(each -> each.leftPs -= (nowPs - countedPs) / each.stretch);
    countedPs = nowPs;
  }

  private void reschedule(Rank rank) {
    double soonestPs = Double.POSITIVE_INFINITY;
    for (Running each : running) {
      each.stretch = 1;
      for (Running other : running) {
        each.stretch +=
            other == each
                ? 0
                : each.duty * other.duty * company.crowding.drag(stage, each.act, other.act);
      }
      soonestPs = Math.min(soonestPs, Math.max(0, each.leftPs) * each.stretch);
    }
    tickPs = Double.isFinite(soonestPs) ? countedPs + (long) Math.ceil(soonestPs) : Time.NEVER_PS;
    if (tickPs != Time.NEVER_PS) {
      rank.wakeAt(tickPs, TICK);
    }
  }
}
