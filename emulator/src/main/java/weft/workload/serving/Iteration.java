package weft.workload.serving;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import weft.program.GpuHost;
import weft.program.Rank;
import weft.units.Time;
import weft.workload.progress.ProgressLog;

/**
 * The course of a replica's iterations. Each is compute, with two sums over the tensor ranks in
 * each layer, a visit to the experts in each layer that has them, and a message from each stage to
 * the next.
 *
 * <p>Exchanges that cross the fabric all go through the network while other jobs are on it.
 * Otherwise a sample does, and the others are booked at its pace. After a fault comes or goes, they
 * are sampled anew.
 */
final class Iteration {
  /** A replica that has waited this long for one exchange starts again. */
  private static final long STUCK_AFTER_PS = 60 * Time.SECOND_PS;

  private final ServingWorkload job;
  private final Replica replica;
  private final Rank rank;
  private final ProgressLog log;
  private final ModelCosts.Iterations times;
  private final List<Exchanges> kinds;
  private long faultChangePs = Long.MIN_VALUE;
  private long repairedPs = -1;
  private double speed = 1;
  private long startPs;
  private double gpuPs;
  private double hostPs;
  private double networkPs;

  /** The halves of a batch hide each other's exchanges. */
  private boolean overlaps;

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
    final boolean crossesFabric;
    final ExchangeTimes known = new ExchangeTimes();
    int all;
    int left;
    int tokens;
    boolean sampled;

    Exchanges(Signal signal, int count, boolean crossesFabric) {
      this.signal = signal;
      this.count = count;
      this.crossesFabric = crossesFabric;
    }

    double shareLeft() {
      return (double) left / Math.max(1, all);
    }
  }

  Iteration(ServingWorkload job, Replica replica, Rank rank, ProgressLog log) {
    this.log = log;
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
                spansNodes(replica.tp())),
            new Exchanges(
                Signal.VISIT_EXPERTS,
                replica.shape().stageTensorGroups() > 1 ? costs.expertLayers() : 0,
                spansNodes(replica.shape().stageRanks())),
            new Exchanges(Signal.PASS_ON, replica.shape().pp() - 1, spansNodes(replica.ranks())));
  }

  private boolean spansNodes(int ranks) {
    return replica.members().limit(ranks).skip(1).anyMatch(member -> !rank.isNear(member));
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
  void begin(List<ModelCosts.Work> tensorGroups) {
    startPs = rank.nowPs();
    gpuPs = Math.min(Rank.LONGEST_COMPUTE_PS, times.gpuPs(tensorGroups) / speed);
    hostPs = times.hostPs(tensorGroups);
    networkPs = 0;
    overlaps = times.overlaps(tensorGroups);
    int tokens =
        tensorGroups.stream()
            .map(tensorGroup -> overlaps ? tensorGroup.half() : tensorGroup)
            .mapToInt(ModelCosts.Work::tokens)
            .max()
            .orElseThrow();
    for (Exchanges kind : kinds) {
      kind.all = kind.count * (overlaps ? 2 : 1);
      kind.left = kind.all;
      kind.sampled = job.reusesTimes() && !(kind.crossesFabric && log.gates().booked().hasRivals());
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
    if (kind.sampled && settled) {
      kind.known.add(exchangedTokens, takenPs, rank.nowPs());
      book(kind, exchangedTokens, -1);
    }
    // A timeout holds up the iteration that meets it, and says nothing of later ones.
    if (!kind.sampled || !settled) {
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
      if (kind.sampled && kind.left > 0 && kind.known.due(kind.tokens, startPs) == 0) {
        // Sizes between two powers of two are a mixture of those.
        int below = Integer.highestOneBit(kind.tokens);
        double upper = kind.left * (double) (kind.tokens - below) / below;
        networkPs +=
            book(kind, below, kind.left - upper) + (upper > 0 ? book(kind, 2 * below, upper) : 0);
        kind.left = 0;
      }
    }
    at = kinds.indexOf(Collections.max(kinds, Comparator.comparingDouble(Exchanges::shareLeft)));
    Exchanges next = kinds.get(at);
    double doneShare = 1 - next.shareLeft();
    if (next.left > 0) {
      exchangedTokens = next.sampled ? next.known.due(next.tokens, startPs) : next.tokens;
    }
    double duePs =
        next.left > 0
            ? joinedPs(doneShare * gpuPs)
            : Math.max(times.launchPs(), joinedPs(gpuPs)) + hostPs;
    rank.wakeAt(Math.max(rank.nowPs(), startPs + (long) duePs), Signal.GO_ON.token(0, number));
  }

  /**
   * With the exchanges so far. Under overlap only those of the first and the last layer have no
   * work beside them.
   */
  private double joinedPs(double workPs) {
    return overlaps
        ? Math.max(workPs, networkPs)
            + Math.min(workPs, networkPs) / job.spec().costs().model().layers()
        : workPs + networkPs;
  }

  /** Books so many exchanges of a size that has been sampled, and returns their time. */
  @CanIgnoreReturnValue
  private double book(Exchanges kind, int tokens, double count) {
    double takesPs = Math.max(0, count) * kind.known.psFor(tokens);
    log.book(
        replica.first(),
        kind.signal.token(tokens, replica.first()),
        count,
        takesPs * kind.known.errorOf(tokens));
    return takesPs;
  }
}
