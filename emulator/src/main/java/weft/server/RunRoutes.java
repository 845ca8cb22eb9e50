package weft.server;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.base.Ascii;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import weft.engine.core.PortFigure;
import weft.input.BadInputException;
import weft.input.RefusedRequestException;
import weft.input.TextFile;
import weft.input.Words;
import weft.output.text.Json;
import weft.output.text.Summary;
import weft.scenario.spec.ScenarioSource;
import weft.server.http.Reply;
import weft.server.http.Route;
import weft.server.http.RouteCall;
import weft.server.live.LiveRun;
import weft.settings.Values;

/** The routes under {@code /api/runs}. docs/how-to/server.md explains them. */
final class RunRoutes {
  /** A {@link ScenarioSource} as JSON: a scenario together with its files. */
  static final String SUBMISSION_TYPE = "application/vnd.weft.submission+json";

  static final int SUBMISSION_MEBIBYTES = 160;
  private static final int SCENARIO_MEBIBYTES = 4;
  private static final int LONGEST_NAME = 120;
  private static final String RUN = "/api/runs/([^/]+)";
  private static final String DEVICE = "/map/([a-z]+/\\d{1,9})";

  private final RunRegistry runs;

  /** Bodies are large, so they are read one at a time. */
  private final Object submissionLock = new Object();

  /** The answer to a submission. */
  record Accepted(String id, String status, List<String> warnings) {}

  RunRoutes(RunRegistry runs) {
    this.runs = runs;
  }

  List<Route> routes() {
    return List.of(
        Route.post("/api/runs", this::submit),
        Route.get("/api/runs", call -> Reply.json(runs.list())),
        Route.get(RUN, call -> Reply.json(run(call).status())),
        Route.get(
            RUN + "/result", call -> Reply.text("application/json", Json.of(run(call).result()))),
        Route.get(
            RUN + "/summary",
            call -> Reply.text("text/plain", Summary.of(run(call).scenario(), run(call).result()))),
        Route.get(
            RUN + "/scenario",
            call -> Reply.text("text/plain", run(call).scenario().source().text())),
        Route.get(RUN + "/faults", call -> Reply.json(run(call).faults())),
        Route.post(
            RUN + "/faults",
            call -> Reply.json(201, run(call).inject(call.body("fault", 1).text()))),
        Route.post(
            RUN + "/faults/(\\d{1,9})/repair",
            call -> Reply.json(run(call).repair(Integer.parseInt(call.part(2))))),
        steer("pause", (run, call) -> run.pause()),
        steer("resume", (run, call) -> run.resume()),
        steer("cancel", (run, call) -> runs.cancel(run)),
        steer("pace", (run, call) -> run.setPace(call.query("to", Values.number(0, 1e9), ""))),
        Route.get(
            RUN + "/live",
            call ->
                Reply.json(
                    run(call).update(call.query("after", Values.whole(0, Long.MAX_VALUE), "0")))),
        Route.get(RUN + "/map", call -> Reply.json(run(call).map().overview(figure(call)))),
        Route.get(
            RUN + DEVICE, call -> Reply.json(run(call).map().detail(call.part(2), figure(call)))),
        Route.get(
            RUN + DEVICE + "/(\\d{1,9})",
            call ->
                Reply.json(run(call).map().link(call.part(2), Integer.parseInt(call.part(3))))));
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
    synchronized (submissionLock) {
      String name = plain(call.query("name", Function.identity(), "scenario"));
      LiveRun run =
          runs.submit(
              call.hasType(SUBMISSION_TYPE)
                  ? unpack(call.body(name, SUBMISSION_MEBIBYTES))
                  : new ScenarioSource(
                      name, call.body(name, SCENARIO_MEBIBYTES).text(), List.of()));
      return Reply.json(
          201, new Accepted(run.id(), run.status().status(), run.scenario().warnings()));
    }
  }

  private static ScenarioSource unpack(TextFile body) {
    BadInputException malformed =
        new BadInputException(
            body.name(),
            "a submission is JSON of the form {\"name\", \"text\", \"files\": [{\"name\","
                + " \"text\"}]}");
    try {
      ScenarioSource source = Json.read(body.text(), ScenarioSource.class);
      if (source == null
          || source.name() == null
          || source.text() == null
          || source.files() == null
          || source.files().stream()
              .anyMatch(file -> file == null || file.name() == null || file.text() == null)) {
        throw malformed;
      }
      return new ScenarioSource(plain(source.name()), source.text(), source.files());
    } catch (JsonProcessingException e) {
      throw malformed;
    }
  }

  /** Removes control characters from a name, which also goes into logs and terminals. */
  private static String plain(String name) {
    return Ascii.truncate(name.replaceAll("\\p{Cc}", " "), LONGEST_NAME, "...");
  }

  private static PortFigure figure(RouteCall call) {
    return call.query("figure", Values.choice(PortFigure.class), "utilisation");
  }

  private LiveRun run(RouteCall call) {
    return runs.find(call.part(1))
        .orElseThrow(
            () ->
                new RefusedRequestException(
                    RefusedRequestException.Reason.UNKNOWN,
                    "there is no run " + Words.quote(call.part(1))));
  }
}
