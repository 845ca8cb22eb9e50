package weft.server;

import java.util.List;
import java.util.Optional;
import weft.input.RefusedRequestException;
import weft.runtime.shard.WorkCounters;
import weft.scenario.spec.ScenarioSource;
import weft.server.http.HttpServer;
import weft.server.http.ListenAddress;
import weft.server.http.Reply;
import weft.server.http.Route;
import weft.server.live.LiveRun;
import weft.server.live.RunStatus;
import weft.server.metrics.Exporter;
import weft.server.metrics.MemberSeries;
import weft.server.metrics.RunSeries;

/** {@code weft run --serve}: the routes and the page, for one run that is stored nowhere. */
public final class SingleRun implements RunRegistry {
  private final LiveRun run;

  private SingleRun(LiveRun run) {
    this.run = run;
  }

  public static HttpServer serve(ListenAddress address, LiveRun run, WorkCounters work) {
    RunRegistry runs = new SingleRun(run);
    ClusterInfo closed = new ClusterInfo(ClusterInfo.VERSION, null, "", false, false, List.of());
    Exporter exporter = new Exporter(List.of(new MemberSeries(work), new RunSeries(runs::latest)));
    return new HttpServer(
        address,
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
    throw new RefusedRequestException(
        RefusedRequestException.Reason.WRONG_STATE,
        "this is weft run --serve, which shows one run; weft serve takes more");
  }

  @Override
  public void cancel(LiveRun only) {
    only.cancel();
  }
}
