package weft.server;

import java.util.List;
import java.util.Optional;
import weft.cluster.Workmeter;
import weft.http.Endpoint;
import weft.http.Reply;
import weft.http.Route;
import weft.http.Web;
import weft.live.LiveRun;
import weft.live.Refusal;
import weft.live.RunStatus;
import weft.metrics.Exporter;
import weft.metrics.MemberSeries;
import weft.metrics.RunSeries;
import weft.scenario.ScenarioSource;

/** {@code weft run --serve}: the routes and the page, for one run that is stored nowhere. */
public final class SingleRun implements RunBook {
  private final LiveRun run;

  private SingleRun(LiveRun run) {
    this.run = run;
  }

  public static Web serve(Endpoint endpoint, LiveRun run, Workmeter meter) {
    RunBook runs = new SingleRun(run);
    ClusterInfo closed = new ClusterInfo(ClusterInfo.VERSION, null, "", false, false, List.of());
    Exporter exporter = new Exporter(List.of(new MemberSeries(meter), new RunSeries(runs::latest)));
    return new Web(
        endpoint,
        Server.routes(
            runs,
            exporter,
            List.of(
                Route.get("/api/cluster", call -> Reply.json(closed)),
                Route.get("/api/targets", call -> Reply.json(List.of())))));
  }

  @Override
  public List<RunStatus> list() {
    return List.of(run.status());
  }

  @Override
  public Optional<LiveRun> find(String id) {
    return Optional.of(run).filter(only -> only.id().equals(id));
  }

  @Override
  public List<LiveRun> latest() {
    return List.of(run);
  }

  @Override
  public LiveRun submit(ScenarioSource source) {
    throw new Refusal(
        Refusal.Kind.WRONG_STATE,
        "this is weft run --serve, which shows one run; weft serve takes more");
  }

  @Override
  public void cancel(LiveRun only) {
    only.cancel();
  }
}
