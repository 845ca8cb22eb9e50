package weft.server;

import com.google.common.base.Throwables;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import weft.analysis.result.Result;
import weft.experiment.run.MemberPool;
import weft.experiment.run.ScenarioPool;
import weft.experiment.run.WatchedPool;
import weft.input.BadInputException;
import weft.output.text.Json;
import weft.runtime.control.Member;
import weft.runtime.control.TaskGroup;
import weft.scenario.spec.Submission;
import weft.server.http.RefusedRequestException;
import weft.server.http.Reply;
import weft.server.http.Route;
import weft.server.http.RouteCall;
import weft.server.live.RunStatus;
import weft.settings.Values;

/**
 * The sweeps, plans and campaigns that the page starts. Each has a file, and one that the server's
 * end cuts off is not taken up again.
 */
final class StudyRoutes {
  private static final String STUDIES = "/api/studies";
  private static final String STUDY = STUDIES + "/(\\d{1,9})";
  private static final int MOST_AT_ONCE = 4;

  private final Member member;
  private final Server.Limits limits;
  private final Path folder;
  private final Consumer<String> log;
  private final NavigableMap<Integer, StudyView> studies = new ConcurrentSkipListMap<>();
  private final Map<Integer, ScenarioPool> running = new ConcurrentHashMap<>();

  StudyRoutes(Member member, Server.Limits limits, Path folder, Consumer<String> log) {
    this.member = member;
    this.limits = limits;
    this.folder = folder;
    this.log = log;
    for (File file :
        Objects.requireNonNullElse(
            folder.toFile().listFiles((parent, name) -> name.endsWith(".json")), new File[0])) {
      try {
        StudyView stored = Json.readWhole(Files.readString(file.toPath()), StudyView.class);
        studies.put(
            stored.id(),
            stored.status().equals(RunStatus.RUNNING)
                ? stored.ended(Result.CANCELLED, "The server stopped before it was done.", null)
                : stored);
      } catch (IOException e) {
        log.accept(file + " is damaged, and its study is left out");
      }
    }
  }

  List<Route> routes() {
    return List.of(
        Route.post(STUDIES, this::start),
        Route.get(
            STUDIES,
            call ->
                Reply.json(
                    studies.values().stream()
                        .map(each -> each.ended(each.status(), each.reason(), null))
                        .toList())),
        Route.get(STUDY, call -> Reply.json(find(call))),
        Route.delete(STUDY, this::cancelOrDelete));
  }

  private Reply start(RouteCall call) {
    synchronized (Submissions.LOCK) {
      if (running.size() >= MOST_AT_ONCE) {
        throw new RefusedRequestException(
            RefusedRequestException.Reason.TOO_MANY,
            MOST_AT_ONCE
                + " studies are under way, which is the limit; wait for one, or cancel it");
      }
      Submission sent = Submissions.in(call);
      StudyView study =
          new StudyView(
              studies.isEmpty() ? 1 : studies.lastKey() + 1,
              call.query("kind", Values.choice(StudyView.Kind.class), ""),
              sent.name(),
              Instant.now().toString(),
              RunStatus.RUNNING,
              0,
              0,
              null,
              null);
      Function<ScenarioPool, StudyView.Found> work =
          new StudyWork(sent, limits)
              .prepare(
                  study.kind(),
                  call.query(
                      "vary", text -> text.lines().filter(line -> !line.isBlank()).toList(), ""),
                  folder.resolve(Integer.toString(study.id())));
      keep(study);
      ScenarioPool pool =
          new WatchedPool(
              new MemberPool(
                  member.tasks(
                      new TaskGroup.Limits(
                          Integer.MAX_VALUE, Integer.MAX_VALUE, limits.longestWall()))),
              output -> {
                studies.computeIfPresent(study.id(), (id, now) -> now.counting(0, 1));
                var unused =
                    output.thenRun(
                        () ->
                            studies.computeIfPresent(study.id(), (id, now) -> now.counting(1, 0)));
              },
              () -> {});
      running.put(study.id(), pool);
      new Thread(() -> finish(study.id(), work, pool), "weft-study-" + study.id()).start();
      return Reply.json(201, study);
    }
  }

  private void finish(int id, Function<ScenarioPool, StudyView.Found> work, ScenarioPool pool) {
    UnaryOperator<StudyView> ending;
    try (pool) {
      StudyView.Found found = work.apply(pool);
      ending = study -> study.ended(Result.COMPLETED, null, found);
    } catch (CancellationException e) {
      ending = study -> study.ended(Result.CANCELLED, null, null);
    } catch (RuntimeException | OutOfMemoryError e) {
      log.accept(
          "study "
              + id
              + ": "
              + (e instanceof BadInputException
                  ? e.getMessage()
                  : Throwables.getStackTraceAsString(e)));
      ending =
          study ->
              study.ended(
                  Result.FAILED,
                  String.valueOf(e.getMessage()).lines().findFirst().orElse(""),
                  null);
    }
    try {
      keep(ending.apply(Objects.requireNonNull(studies.get(id))));
    } finally {
      running.remove(id);
    }
  }

  private Reply cancelOrDelete(RouteCall call) {
    StudyView study = find(call);
    Optional.ofNullable(running.get(study.id()))
        .ifPresentOrElse(
            ScenarioPool::close,
            () -> {
              studies.remove(study.id());
              Stream.of(".json", "")
                  .forEach(
                      ending ->
                          FileUtils.deleteQuietly(folder.resolve(study.id() + ending).toFile()));
            });
    return Reply.json(study);
  }

  private StudyView find(RouteCall call) {
    return Optional.ofNullable(studies.get(Integer.valueOf(call.part(1))))
        .orElseThrow(
            () ->
                new RefusedRequestException(
                    RefusedRequestException.Reason.UNKNOWN, "there is no study " + call.part(1)));
  }

  /** It is shown even if the disk has no room for it. */
  private void keep(StudyView study) {
    studies.put(study.id(), study);
    try {
      Files.move(
          Files.writeString(
              Files.createDirectories(folder).resolve(study.id() + ".draft"), Json.of(study)),
          folder.resolve(study.id() + ".json"),
          StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      log.accept("study " + study.id() + " could not be saved: " + e.getMessage());
    }
  }
}
