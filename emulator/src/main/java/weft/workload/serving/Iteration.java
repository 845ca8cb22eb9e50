package weft.workload.serving;

import java.util.List;
import weft.program.GpuHost;
import weft.program.Rank;
import weft.units.Time;

/**
 * The course of a replica's iterations. Each is compute, with two sums over the tensor ranks in
 * each layer, and a visit to the experts in each layer that has them.
 *
 * <p>Without shortcuts every exchange goes through the network. With them only a few do, and the
 * others take as long as those did. After a fault comes or goes, they are emulated anew.
 */
final class Iteration {
  /** A replica that has waited this long for one exchange starts again. */
  private static final long STUCK_AFTER_PS = 60 * Time.SECOND_PS;

  private final ServingWorkload job;
  private final Replica replica;
  private final Rank rank;
  private final ModelCosts.Iterations times;
  private final List<Exchanges> kinds;
  private long faultChangePs = Long.MIN_VALUE;
  private long repairedPs = -1;
  private double speed = 1;
  private long startPs;
  private double gpuPs;
  private double hostPs;
  private double networkPs;

  /** The exchange that is under way, if any GPU is awaited. */
  private int number;

  private int awaited;
  private int exchangedTokens;
  private long exchangeStartPs;
  private int at;

  /** One kind of exchange, with how many an iteration has, and how many of those are left. */
  private static final class Exchanges {
    final Signal signal;
    final int count;
    final ExchangeTimes known;
    int left;
    int tokens;

    Exchanges(Signal signal, int count, long longestGapPs) {
      this.signal = signal;
      this.count = count;
      this.known = new ExchangeTimes(longestGapPs);
    }
  }

  Iteration(ServingWorkload job, Replica replica, Rank rank) {
    this.job = job;
    this.replica = replica;
    this.rank = rank;
    ModelCosts costs = job.spec().costs();
    times = costs.on(replica);
    kinds =
        List.of(
            new Exchanges(
                Signal.SUM_TENSORS,
                replica.tp() > 1 ? 2 * costs.model().layers() : 0,
                job.longestGapPs()),
            new Exchanges(
                Signal.VISIT_EXPERTS,
                replica.ep() > 1 ? costs.expertLayers() : 0,
                job.longestGapPs()));
  }

  /** Whether one of its GPUs is dead, or has not yet loaded the model again. */
  boolean hasDied() {
    GpuHost host = rank.host();
    long changePs = host.lastFaultChangePs();
    if (changePs != faultChangePs) {
      faultChangePs = changePs;
      repairedPs = replica.members().mapToLong(host::repairedPs).max().orElseThrow();
      speed = replica.members().mapToDouble(host::speedOf).min().orElseThrow();
      kinds.forEach(kind -> kind.known.forget());
    }
    return repairedPs >= 0 && repairedPs > rank.nowPs() - job.spec().limits().loadPs();
  }

  /**
   * Sets the timer for a moment later, so that requests which come together are batched together.
   */
  void beginSoon() {
    number = (number + 1) % Signal.MOST_RANKS;
    exchangedTokens = 0;
    rank.wakeAt(rank.nowPs() + 1, Signal.GO_ON.token(0, number));
  }

  /** Begins an iteration. It ends with {@link Signal#GO_ON}. */
  void begin(List<ModelCosts.Work> lanes) {
    startPs = rank.nowPs();
    gpuPs = Math.min(Rank.LONGEST_COMPUTE_PS, times.gpuPs(lanes) / speed);
    hostPs = times.hostPs(lanes);
    networkPs = 0;
    int tokens = lanes.stream().mapToInt(ModelCosts.Work::tokens).max().orElseThrow();
    for (Exchanges kind : kinds) {
      kind.left = kind.count;
      kind.tokens = kind.signal == Signal.SUM_TENSORS ? tokens : (tokens - 1) / replica.tp() + 1;
    }
    rank.host().countCompute(replica.ranks(), (long) gpuPs);
    proceed();
  }

  /** Returns whether the timer with this number ends the iteration. */
  boolean onTimer(int timer) {
    if (timer != number) {
      return false;
    }

    if (exchangedTokens == 0) {
      return true;
    }
    awaited = replica.ranks();
    exchangeStartPs = rank.nowPs();
    long token = kinds.get(at).signal.token(exchangedTokens, number);
    replica.members().forEach(member -> rank.signal(member, token));
    return false;
  }

  /** Tells the router if the exchange that is under way has taken too long. */
  void checkStuck() {
    if (awaited > 0 && rank.nowPs() - exchangeStartPs > STUCK_AFTER_PS) {
      rank.signal(0, Signal.STUCK.token(0, replica.first()));
    }
  }

  void onExchangeDone(int exchange) {
    if (exchange != number || awaited == 0 || --awaited > 0) {
      return;
    }
    Exchanges kind = kinds.get(at);
    long takenPs = Math.max(0, rank.nowPs() - exchangeStartPs - 2 * rank.signalDelayPs());
    boolean settled =
        exchangeStartPs >= rank.host().lastFaultChangePs() + job.settlingPs()
            || rank.host().lastFaultChangePs() < 0;
    if (job.reusesTimes() && settled) {
      kind.known.add(exchangedTokens, takenPs, rank.nowPs());
    }
    // A timeout holds up the iteration that meets it, and says nothing of later ones.
    if (!job.reusesTimes() || !settled) {
      networkPs += (double) takenPs;
      kind.left--;
    }
    proceed();
  }

  /** Gives up what is under way, and what it knew. */
  void reset() {
    number = (number + 1) % Signal.MOST_RANKS;
    awaited = 0;
    kinds.forEach(kind -> kind.known.forget());
  }

  /** Goes on to the next exchange that has to be emulated, or to the end. */
  private void proceed() {
    number = (number + 1) % Signal.MOST_RANKS;
    exchangedTokens = 0;
    for (Exchanges kind : kinds) {
      if (job.reusesTimes() && kind.left > 0 && kind.known.due(kind.tokens, startPs) == 0) {
        networkPs += kind.left * kind.known.psFor(kind.tokens);
        kind.left = 0;
      }
    }
    at =
        (double) kinds.get(0).left / Math.max(1, kinds.get(0).count)
                >= (double) kinds.get(1).left / Math.max(1, kinds.get(1).count)
            ? 0
            : 1;
    Exchanges next = kinds.get(at);
    double doneShare = 1 - (double) next.left / Math.max(1, next.count);
    if (next.left > 0) {
      exchangedTokens = job.reusesTimes() ? next.known.due(next.tokens, startPs) : next.tokens;
    }
    double duePs =
        next.left > 0
            ? doneShare * gpuPs + networkPs
            : Math.max(times.launchPs(), gpuPs + networkPs) + hostPs;
    rank.wakeAt(Math.max(rank.nowPs(), startPs + (long) duePs), Signal.GO_ON.token(0, number));
  }
}
