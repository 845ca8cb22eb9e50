package weft.server;

import com.google.common.base.Throwables;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.experiment.run.ScenarioRunner;
import weft.input.BadInputException;
import weft.input.RefusedRequestException;
import weft.input.Words;
import weft.runtime.control.Member;
import weft.runtime.control.RunRequest;
import weft.runtime.membership.ShardPlacement;
import weft.runtime.shard.EngineException;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.server.live.LiveRun;
import weft.server.live.RunStatus;

/** A server's runs. They are run one at a time, in the order in which they came. */
final class RunQueue implements RunRegistry {
  private static final int MOST_WAITING = 100;
  private static final long MOST_WAITING_CHARACTERS = 512 << 20;
  private static final int EXPORTED = 5;
  private static final long POLL_MILLIS = 200;

  private final RunStore store;
  private final Member member;
  private final WorkerRegistry workerRegistry;
  private final Server.Limits limits;
  private final Consumer<String> log;
  private final Map<String, RunStatus> past = new ConcurrentHashMap<>();

  /** Queued and running, oldest first. */
  private final List<LiveRun> open = new CopyOnWriteArrayList<>();

  /** The last few that were started. */
  private final List<LiveRun> latest = new CopyOnWriteArrayList<>();

  private final BlockingQueue<LiveRun> waiting = new LinkedBlockingQueue<>();
  private volatile @Nullable LiveRun lastOpened;
  private long lastId;

  RunQueue(
      RunStore store,
      Member member,
      WorkerRegistry workerRegistry,
      Server.Limits limits,
      Consumer<String> log) {
    this.store = store;
    this.member = member;
    this.workerRegistry = workerRegistry;
    this.limits = limits;
    this.log = log;
    for (long id : store.ids()) {
      lastId = id;
      try {
        store.status(Long.toString(id)).ifPresent(this::recover);
      } catch (BadInputException e) {
        log.accept("run " + id + " is left out: " + e.getMessage());
      }
    }
  }

  @Override
  public List<RunStatus> list() {
    Map<Long, RunStatus> byId = new TreeMap<>();
    Stream.concat(open.stream().map(LiveRun::status).toList().stream(), past.values().stream())
        .forEach(status -> byId.put(Long.valueOf(status.id()), status));
    return List.copyOf(byId.values());
  }

  @Override
  public Optional<LiveRun> find(String id) {
    return Stream.of(open, latest)
        .flatMap(List::stream)
        .filter(run -> run.id().equals(id))
        .findFirst()
        .or(() -> Optional.ofNullable(lastOpened).filter(run -> run.id().equals(id)))
        .or(() -> Optional.ofNullable(past.get(id)).map(this::reopen));
  }

  @Override
  public List<LiveRun> latest() {
    return List.copyOf(latest);
  }

  @Override
  public synchronized LiveRun submit(ScenarioSource source) {
    long characters =
        Stream.concat(waiting.stream().map(run -> run.scenario().source()), Stream.of(source))
            .mapToLong(
                each ->
                    each.text().length()
                        + each.files().stream().mapToLong(file -> file.text().length()).sum())
            .sum();
    if (waiting.size() >= MOST_WAITING || characters > MOST_WAITING_CHARACTERS) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.TOO_MANY,
          "the queue is at its limit of "
              + MOST_WAITING
              + " runs or 512 MiB; try again later, or cancel a run");
    }
    Scenario scenario = ScenarioReader.read(source, List.of());
    if (scenario.cluster().topology().gpus() > limits.mostGpus()) {
      throw new BadInputException(
          source.name(),
          "this server takes runs of at most "
              + Words.count(limits.mostGpus())
              + " GPUs (--max-gpus)");
    }
    RunPlan plan = RunPlan.of(scenario);
    if (workerRegistry.workers().size() >= limits.fewestWorkers()) {
      workerRegistry.requireFit(plan, Forecast.of(plan));
    }
    String id = Long.toString(++lastId);
    store.save(id, scenario.source());
    return enqueue(id, Instant.now(), scenario);
  }

  @Override
  public void cancel(LiveRun run) {
    run.cancel();
    if (waiting.remove(run)) {
      retire(run);
    }
  }

  /** Runs the queued runs, and never returns. */
  void work() throws InterruptedException {
    while (true) {
      if (workerRegistry.workers().size() < limits.fewestWorkers()) {
        Thread.sleep(POLL_MILLIS);
      } else {
        Optional.ofNullable(waiting.poll(POLL_MILLIS, TimeUnit.MILLISECONDS))
            .ifPresent(this::execute);
      }
    }
  }

  private void recover(RunStatus status) {
    String id = status.id();
    boolean abandoned = status.over() && status.digest() == null;
    if (store.hasFolder(id) || (abandoned && store.hasSource(id))) {
      past.put(id, status);
    } else if (store.hasSource(id)) {
      log.accept("run " + id + " had not ended, and is queued again");
      enqueue(id, Instant.parse(status.submitted()), store.scenario(id));
    }
  }

  private LiveRun enqueue(String id, Instant submitted, Scenario scenario) {
    LiveRun run = LiveRun.queued(id, submitted, scenario, source -> store.save(id, source));
    store.save(run.status());
    open.add(run);
    waiting.add(run);
    return run;
  }

  private void execute(LiveRun run) {
    latest.add(run);
    if (latest.size() > EXPORTED) {
      latest.remove(0);
    }
    SaveKeeper keeper = store.keeper(run.id());
    try {
      RunPlan plan = RunPlan.of(run.scenario());
      Forecast forecast = Forecast.of(plan);
      ShardPlacement.Chooser chooser =
          up -> Optional.of(WorkerRegistry.placement(plan, forecast, up));
      run.execute(member, chooser, forecast, new RunRequest.Listener() {}, Optional.of(keeper))
          .ifPresent(
              finished -> {
                Result result = finished.result();
                if (!result.status().equals(Result.CANCELLED)) {
                  result =
                      result.withReferenceRuns(
                          run.scenario(),
                          other ->
                              new ScenarioRunner(member).run(RunPlan.of(other), chooser).result());
                }
                store.save(run, finished, result);
                run.conclude(result);
              });
    } catch (RuntimeException | OutOfMemoryError e) {
      Throwable cause = Throwables.getRootCause(e);
      log.accept(
          "run "
              + run.id()
              + ": "
              + (cause instanceof BadInputException || cause instanceof EngineException
                  ? cause.getMessage()
                  : Throwables.getStackTraceAsString(e)));
      run.abort(
          Result.FAILED,
          "Weft could not finish the run: "
              + String.valueOf(cause.getMessage()).lines().findFirst().orElse(""));
    }
    retire(run);
    keeper.discard();
  }

  private void retire(LiveRun run) {
    RunStatus status = run.status();
    past.put(run.id(), status);
    open.remove(run);
    log.accept("run " + run.id() + " (" + status.name() + "): " + status.status());
    try {
      store.save(status);
    } catch (UncheckedIOException e) {
      log.accept("the status of run " + run.id() + " could not be stored: " + e.getMessage());
    }
  }

  private LiveRun reopen(RunStatus status) {
    LiveRun run = store.open(status);
    lastOpened = run;
    return run;
  }
}
