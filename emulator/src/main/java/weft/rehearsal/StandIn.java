package weft.rehearsal;

import java.util.ArrayList;
import weft.job.Attempt;
import java.util.BitSet;
import weft.workload.Carrier;
import weft.engine.Cast;
import weft.fault.Fault;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.program.Rank;
import weft.trace.Script;
import java.util.Set;
import weft.trace.Task;
import weft.units.Time;
/**
 * Takes one GPU through its stage's script on behalf of all ranks there. They move in step, at the
 * pace of the slowest, and stop when one of them dies.
 */
final class StandIn implements Carrier {
  private static final long TICK = 1L << TOKEN_SHIFT;
  private static final long ARRIVAL = 2L << TOKEN_SHIFT;

  private final int stage;
  private final Company company;
  private final List<Integer> slowedGpus;
  private final long deadFromPs;
  private final List<Running> running = new ArrayList<>();

  /** By the message's number. */
  private final Map<Integer, Runnable> receiving = new HashMap<>();

  private final BitSet arrived = new BitSet();
  private long countedPs;
  private long tickPs = Time.NEVER_PS;

  /** What the stand-ins of one attempt and shard share. */
  record Company(
      Attempt attempt, int width, Cast.Books books, Timings timings, Crowding crowding, Ledger ledger) {}

  private static final class Running {
    final Act act;
    final long startPs;
    final Runnable onDone;

    /** What it would still take alone, and how many times as long it takes now. */
    double leftPs;

    double stretch = 1;

    Running(Act act, long startPs, double leftPs, Runnable onDone) {
      this.act = act;
      this.startPs = startPs;
      this.leftPs = leftPs;
      this.onDone = onDone;
    }
  }

  StandIn(int stage, Company company) {
    this.stage = stage;
    this.company = company;
    Set<Integer> gpus =
        Set.copyOf(company.attempt.gpus().subList(stage * company.width, (stage + 1) * company.width));
    List<Fault> faults = company.books.health().faults();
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
  public boolean isHalted(long nowPs) {
    return nowPs >= deadFromPs;
  }

  @Override
  public long compute(Rank rank, long workPs) {
    double speed =
        slowedGpus.stream()
            .mapToDouble(gpu -> company.books.health().gpuSpeed(gpu, rank.nowPs()))
            .min()
            .orElse(1);
    long takesPs = (long) Math.min(Rank.LONGEST_COMPUTE_PS, workPs / speed);
    company.ledger.enterCompute(rank.nowPs(), rank.nowPs() + takesPs, speed);
    return takesPs;
  }

  @Override
  public void start(Rank rank, int task, Script.Node node, Runnable onDone) {
    Optional<Act> act = Act.of(stage, node.task());
    if (act.isEmpty() && arrived.get(node.match())) {
      rank.wakeAt(rank.nowPs(), task);
    } else if (act.isEmpty()) {
      receiving.put(node.match(), onDone);
    } else {
      long nowPs = rank.nowPs();
      double ps = company.timings.takenPs(act.get(), nowPs);
      countUntil(nowPs);
      if (node.task() instanceof Task.Send send) {
        Runnable deliver =
            () -> {
              rank.signal(send.to() * company.width, ARRIVAL | node.match());
              onDone.run();
            };
        running.add(new Running(act.get(), nowPs, ps - company.books.site().noticePs(), deliver));
      } else {
        running.add(new Running(act.get(), nowPs, ps, onDone));
      }
      reschedule(rank);
    }
  }

  @Override
  public void onWake(Rank rank, long token) {
    if (token != TICK) {
      arrived.set((int) token);
      Optional.ofNullable(receiving.remove((int) token)).ifPresent(Runnable::run);
    } else if (rank.nowPs() == tickPs) {
      countUntil(tickPs);
      List<Running> ended = running.stream().filter(each -> each.leftPs < 1).toList();
      running.removeAll(ended);
      for (Running each : ended) {
        company.ledger.enterTraffic(company.timings.healthy(each.act), each.startPs, tickPs);
        each.onDone.run();
      }
      reschedule(rank);
    }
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
        each.stretch += other == each ? 0 : company.crowding.drag(each.act, other.act);
      }
      soonestPs = Math.min(soonestPs, Math.max(0, each.leftPs) * each.stretch);
    }
    tickPs = Double.isFinite(soonestPs) ? countedPs + (long) Math.ceil(soonestPs) : Time.NEVER_PS;
    if (tickPs != Time.NEVER_PS) {
      rank.wakeAt(tickPs, TICK);
    }
  }
}
