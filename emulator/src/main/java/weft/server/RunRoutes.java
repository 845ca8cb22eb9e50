package weft.server;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.base.Ascii;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.engine.core.PortFigure;
import weft.engine.plan.RunPlan;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.RefusedRequestException;
import weft.input.TextFile;
import weft.input.Words;
import weft.output.text.Json;
import weft.output.text.Summary;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.server.http.Reply;
import weft.server.http.Route;
import weft.server.http.RouteCall;
import weft.server.live.FabricMap;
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
  /** A {@link ScenarioSource} as JSON: a scenario together with its files. */
  static final String SUBMISSION_TYPE = "application/vnd.weft.submission+json";

  static final int SUBMISSION_MEBIBYTES = 160;
  private static final int SCENARIO_MEBIBYTES = 4;
  private static final int LONGEST_NAME = 120;
  private static final int MOST_PORTS = 100_000;
  private static final String USUAL_PORTS = "10000";
  private static final Key<Time> BY = new Key<>("by", Values.time("1ns", "30d"));
  static final String RUN = "/api/runs/([^/]+)";
  private static final String DEVICE = "/map/([a-z]+/\\d{1,9})";

  private final RunRegistry runs;

  /** Bodies are large, so they are read one at a time. */
  private final Object submissionLock = new Object();

  /** The answer to a submission. */
  record Accepted(String id, String status, List<String> warnings) {}

  record Checked(@Nullable String subject, List<String> warnings, @Nullable String error) {}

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
        Route.post("/api/check", this::check),
        Route.get(RUN + "/source", call -> Reply.json(run(call).scenario().source())),
        steer(
            "rename",
            (run, call) -> runs.rename(run, plain(call.query("name", RunRoutes::nonBlank, "")))),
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
        steer("pace", (run, call) -> run.setPace(call.query("to", Values.number(0, 1e9), ""))),
        Route.get(
            RUN + "/live",
            call ->
                Reply.json(
                    run(call)
                        .view()
                        .update(call.query("after", Values.whole(0, Long.MAX_VALUE), "0")))),
        Route.get(RUN + "/map", call -> Reply.json(map(call).overview(figure(call)))),
        Route.get(RUN + DEVICE, call -> Reply.json(map(call).detail(call.part(2), figure(call)))),
        Route.get(
            RUN + DEVICE + "/(\\d{1,9})",
            call -> Reply.json(map(call).link(call.part(2), Integer.parseInt(call.part(3))))));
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
      ScenarioSource source = sourceOf(call);
      LiveRun run =
          runs.submit(
              source,
              call.key().map(key -> Receipt.of(key, call.target(), source.toString())),
              call.query("paused", Values.onOrOff(), "off"));
      return Reply.json(
          201, new Accepted(run.id(), run.status().status(), run.scenario().warnings()));
    }
  }

  /** Reads a scenario without running it. That it is wrong is an answer too. */
  private Reply check(RouteCall call) {
    synchronized (submissionLock) {
      try {
        Scenario scenario = ScenarioReader.read(sourceOf(call), List.of());
        return Reply.json(
            new Checked(
                ScenarioEdits.subjectOf(key -> ScenarioEdits.valueOf(scenario, key)),
                scenario.warnings(),
                null));
      } catch (BadInputException e) {
        return Reply.json(new Checked(null, List.of(), e.getMessage()));
      }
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

  private FabricMap map(RouteCall call) {
    return run(call)
        .view()
        .map(
            call.query(
                "at", Values.orWord("now", Values.number(0, RunPlan.LONGEST_PS / 1e6)), "now"));
  }

  private static ScenarioSource sourceOf(RouteCall call) {
    String name = plain(call.query("name", Function.identity(), "scenario"));
    return call.hasType(SUBMISSION_TYPE)
        ? unpack(call.body(name, SUBMISSION_MEBIBYTES))
        : new ScenarioSource(name, call.body(name, SCENARIO_MEBIBYTES).text(), List.of());
  }

  private static String nonBlank(String name) {
    if (name.isBlank()) {
      throw new BadValueException("it is missing; add ?name=NAME");
    }
    return name;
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
