package weft.server;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.engine.core.PortFigure;
import weft.engine.plan.RunPlan;
import weft.input.BadInputException;
import weft.scenario.read.SavedScenario;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.Submission;
import weft.server.http.RefusedRequestException;
import weft.server.http.Reply;
import weft.server.http.Route;
import weft.server.http.RouteCall;
import weft.server.live.FabricMap;
import weft.server.live.LiveRun;
import weft.settings.Hocon;
import weft.settings.Values;

/** What the live page asks of runs and scenarios, beyond the documented routes. */
record ViewRoutes(RunRegistry runs) {
  private static final String VIEW = RunRoutes.RUN + "/view";
  private static final String DEVICE = "/map/([a-z]+/\\d{1,9})";
  private static final int MOST_COMPARED = 5;

  record Checked(@Nullable String subject, List<String> warnings, @Nullable String error) {}

  /** What the keys begin with that can be typed at some place; absent if none can. */
  record OpenBlock(@Nullable String prefix) {}

  List<Route> routes() {
    return List.of(
        Route.post("/api/check", ViewRoutes::check),
        Route.post(
            "/api/block",
            call ->
                Reply.json(
                    new OpenBlock(Hocon.blockAtEnd(call.body("text", 1).text()).orElse(null)))),
        Route.get("/api/compare", this::compare),
        Route.get(VIEW + "/written", call -> Reply.json(writtenOf(run(call)))),
        Route.get(VIEW + "/facts", call -> Reply.json(run(call).view().facts())),
        Route.get(
            VIEW + "/find",
            call -> Reply.json(map(call).find(call.query("name", String::strip, "")))),
        Route.get(VIEW + "/scenario", call -> FileRoutes.zipOf(run(call))),
        Route.get(
            RunRoutes.RUN + "/live",
            call ->
                Reply.json(
                    run(call)
                        .view()
                        .update(call.query("after", Values.whole(0, Long.MAX_VALUE), "0")))),
        Route.get(RunRoutes.RUN + "/map", call -> Reply.json(map(call).overview(figure(call)))),
        Route.get(
            RunRoutes.RUN + DEVICE,
            call -> Reply.json(map(call).detail(call.part(2), figure(call)))),
        Route.get(
            RunRoutes.RUN + DEVICE + "/(\\d{1,9})",
            call -> Reply.json(map(call).link(call.part(2), Integer.parseInt(call.part(3))))));
  }

  /** Reads a scenario without running it. That it is wrong is an answer too. */
  private static Reply check(RouteCall call) {
    synchronized (Submissions.LOCK) {
      try {
        Scenario scenario = ScenarioReader.read(Submissions.in(call), List.of());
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

  private Reply compare(RouteCall call) {
    List<LiveRun> chosen =
        call
            .query("runs", Values.listOf(Values.whole(1, Long.MAX_VALUE), MOST_COMPARED), "")
            .stream()
            .map(
                id ->
                    runs.find(id.toString())
                        .orElseThrow(
                            () ->
                                new RefusedRequestException(
                                    RefusedRequestException.Reason.UNKNOWN,
                                    "there is no run " + id)))
            .toList();
    return Reply.json(RunComparison.of(chosen, chosen.stream().map(this::writtenOf).toList()));
  }

  /** Without its injections, and without the time at which it was cancelled. */
  private Submission writtenOf(LiveRun run) {
    return SavedScenario.asChosen(
        runs.submissionOf(run.id())
            .orElseGet(
                () ->
                    Submission.of(
                        ScenarioEdits.unsteered(
                                run.scenario(), run.status().status().equals(Result.CANCELLED))
                            .source())));
  }

  private FabricMap map(RouteCall call) {
    return run(call)
        .view()
        .map(
            call.query(
                "at", Values.orWord("now", Values.number(0, RunPlan.LONGEST_PS / 1e6)), "now"));
  }

  private static PortFigure figure(RouteCall call) {
    return call.query("figure", Values.choice(PortFigure.class), "utilisation");
  }

  private LiveRun run(RouteCall call) {
    return RunRoutes.find(runs, call);
  }
}
