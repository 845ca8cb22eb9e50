package weft.engine.reuse.booking;

import com.google.common.primitives.Ints;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.engine.path.Blame;
import weft.engine.path.Cause;
import weft.engine.reuse.timing.Occurrence;
import weft.engine.reuse.timing.SlowGpus;
import weft.engine.reuse.timing.Timing;
import weft.fault.Fault;
import weft.program.Rank;
import weft.trace.Script;
import weft.trace.Task;
import weft.units.Time;
import weft.workload.core.ScriptCursor;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.RoundsDone;

/**
 * Plays one round of a job. A replica is played in every stage, and its ranks there move as one.
 * The first also takes on whatever strikes a replica that is not played, after the round has begun.
 */
final class RoundPlay {
  private final RoundScripts scripts;
  private final RunningOperations running;
  private final Player player;
  private final EventQueue events;
  private final List<Fault> faults;
  private final List<Integer> actingAtStart;
  private final PlayedRound round;
  private final long startPs;
  private final Consumer<PlayedRound> onEnd;
  private final List<List<PlayedReplica>> replicas = new ArrayList<>();

  /** The replicas that have reached a collective, by its number and their share of the stage. */
  private final Map<Long, List<Arrival>> gathering = new HashMap<>();

  /**
   * By a message's number and played replica: the receive that waits for it, or null if it has come
   * first.
   */
  private final Map<Long, @Nullable Arrival> messages = new HashMap<>();

  /** The computations and operations that will still end. */
  private int busy;

  private long progressPs;

  /** The step that has just ended. Whatever begins now has waited for it. */
  private @Nullable PathStep latest;

  private record Arrival(PlayedReplica replica, int task) {}

  /**
   * The job whose round it is.
   *
   * @param corrections for contention within the job
   */
  record Player(int job, long attemptStartPs, boolean keepsSpans, Corrections corrections) {}

  /** Begins the round now. */
  RoundPlay(
      RoundScripts scripts, RunningOperations running, Player player, Consumer<PlayedRound> onEnd) {
    this.player = player;
    this.scripts = scripts;
    this.running = running;
    this.onEnd = onEnd;
    events = running.eventQueue();
    startPs = events.nowPs();
    progressPs = startPs;
    faults = running.calendar().faults();
    actingAtStart = running.calendar().actingAt(startPs);
    round = new PlayedRound(scripts, scripts.replicas(faults, actingAtStart));
    for (int stage = 0; stage < scripts.trace().scripts().size(); stage++) {
      List<PlayedReplica> own = new ArrayList<>();
      for (int index = 0; index < round.replicas.length; index++) {
        own.add(
            new PlayedReplica(
                stage,
                index,
                player.keepsSpans && isTypical(index) ? round.spans : new ProgressLog()));
      }
      replicas.add(own);
      round.taskEndsPs.add(new LongArrayList());
    }
    IntStream.range(0, faults.size())
        .forEach(
            position ->
                scripts
                    .ranksOf(faults.get(position))
                    .forEach(rank -> strike(position, rank, player.attemptStartPs)));
  }

  void start() {
    after(
        0,
        () ->
            replicas.stream()
                .flatMap(List::stream)
                .filter(PlayedReplica::isAlive)
                .forEach(replica -> replica.cursor.start(0)));
  }

  private void strike(int fault, int rank, long attemptStartPs) {
    int index = Ints.indexOf(round.replicas, scripts.replicaOf(rank));
    PlayedReplica replica = replicas.get(rank / scripts.trace().width()).get(Math.max(0, index));
    replica.deadFromPs =
        Math.min(replica.deadFromPs, running.calendar().killsAtPs(fault, attemptStartPs));
    if (faults.get(fault).type().slowsLinks() && (index >= 0 || !actingAtStart.contains(fault))) {
      replica.slowGpus.add(rank, fault);
    }
  }

  private boolean isTypical(int index) {
    return index == round.replicas.length - 1;
  }

  private long elapsedPs() {
    return events.nowPs() - startPs;
  }

  private void after(long ps, Runnable action) {
    busy++;
    events.at(
        events.nowPs() + ps,
        () -> {
          action.run();
          release();
        });
  }

  private void release() {
    if (--busy > 0) {
      return;
    }
    round.stalled =
        replicas.stream().flatMap(List::stream).anyMatch(replica -> !replica.cursor.done());
    round.takenPs = progressPs - startPs;
    round.endWith(latest);
    replicas.forEach(
        own ->
            round.rows.add(
                own.stream()
                    .map(
                        replica ->
                            new ProgressLog.RankRow(
                                0,
                                replica.cursor.done(),
                                replica.cursor.finished(),
                                replica.finishedPs,
                                RoundsDone.NONE,
                                replica.cursor.spentPs()))
                    .toList()));
    onEnd.accept(round);
  }

  private void deliver(long message) {
    Arrival receive = messages.remove(message);
    if (receive == null) {
      messages.put(message, null);
    } else {
      receive.replica.end(receive.task);
    }
  }

  /** One replica in one stage. */
  private final class PlayedReplica implements ScriptCursor.Host {
    private final int stage;
    private final int index;
    private final ScriptCursor cursor;

    private final SlowGpus slowGpus = new SlowGpus();

    private long deadFromPs = Time.NEVER_PS;
    private long finishedPs;
    private Blame slowing = Blame.on(Cause.COMPUTE);

    PlayedReplica(int stage, int index, ProgressLog log) {
      this.stage = stage;
      this.index = index;
      cursor =
          new ScriptCursor(
              scripts.trace().scripts().get(stage), scripts.listenerFor(stage, log), this);
    }

    int gpu() {
      return scripts.gpuOf(
          stage * scripts.trace().width() + round.replicas[index] * scripts.replicaRanks());
    }

    boolean isAlive() {
      return events.nowPs() < deadFromPs;
    }

    void end(int task) {
      progressPs = Math.max(progressPs, Math.min(events.nowPs(), deadFromPs));
      if (isAlive()) {
        finishedPs = elapsedPs();
        if (isTypical(index)) {
          round.taskEndsPs.get(stage).add(finishedPs);
        }
        cursor.end(task, finishedPs);
        cursor.startReady();
      }
    }

    @Override
    public void startCompute(int task, Task.Compute compute) {
      long takesPs = compute.ps();
      if (compute.stream() == Task.Compute.GPU) {
        takesPs = slowedPs(compute.ps());
        if (isTypical(index)) {
          round.book(
              PlayedRound.COMPUTE,
              elapsedPs(),
              elapsedPs() + takesPs,
              (double) compute.ps() * scripts.trace().width());
        }
      }
      PathStep step =
          new PathStep(
              latest,
              gpu(),
              elapsedPs() + takesPs,
              (double) compute.ps(),
              PathStep.COMPUTING,
              "",
              slowing,
              null,
              null);
      after(
          takesPs,
          () -> {
            latest = step;
            end(task);
          });
    }

    @Override
    public void startTransfer(int task, Script.Node node) {
      Arrival own = new Arrival(this, task);
      long messageKey = (long) node.match() * round.replicas.length + index;
      if (node.task() instanceof Task.Receive) {
        if (messages.containsKey(messageKey)) {
          messages.remove(messageKey);
          PathStep waitedFor = latest;
          after(
              0,
              () -> {
                latest = waitedFor;
                end(task);
              });
        } else {
          messages.put(messageKey, own);
        }
        return;
      }
      TimedOperation operation = scripts.operationOf(stage, task);
      List<Arrival> members = List.of(own);
      if (node.task() instanceof Task.Collective) {
        int span = Math.max(scripts.replicaRanks(), operation.operation().span());
        IntUnaryOperator shareOf = replica -> replica * scripts.replicaRanks() / span;
        int share = shareOf.applyAsInt(round.replicas[index]);
        long key = (long) node.match() << 32 | share;
        members = gathering.computeIfAbsent(key, any -> new ArrayList<>());
        members.add(own);
        if (members.size()
            < operation.operation().scripts()
                * IntStream.of(round.replicas)
                    .map(shareOf)
                    .filter(other -> other == share)
                    .count()) {
          return;
        }
        gathering.remove(key);
      }
      busy++;
      new OperationRun(
              running,
              operation,
              new Members(operation, members, node.task() instanceof Task.Send ? messageKey : -1))
          .proceed();
    }

    private long slowedPs(long workPs) {
      SlowGpus.Speed speed = slowGpus.slowest(faults, running.calendar().actingAt(events.nowPs()));
      if (speed.fault() == Fault.NONE) {
        return workPs;
      }
      long takesPs = (long) Math.min(Rank.LONGEST_COMPUTE_PS, workPs / speed.share());
      round.delaysPs.merge(speed.fault(), (double) (takesPs - workPs), Double::sum);
      slowing = Blame.onFault(faults, speed.fault());
      return takesPs;
    }
  }

  /** The replicas that carry out one operation together. */
  private final class Members implements OperationRun.Participants {
    private final TimedOperation operation;
    private final List<Arrival> arrivals;

    /** The key of its message; negative unless it is a send. */
    private final long message;

    private final int playedBits;
    private final Timing.Parts loadedParts;
    private final @Nullable PathStep before = latest;

    /** Without a fault, only other operations on its ports can have slowed it. */
    private Blame delay = Blame.on(Cause.QUEUEING);

    private double longestDelayPs;

    Members(TimedOperation operation, List<Arrival> arrivals, long message) {
      this.operation = operation;
      this.arrivals = arrivals;
      this.message = message;
      playedBits =
          arrivals.stream()
              .mapToInt(arrival -> 1 << arrival.replica.index)
              .reduce(0, (a, b) -> a | b);
      loadedParts = operation.loadedParts(round.replicas, playedBits);
    }

    @Override
    public int[] parts(Timing timing, boolean inTransition) {
      boolean changed =
          inTransition || !running.calendar().actingAt(events.nowPs()).equals(actingAtStart);
      if (operation.operation().span() == scripts.trace().width()
          || (changed && (playedBits & 1) == 1 && round.replicas.length < scripts.replicas())) {
        return operation.allParts();
      }
      return arrivals.size() == 1
          ? partsOf(arrivals.get(0))
          : arrivals.stream().map(this::partsOf).flatMapToInt(IntStream::of).toArray();
    }

    @Override
    public Timing.Parts loadedParts() {
      return loadedParts;
    }

    @Override
    public int job() {
      return player.job;
    }

    @Override
    public Corrections corrections() {
      return player.corrections;
    }

    @Override
    public double leadPs(Timing timing) {
      return message < 0 ? 0 : timing.leadPs();
    }

    @Override
    public void book(Occurrence what, long fromPs, long toPs, double amount, boolean inTransition) {
      if (hasTypicalReplica()) {
        round.book(what, Math.max(0, fromPs - startPs), toPs - startPs, amount);
      }
      if (inTransition && amount > 0) {
        round.transitions.putIfAbsent(
            (long) arrivals.get(0).replica.stage << 32 | arrivals.get(0).task,
            Map.entry(elapsedPs(), what.observed().orElseThrow()));
      }
    }

    @Override
    public void onDelay(int fault, double ps) {
      if (ps > 0) {
        round.delaysPs.merge(fault, ps, Double::sum);
        delay = ps > longestDelayPs ? Blame.onFault(faults, fault) : delay;
        longestDelayPs = Math.max(longestDelayPs, ps);
      }
    }

    @Override
    public void onEnd(long leadPs, @Nullable Contention met) {
      if (met != null && !met.betweenJobs()) {
        round.anyContention.add(met);
      }
      long deadFromPs =
          arrivals.stream().mapToLong(arrival -> arrival.replica.deadFromPs).min().orElseThrow();
      progressPs = Math.max(progressPs, Math.min(events.nowPs(), deadFromPs));
      if (events.nowPs() < deadFromPs) {
        latest = stepUntil(elapsedPs(), met);
        arrivals.forEach(arrival -> arrival.replica.end(arrival.task));
        if (message >= 0) {
          after(
              leadPs,
              () -> {
                latest = stepUntil(elapsedPs(), met);
                deliver(message);
              });
        }
      }
      release();
    }

    @Override
    public void onStuck(long lastPs, Occurrence what) {
      progressPs = Math.max(progressPs, lastPs);
      round.stuck.add(what.observed().orElseThrow());
      // It may be stuck from its start, and the round must not end in the midst of starting it.
      after(0, () -> {});
      release();
    }

    private PathStep stepUntil(long toPs, @Nullable Contention met) {
      Timing healthy = operation.healthy();
      return new PathStep(
          before,
          arrivals.get(arrivals.size() - 1).replica.gpu(),
          toPs,
          healthy.takenPs(parts(healthy, false)),
          healthy.shares(),
          scripts.activityOf(operation),
          delay,
          healthy,
          met);
    }

    private int[] partsOf(Arrival arrival) {
      return operation.partsOf(round.replicas[arrival.replica.index]);
    }

    private boolean hasTypicalReplica() {
      return playedBits >> (round.replicas.length - 1) == 1;
    }
  }
}
