package weft.server;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.base.Suppliers;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import weft.experiment.run.ScenarioPool;
import weft.experiment.run.ScenarioTask;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.input.Words;
import weft.output.text.Json;
import weft.runtime.control.Member;
import weft.runtime.control.TaskGroup;
import weft.runtime.membership.Build;
import weft.runtime.shard.EngineException;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.server.http.RefusedRequestException;
import weft.server.http.Reply;
import weft.server.http.Route;
import weft.server.http.RouteCall;

/**
 * The routes by which a {@link ServerPool} has runs made. Nothing of them is stored: the client
 * keeps what is done, and asks again for the rest.
 */
final class TaskRoutes {
  static final String TASKS = "/api/tasks";
  static final int UNDER_WAY = 202;
  private static final Duration LONGEST_POLL = Duration.ofSeconds(10);
  private static final Duration ABANDONED_AFTER = Duration.ofSeconds(30);
  private static final int MOST_OPEN = 1024;
  private static final long MOST_CHARACTERS = 512 << 20;

  private final WorkerRegistry workers;
  private final Server.Limits limits;
  private final Supplier<TaskGroup> group;
  private final Cache<String, OpenTask> open =
      CacheBuilder.newBuilder()
          .expireAfterAccess(ABANDONED_AFTER)
          .<String, OpenTask>removalListener(
              removal -> Objects.requireNonNull(removal.getValue()).output.cancel(false))
          .build();

  /** The answer to a submission, and to a poll that has found no output yet. */
  record TaskId(String id) {}

  private record OpenTask(CompletableFuture<ScenarioTask.Output> output, long characters) {}

  TaskRoutes(Member member, WorkerRegistry workers, Server.Limits limits) {
    this.workers = workers;
    this.limits = limits;
    group =
        Suppliers.memoize(
            () ->
                member.tasks(
                    new TaskGroup.Limits(
                        Integer.MAX_VALUE, Integer.MAX_VALUE, limits.longestWall())));
  }

  List<Route> routes() {
    return List.of(
        Route.post(TASKS, this::submit),
        Route.get(TASKS + "/([^/]+)", this::poll),
        Route.delete(
            TASKS + "/([^/]+)",
            call -> {
              open.invalidate(call.part(1));
              return Reply.json(new TaskId(call.part(1)));
            }));
  }

  int open() {
    return (int) open.size();
  }

  /** Cancels the tasks whose client no longer asks for them. */
  void cancelAbandoned() {
    open.cleanUp();
  }

  /** Bodies are large, so they are read one at a time. */
  private synchronized Reply submit(RouteCall call) {
    TextFile body = call.body("task", Submissions.MEBIBYTES);
    if (!call.query("build", Function.identity(), "").equals(Build.id())) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.WRONG_STATE,
          "the server is now another build of Weft; give the command again");
    }
    // Workers that have come and gone count, or the loss of one would hold a sweep up for good.
    if (workers.workers().size() + workers.lost() < limits.fewestWorkers()
        || open.size() >= MOST_OPEN
        || open.asMap().values().stream().mapToLong(OpenTask::characters).sum()
                + body.text().length()
            > MOST_CHARACTERS) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.NOT_NOW,
          "the server waits for its workers, or has too many tasks; try again");
    }
    ScenarioTask task = taskOf(body);
    String id = UUID.randomUUID().toString();
    open.put(id, new OpenTask(group.get().submit(List.of(task)).get(0), body.text().length()));
    return Reply.json(201, new TaskId(id));
  }

  private ScenarioTask taskOf(TextFile body) {
    ScenarioTask task;
    try {
      task = Json.readWhole(body.text(), ScenarioTask.class);
    } catch (JsonProcessingException e) {
      task = null;
    }
    if (task == null) {
      throw new BadInputException(body.name(), "a task is JSON with a kind and a source");
    }
    Scenario scenario = ScenarioReader.read(task.source(), List.of());
    limits.requireAllows(scenario);
    if (!scenario.workload().ends() && scenario.engine().stopAt().isEmpty()) {
      throw new BadInputException(
          task.source().name(), "a task must end; set workload.repeat or engine.stop-at");
    }
    return task;
  }

  private Reply poll(RouteCall call) {
    String id = call.part(1);
    OpenTask task = open.getIfPresent(id);
    if (task == null) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.UNKNOWN, "there is no task " + Words.quote(id));
    }
    task.output
        .handle((output, failure) -> true)
        .completeOnTimeout(false, LONGEST_POLL.toMillis(), TimeUnit.MILLISECONDS)
        .join();
    if (!task.output.isDone() || task.output.isCancelled()) {
      return Reply.json(UNDER_WAY, new TaskId(id));
    }
    open.invalidate(id);
    try {
      return Reply.json(ScenarioPool.await(task.output));
    } catch (EngineException e) {
      throw new RefusedRequestException(
          RefusedRequestException.Reason.DAMAGED,
          "the server could not finish a run: "
              + String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
    }
  }
}
