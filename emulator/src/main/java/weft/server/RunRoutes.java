package weft.server;

import java.util.List;
import java.util.function.BiConsumer;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.Words;
import weft.output.text.Json;
import weft.output.text.Summary;
import weft.scenario.spec.Submission;
import weft.server.http.RefusedRequestException;
import weft.server.http.Reply;
import weft.server.http.Route;
import weft.server.http.RouteCall;
import weft.server.live.LiveRun;
import weft.server.live.Receipt;
import weft.server.live.RunStatus;
import weft.settings.Hocon;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;
import weft.units.Time;

/** The routes under {@code /api/runs}. docs/how-to/server.md explains them. */
final class RunRoutes {
  private static final int MOST_PORTS = 100_000;
  private static final String USUAL_PORTS = "10000";
  private static final Key<Time> BY = new Key<>("by", Values.time("1ns", "30d"));
  static final String RUN = "/api/runs/([^/]+)";

  private final RunRegistry runs;

  /** The answer to a submission. */
  record Accepted(String id, String status, List<String> warnings) {}

  RunRoutes(RunRegistry runs) {
    this.runs = runs;
  }

  List<Route> routes() {
    return List.of(
        Route.post("/api/runs", this::submit),
        Route.get("/api/runs", call -> Reply.json(runs.list())),
        Route.get(RUN, call -> Reply.json(status(call))),
        Route.delete(
            RUN,
            call -> {
              RunStatus status = status(call);
              runs.delete(status);
              return Reply.json(status);
            }),
        Route.get(RUN + "/source", call -> Reply.json(run(call).scenario().source())),
        steer(
            "rename",
            (run, call) ->
                runs.rename(run, Submissions.plain(call.query("name", RunRoutes::nonBlank, "")))),
        steer("skip", (run, call) -> run.skipWait()),
        Route.get(
            RUN + "/result", call -> Reply.text("application/json", Json.of(run(call).result()))),
        Route.get(
            RUN + "/summary",
            call -> Reply.text("text/plain", Summary.of(run(call).scenario(), run(call).result()))),
        Route.get(
            RUN + "/scenario",
            call -> Reply.text("text/plain", run(call).scenario().source().text())),
        Route.get(RUN + "/faults", call -> Reply.json(run(call).view().faults())),
        Route.post(RUN + "/faults", this::inject),
        Route.post(
            RUN + "/faults/(\\d{1,9})/repair",
            call -> Reply.json(run(call).injections().repair(Integer.parseInt(call.part(2))))),
        steer("pause", (run, call) -> run.pause()),
        steer("resume", (run, call) -> run.resume()),
        steer("advance", (run, call) -> run.stepping().advance(spanOf(call).ps())),
        Route.get(RUN + "/ports", this::ports),
        steer("cancel", (run, call) -> runs.cancel(run)),
        steer("pace", (run, call) -> run.setPace(call.query("to", Values.number(0, 1e9), ""))));
  }

  private Route steer(String verb, BiConsumer<LiveRun, RouteCall> action) {
    return Route.post(
        RUN + "/" + verb,
        call -> {
          LiveRun run = run(call);
          action.accept(run, call);
          return Reply.json(run.status());
        });
  }

  private Reply submit(RouteCall call) {
    synchronized (Submissions.LOCK) {
      Submission source = Submissions.in(call);
      LiveRun run =
          runs.submit(
              source,
              call.key().map(key -> Receipt.of(key, call.target(), source.toString())),
              call.query("paused", Values.onOrOff(), "off"));
      return Reply.json(
          201, new Accepted(run.id(), run.status().status(), run.scenario().warnings()));
    }
  }

  private Reply inject(RouteCall call) {
    LiveRun run = run(call);
    String fault = call.body("fault", 1).text();
    return Reply.json(
        201,
        run.injections()
            .inject(fault, call.key().map(key -> Receipt.of(key, call.target(), fault))));
  }

  private Reply ports(RouteCall call) {
    return Reply.json(
        run(call)
            .stepping()
            .ports()
            .page(
                call.query("device", String::strip, ""),
                call.query("tier", String::strip, ""),
                call.query("offset", Values.integer(0, Integer.MAX_VALUE), "0"),
                call.query("limit", Values.integer(1, MOST_PORTS), USUAL_PORTS)));
  }

  private static Time spanOf(RouteCall call) {
    return new Settings(Schema.of(BY), "advance", List.of(Hocon.parse(call.body("advance", 1))))
        .given(BY)
        .orElseThrow(
            () -> new BadInputException("advance", "send a body such as {\"by\": \"10ms\"}"));
  }

  private static String nonBlank(String name) {
    if (name.isBlank()) {
      throw new BadValueException("it is missing; add ?name=NAME");
    }
    return name;
  }

  private LiveRun run(RouteCall call) {
    return find(runs, call);
  }

  static LiveRun find(RunRegistry runs, RouteCall call) {
    return runs.find(call.part(1)).orElseThrow(() -> unknown(call));
  }

  private RunStatus status(RouteCall call) {
    return runs.status(call.part(1)).orElseThrow(() -> unknown(call));
  }

  static RefusedRequestException unknown(RouteCall call) {
    return new RefusedRequestException(
        RefusedRequestException.Reason.UNKNOWN, "there is no run " + Words.quote(call.part(1)));
  }
}
