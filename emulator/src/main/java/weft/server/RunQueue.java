package weft.server;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.input.BadInputException;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.scenario.spec.Submission;
import weft.server.http.RefusedRequestException;
import weft.server.live.Journal;
import weft.server.live.LiveRun;
import weft.server.live.Receipt;
import weft.server.live.Recording;
import weft.server.live.RunStatus;

/** A server's runs, open and past. */
final class RunQueue implements RunRegistry {
  private static final int MOST_WAITING = 100;
  private static final long MOST_WAITING_CHARACTERS = 512 << 20;
  private static final int EXPORTED = 5;
  private static final Duration POLL = Duration.ofMillis(50);
  private static final int MOST_POLLS = 1200;

  private final RunStore store;
  private final WorkerRegistry workers;
  private final Server.Limits limits;
  private final Consumer<String> log;
  private final Map<String, RunStatus> past = new ConcurrentHashMap<>();

  /** Those that have not ended, oldest first. */
  private final List<OpenRun> open = new CopyOnWriteArrayList<>();

  /** The last few that have ended, for the metrics. */
  private final List<LiveRun> recent = new CopyOnWriteArrayList<>();

  /** The id of the run that each submission's key has made, with its receipt. */
  private final Map<String, Map.Entry<String, Receipt>> submitted = new ConcurrentHashMap<>();

  /** The page compares a few past runs, and asks for each of them again and again. */
  private final Cache<String, LiveRun> reopened =
      CacheBuilder.newBuilder()
          .maximumSize(EXPORTED)
          .expireAfterAccess(Duration.ofMinutes(1))
          .softValues()
          .build();

  private long lastId;

  /** A run that has not ended, with what it is expected to take. */
  record OpenRun(LiveRun run, RunPlan plan, Forecast forecast) {}

  RunQueue(RunStore store, WorkerRegistry workers, Server.Limits limits, Consumer<String> log) {
    this.store = store;
    this.workers = workers;
    this.limits = limits;
    this.log = log;
    for (long id : store.ids()) {
      lastId = id;
      try {
        store.status(Long.toString(id)).ifPresent(this::recover);
      } catch (BadInputException | RefusedRequestException e) {
        log.accept("run " + id + " is left out: " + e.getMessage());
      }
    }
  }

  @Override
  public List<RunStatus> list() {
    Map<Long, RunStatus> byId = new TreeMap<>();
    Stream.concat(
            open.stream().map(each -> each.run.status()).toList().stream(), past.values().stream())
        .forEach(status -> byId.put(Long.valueOf(status.id()), status));
    return List.copyOf(byId.values());
  }

  @Override
  public Optional<RunStatus> status(String id) {
    return findOpen(id).map(LiveRun::status).or(() -> Optional.ofNullable(past.get(id)));
  }

  @Override
  public Optional<LiveRun> find(String id) {
    return findOpen(id)
        .or(
            () ->
                recent.stream()
                    .filter(run -> run.id().equals(id) && !store.hasFolder(id))
                    .findFirst())
        .or(
            () ->
                Optional.ofNullable(past.get(id))
                    .map(
                        status -> reopened.asMap().computeIfAbsent(id, key -> store.open(status))));
  }

  @Override
  public Optional<Path> folderOf(String id) {
    awaitFolder(id);
    return Optional.of(id).filter(past::containsKey).filter(store::hasFolder).map(store::folderOf);
  }

  @Override
  public List<LiveRun> latest() {
    return Stream.concat(
            recent.stream(), open.stream().map(OpenRun::run).filter(LiveRun::isStarted))
        .distinct()
        .toList();
  }

  @Override
  public synchronized LiveRun submit(Submission sent, Optional<Receipt> receipt, boolean paused) {
    Optional<Map.Entry<String, Receipt>> earlier = receipt.map(own -> submitted.get(own.key()));
    earlier.ifPresent(first -> first.getValue().requireSame(receipt.get()));
    Optional<LiveRun> known = earlier.flatMap(first -> find(first.getKey()));
    if (known.isPresent()) {
      return known.get();
    }
    Scenario scenario = ScenarioReader.read(sent, List.of());
    requireRoomInQueue(scenario.source());
    limits.requireAllows(scenario);
    RunPlan plan = RunPlan.of(scenario);
    Forecast forecast = Forecast.of(plan);
    if (workers.workers().size() >= limits.fewestWorkers()) {
      workers.requireFit(plan, forecast);
    }
    String id = Long.toString(lastId + 1);
    Journal journal = store.journalOf(id);
    LiveRun run =
        new LiveRun(
            RunStatus.queued(id, Instant.now(), scenario)
                .as(paused ? RunStatus.PAUSED : RunStatus.QUEUED, null),
            scenario,
            () -> Recording.EMPTY,
            receipt.stream().toList(),
            journal);
    try {
      journal.keep(scenario.source(), run.injections().receipts());
      store.keepSubmission(id, sent);
      journal.keep(run.status());
    } catch (RefusedRequestException e) {
      store.removeFilesOf(id);
      throw e;
    }
    lastId++;
    receipt.ifPresent(own -> submitted.put(own.key(), Map.entry(id, own)));
    open.add(new OpenRun(run, plan, forecast));
    return run;
  }

  @Override
  public Optional<Submission> submissionOf(String id) {
    return store.submission(id);
  }

  @Override
  public void cancel(LiveRun run) {
    run.cancel();
    if (!run.isStarted()) {
      retire(run);
    }
  }

  @Override
  public void rename(LiveRun run, String name) {
    run.rename(name);
    past.computeIfPresent(run.id(), (id, status) -> status.named(name));
  }

  @Override
  public void delete(RunStatus status) {
    String id = status.id();
    if (!status.over()) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.WRONG_STATE,
          "run " + id + " is " + status.status() + "; cancel it first");
    }
    awaitFolder(id);
    synchronized (past) {
      if (past.containsKey(id)) {
        store.delete(id);
      }
      past.remove(id);
      recent.removeIf(run -> run.id().equals(id));
      reopened.invalidate(id);
    }
  }

  List<OpenRun> open() {
    return open;
  }

  /** Frees the past runs that nobody has looked at lately. */
  void tidy() {
    reopened.cleanUp();
  }

  /** Moves a run that is over among the past ones. */
  void retire(LiveRun run) {
    synchronized (past) {
      if (findOpen(run.id()).isPresent()) {
        RunStatus status = run.status();
        past.put(run.id(), status);
        if (run.isStarted()) {
          recent.add(run);
        }
        if (recent.size() > EXPORTED) {
          recent.remove(0);
        }
        open.removeIf(each -> each.run.equals(run));
        if (store.hasFolder(run.id())) {
          run.telemetry().dropMaps();
        }
        store.tidy(run.id());
        log.accept("run " + run.id() + " (" + status.name() + "): " + status.status());
      }
    }
  }

  /** A large run has its result some seconds before its folder. */
  private void awaitFolder(String id) {
    for (int polls = 0; findOpen(id).filter(run -> run.status().over()).isPresent(); polls++) {
      if (polls == MOST_POLLS) {
        throw new RefusedRequestException(
            RefusedRequestException.Reason.NOT_NOW,
            "the folder of run " + id + " is still being written; try again");
      }
      Uninterruptibles.sleepUninterruptibly(POLL);
    }
  }

  private Optional<LiveRun> findOpen(String id) {
    return open.stream().map(OpenRun::run).filter(run -> run.id().equals(id)).findFirst();
  }

  private void requireRoomInQueue(ScenarioSource source) {
    List<ScenarioSource> waiting =
        open.stream()
            .map(OpenRun::run)
            .filter(run -> !run.isStarted())
            .map(run -> run.scenario().source())
            .toList();
    long characters =
        Stream.concat(waiting.stream(), Stream.of(source))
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
  }

  private void recover(RunStatus stored) {
    String id = stored.id();
    RunStatus status = store.withRescuedResult(stored, log);
    store.receipts(id).stream()
        .filter(receipt -> receipt.fault() == null)
        .forEach(receipt -> submitted.put(receipt.key(), Map.entry(id, receipt)));
    if (store.hasFolder(id) || (status.over() && status.digest() == null && store.hasSource(id))) {
      past.put(id, status);
      store.tidy(id);
    } else if (store.hasSource(id)) {
      boolean paused = status.status().equals(RunStatus.PAUSED);
      log.accept("run " + id + (paused ? " stays paused" : " had not ended, and is queued again"));
      // No injection may come before the save that it goes on from.
      double savedUs = store.keeper(id).kept().map(saved -> saved.nowPs() / 1e6).orElse(0.0);
      LiveRun run =
          store.open(
              status.unfinishedAt(
                  paused ? RunStatus.PAUSED : RunStatus.QUEUED,
                  Math.max(savedUs, status.over() ? 0 : status.timeUs())));
      RunPlan plan = RunPlan.of(run.scenario());
      open.add(new OpenRun(run, plan, Forecast.of(plan)));
    }
  }
}
