package weft.server;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.analysis.run.ReferenceRuns;
import weft.experiment.run.PooledRuns;
import weft.input.BadInputException;
import weft.output.report.DraftFolder;
import weft.runtime.control.Member;
import weft.runtime.control.RunRequest;
import weft.runtime.control.TaskGroup;
import weft.runtime.membership.MemberInfo;
import weft.runtime.membership.RunPlacement;
import weft.runtime.membership.ShardPlacement;
import weft.runtime.shard.EngineException;
import weft.server.http.RefusedRequestException;
import weft.server.live.LiveRun;
import weft.server.live.RunStatus;
import weft.units.Time;

/**
 * Starts queued runs as cores and memory allow, oldest first, and stores what comes of them. A
 * paused run keeps its memory, and gives up its cores.
 */
final class Scheduler {
  private static final Duration TICK = Duration.ofMillis(50);
  private static final Duration RETRY = Duration.ofSeconds(1);

  /** Even on one core, one run must not keep out all others. */
  private static final int FEWEST_AT_ONCE = 2;

  /** With more, a run folder takes over a second to write. */
  private static final int MANY_DEVICES = 20_000;

  private final RunQueue queue;
  private final RunStore store;
  private final Member member;
  private final WorkerRegistry workers;
  private final Server.Limits limits;
  private final Consumer<String> log;
  private final Map<LiveRun, Started> started = new ConcurrentHashMap<>();

  /** What a run that has been started holds. */
  private static final class Started {
    final double heapBytes;
    volatile int threads = 1;
    volatile boolean finished;
    Duration ran = Duration.ZERO;

    Started(double heapBytes) {
      this.heapBytes = heapBytes;
    }
  }

  Scheduler(
      RunQueue queue,
      RunStore store,
      Member member,
      WorkerRegistry workers,
      Server.Limits limits,
      Consumer<String> log) {
    this.queue = queue;
    this.store = store;
    this.member = member;
    this.workers = workers;
    this.limits = limits;
    this.log = log;
  }

  /** Never returns. */
  void work() throws InterruptedException {
    for (long lastNanos = System.nanoTime(); ; ) {
      Thread.sleep(TICK.toMillis());
      Duration passed = Duration.ofNanos(System.nanoTime() - lastNanos);
      lastNanos += passed.toNanos();
      store.probe();
      queue.tidy();
      int position = 0;
      for (RunQueue.OpenRun each : queue.open()) {
        LiveRun run = each.run();
        Started own = started.get(run);
        if (own != null) {
          watch(run, own, passed);
        } else if (run.status().status().equals(RunStatus.QUEUED)) {
          Optional<String> obstacle = obstacleTo(each);
          if (obstacle.isPresent()) {
            run.showWait(++position, obstacle.get());
          } else {
            start(each);
          }
        }
      }
    }
  }

  private void watch(LiveRun run, Started own, Duration passed) {
    run.showWait(
        null,
        (own.finished
                ? store.problem().map(problem -> "room for its result: " + problem)
                : workers.silence())
            .orElse(null));
    own.ran = run.status().status().equals(RunStatus.RUNNING) ? own.ran.plus(passed) : own.ran;
    if (!own.finished
        && limits.longestWall().filter(longest -> own.ran.compareTo(longest) > 0).isPresent()) {
      own.ran = Duration.ZERO;
      var unused =
          CompletableFuture.runAsync(run::cancel)
              .thenRun(
                  () ->
                      run.telemetry()
                          .note(
                              Time.ofMicros(run.status().timeUs()).ps(),
                              "lost",
                              "It reached the server's limit of wall time"));
    }
  }

  private Optional<String> obstacleTo(RunQueue.OpenRun next) {
    List<MemberInfo> up = member.membersUp();
    if (store.problem().isPresent()) {
      return store.problem().map(problem -> "room on the disk: " + problem);
    }
    if (up.isEmpty() || workers.workers().size() < limits.fewestWorkers()) {
      return Optional.of(
          "workers: " + workers.workers().size() + " of " + limits.fewestWorkers() + " are up");
    }
    List<LiveRun> busy = busy();
    if (busy.size()
        >= limits.mostRuns().orElse(Math.max(FEWEST_AT_ONCE, WorkerRegistry.coresOf(up)))) {
      return Optional.of("a core, from " + namesOf(busy.stream()));
    }
    double heapBytes =
        next.forecast().heapBytes()
            + started.values().stream().mapToDouble(own -> own.heapBytes).sum();
    // A run that fits nowhere is started when it is alone, and fails with the reason.
    return started.isEmpty() || RunPlacement.fits(next.plan(), heapBytes, up)
        ? workers.silence()
        : Optional.of("memory, from " + namesOf(started.keySet().stream()));
  }

  private List<LiveRun> busy() {
    return started.entrySet().stream()
        .filter(each -> !each.getValue().finished)
        .map(Map.Entry::getKey)
        .filter(run -> !run.status().status().equals(RunStatus.PAUSED))
        .toList();
  }

  private static String namesOf(Stream<LiveRun> runs) {
    return runs.map(LiveRun::id)
        .sorted(Comparator.comparing(Long::valueOf))
        .collect(Collectors.joining(" or ", "run ", ""));
  }

  private void start(RunQueue.OpenRun next) {
    Started own = new Started(next.forecast().heapBytes());
    started.put(next.run(), own);
    new Thread(
            () -> {
              try {
                execute(next, own);
              } finally {
                started.remove(next.run());
                queue.retire(next.run());
              }
            },
            "weft-run-" + next.run().id())
        .start();
  }

  private void execute(RunQueue.OpenRun next, Started own) {
    LiveRun run = next.run();
    ShardPlacement.Chooser chooser =
        up -> {
          int taken =
              busy().stream()
                  .filter(other -> !other.equals(run))
                  .map(started::get)
                  .filter(Objects::nonNull)
                  .mapToInt(other -> other.threads)
                  .sum();
          ShardPlacement placement =
              RunPlacement.of(next.plan(), next.forecast(), up).leaving(taken);
          own.threads = placement.mostThreads();
          return Optional.of(placement);
        };
    RunRequest.Listener logging =
        new RunRequest.Listener() {
          @Override
          public void onSave(Optional<String> failure) {
            failure.ifPresent(
                cause -> log.accept("run " + run.id() + " could not be saved: " + cause));
          }
        };
    try (PooledRuns further = new PooledRuns(member, TaskGroup.Limits.NONE, outcome -> {})) {
      run.execute(
              member,
              further.beside(next.plan(), chooser),
              next.forecast(),
              logging,
              Optional.of(store.keeper(run.id())))
          .ifPresent(finished -> finish(run, own, finished, further));
    } catch (RuntimeException | OutOfMemoryError e) {
      Throwable cause = Throwables.getRootCause(e);
      log.accept(
          "run "
              + run.id()
              + ": "
              + (cause instanceof BadInputException || cause instanceof EngineException
                  ? cause.getMessage()
                  : Throwables.getStackTraceAsString(e)));
      untilStored(
          own,
          () ->
              run.abort(
                  "Weft could not finish the run: "
                      + String.valueOf(cause.getMessage()).lines().findFirst().orElse("")));
    }
  }

  /**
   * Each step is stored before the next begins, so a step that fails or is killed loses only what
   * it would have added.
   */
  private void finish(LiveRun run, Started own, FinishedRun finished, PooledRuns further) {
    run.cancelsFrom(further::close);
    Result plain = finished.withoutDiagnosis();
    if (plain.status().equals(Result.CANCELLED)) {
      untilStored(own, () -> store.keepResult(run, plain));
      own.finished = false;
    }
    Result result;
    try {
      result = new ReferenceRuns(finished, further).complete().onJvms(further.jvms());
    } catch (RuntimeException | OutOfMemoryError e) {
      log.accept("run " + run.id() + " has no diagnosis: " + Throwables.getStackTraceAsString(e));
      result =
          plain.withWarnings(
              Lists.asList(
                  "Weft failed to make the diagnosis: "
                      + String.valueOf(e).lines().findFirst().orElse(""),
                  finished.plan().scenario().warnings().toArray(String[]::new)));
    }
    Result last = result;
    untilStored(own, () -> store.keepResult(run, last));
    DraftFolder.uninterrupted(
        () -> {
          // Nobody has to wait for the tables of a large cluster.
          if (finished.plan().topology().devices() > MANY_DEVICES) {
            untilStored(own, () -> run.conclude(last));
          }
          untilStored(
              own,
              () -> {
                store.save(run, finished, last, log);
                run.conclude(last);
              });
        });
  }

  /** On a full disk the end of a run is held until there is room. */
  private static void untilStored(Started own, Runnable storing) {
    own.finished = true;
    while (true) {
      try {
        storing.run();
        return;
      } catch (RefusedRequestException e) {
        Uninterruptibles.sleepUninterruptibly(RETRY);
      }
    }
  }
}
