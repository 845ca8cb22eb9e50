package weft.server;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import weft.runtime.shard.WorkCounters;
import weft.scenario.spec.Submission;
import weft.server.http.HttpServer;
import weft.server.http.ListenAddress;
import weft.server.http.RefusedRequestException;
import weft.server.http.Reply;
import weft.server.http.Route;
import weft.server.live.LiveRun;
import weft.server.live.Receipt;
import weft.server.live.RunStatus;
import weft.server.metrics.Exporter;
import weft.server.metrics.MemberSeries;
import weft.server.metrics.RunSeries;

/** {@code weft run --serve}: the routes and the page, for one run that is stored nowhere. */
public final class SingleRun implements RunRegistry {
  private final LiveRun run;

  SingleRun(LiveRun run) {
    this.run = run;
  }

  public static HttpServer serve(ListenAddress address, LiveRun run, WorkCounters work) {
    RunRegistry runs = new SingleRun(run);
    Exporter exporter = new Exporter(List.of(new MemberSeries(work), new RunSeries(runs::latest)));
    return new HttpServer(
        address,
        Server.routes(runs, exporter, Optional::empty, clusterRoutes(address.token().isEmpty())));
  }

  /** It has no workers, and takes none. */
  static List<Route> clusterRoutes(boolean open) {
    ClusterInfo closed =
        new ClusterInfo(ClusterInfo.VERSION, null, null, "", true, open, false, List.of());
    return List.of(
        Route.get("/api/cluster", call -> Reply.json(closed)),
        Route.get("/api/targets", call -> Reply.json(List.of())));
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
  public Optional<RunStatus> status(String id) {
    return find(id).map(LiveRun::status);
  }

  @Override
  public Optional<Path> folderOf(String id) {
    return Optional.empty();
  }

  @Override
  public LiveRun submit(Submission sent, Optional<Receipt> receipt, boolean paused) {
    throw onlyOne();
  }

  @Override
  public Optional<Submission> submissionOf(String id) {
    return Optional.empty();
  }

  @Override
  public void rename(LiveRun only, String name) {
    only.rename(name);
  }

  @Override
  public void delete(RunStatus status) {
    throw onlyOne();
  }

  @Override
  public void cancel(LiveRun only) {
    only.cancel();
  }

  private static RefusedRequestException onlyOne() {
    return new RefusedRequestException(
        RefusedRequestException.Reason.WRONG_STATE,
        "this is weft run --serve, which shows one run; weft serve takes more");
  }
}
