package weft.server;

import weft.http.Endpoint;
import weft.metrics.Exporter;
import java.util.List;
import weft.live.LiveRun;
import weft.metrics.MemberSeries;
import java.util.Optional;
import weft.live.Refusal;
import weft.http.Reply;
import weft.http.Route;
import weft.metrics.RunSeries;
import weft.live.RunStatus;
import weft.scenario.ScenarioSource;
import weft.http.Web;
import weft.cluster.Workmeter;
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
    return new Web(endpoint, Server.routes(runs, exporter, List.of(Route.get("/api/cluster", call -> Reply.json(closed)), Route.get("/api/targets", call -> Reply.json(List.of())))));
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
    throw new Refusal(Refusal.Kind.WRONG_STATE, "this is weft run --serve, which shows one run; weft serve takes more");
  }

  @Override
  public void cancel(LiveRun only) {
    only.cancel();
  }
}
