package weft.workload.serving;

import com.google.common.collect.Sets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.trace.Task;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.RoundsDone;
import weft.workload.progress.Served;
import weft.workload.trace.RunningCollectives;

/**
 * One GPU of a serving job. It exchanges and sends what its leader tells it to. The first of a
 * replica also leads it, and the first of all routes.
 */
final class ServingProgram implements RankProgram {
  /** This bit marks the tag of a KV cache. The other bits are the request. */
  private static final long CACHE = Long.MIN_VALUE;

  private static final Set<Signal> FOR_ROUTER =
      Sets.immutableEnumSet(
          Signal.NEXT_REQUEST,
          Signal.PREEMPTED,
          Signal.CHECK_HEALTH,
          Signal.BEGAN,
          Signal.FIRST_TOKEN,
          Signal.DECODING,
          Signal.FINISHED,
          Signal.STUCK);

  private final ServingWorkload job;
  private final int number;
  private final ProgressLog log;
  private final RunningCollectives collectives;

  /** By request: the parts of its cache that have yet to be acknowledged. */
  private final Map<Integer, Integer> unacknowledged = new HashMap<>();

  private @Nullable RequestRouter router;
  private @Nullable ReplicaLeader leader;
  private long stoppedPs = -1;

  ServingProgram(ServingWorkload job, int number, ProgressLog log, RunningCollectives collectives) {
    this.job = job;
    this.number = number;
    this.log = log;
    this.collectives = collectives;
  }

  ProgressLog.RankRow row() {
    Served served = router == null ? Served.NONE : router.served();
    return new ProgressLog.RankRow(
        number,
        done(),
        served.finished() + served.failed(),
        Math.max(0, stoppedPs),
        RoundsDone.NONE,
        List.of(),
        served);
  }

  @Override
  public boolean outlivesGpu() {
    return true;
  }

  @Override
  public boolean done() {
    return stoppedPs >= 0;
  }

  @Override
  public void onStart(Rank rank) {
    router = number == 0 ? new RequestRouter(job, rank, log) : null;
    leader =
        job.replicaOf(number)
            .filter(replica -> replica.first() == number)
            .map(replica -> new ReplicaLeader(job, replica, rank, log))
            .orElse(null);
  }

  @Override
  public void onWake(Rank rank, long token) {
    if (done()) {
      return;
    }
    if (!Signal.isSignal(token)) {
      collectives.onWake(token);
      return;
    }
    Signal signal = Signal.of(token);
    int subject = Signal.subjectOf(token);
    int detail = Signal.detailOf(token);
    switch (signal) {
      case SUM_TENSORS, VISIT_EXPERTS, PASS_ON ->
          exchange(rank, job.exchangeOf(signal, number, subject), detail, 0);
      case SEND_CACHE -> sendCache(rank, subject, detail);
      case RESET, STOP -> {
        collectives.abandon();
        unacknowledged.clear();
        rank.host().reconnect();
        stoppedPs = signal == Signal.STOP ? rank.nowPs() : -1;
        if (leader != null) {
          leader.onSignal(Signal.RESET, 0, 0);
        }
      }
      default -> {
        if (FOR_ROUTER.contains(signal)) {
          Objects.requireNonNull(router).onSignal(signal, subject, detail);
        } else {
          Objects.requireNonNull(leader).onSignal(signal, subject, detail);
        }
      }
    }
  }

  @Override
  public void onData(Rank rank, int src, long tag, long bytes, long tailPs) {
    if (tag >= 0 && !done()) {
      collectives.onData(src, tag, bytes, tailPs);
    }
  }

  @Override
  public void onSent(Rank rank, long tag, long tailPs) {
    if (tag >= 0) {
      collectives.onSent(tag, tailPs);
    }
  }

  @Override
  public void onAcknowledged(Rank rank, long tag) {
    if (unacknowledged.merge((int) tag, -1, Integer::sum) <= 0) {
      unacknowledged.remove((int) tag);
      rank.signal(replica().first(), Signal.CACHE_SENT.token((int) tag, 0));
    }
  }

  /** Carries out the collectives of one exchange, from the one at a step on. */
  private void exchange(Rank rank, List<Task.Collective> steps, int exchange, int step) {
    if (step == steps.size()) {
      rank.signal(replica().first(), Signal.EXCHANGE_DONE.token(0, exchange));
      return;
    }
    Task.Collective collective = steps.get(step);
    collectives.start(
        rank,
        2 * exchange + step,
        job.groupOf(collective),
        number,
        job.planOf(collective, number),
        () -> exchange(rank, steps, exchange, step + 1));
  }

  /**
   * Each GPU of the receiving tensor group gets its part, in equal shares from the GPUs here that
   * stand opposite it.
   */
  private void sendCache(Rank rank, int request, int destination) {
    int ownTp = replica().tp();
    int theirTp = job.replicaOf(destination).orElseThrow().tp();
    int position = (number - replica().first()) % ownTp;
    int from = position * theirTp / ownTp;
    int to = Math.max(from + 1, (position + 1) * theirTp / ownTp);
    double bytes =
        job.replicaOf(destination)
                .orElseThrow()
                .cache()
                .bytesOf(job.spec().requests().get(request).promptTokens())
            * Math.min(1, (double) theirTp / ownTp);
    unacknowledged.put(request, to - from);
    IntStream.range(from, to)
        .forEach(
            peer ->
                rank.sendAcknowledged(
                    destination + peer,
                    request,
                    0,
                    CACHE | request,
                    Math.max(1, Math.round(bytes))));
  }

  private Replica replica() {
    return job.replicaOf(number).orElseThrow();
  }
}
