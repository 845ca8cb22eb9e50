package weft.server;

import com.google.common.net.InetAddresses;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.input.Words;
import weft.runtime.control.Member;
import weft.runtime.membership.Build;
import weft.runtime.membership.Membership;
import weft.runtime.shard.WorkCounters;
import weft.scenario.spec.Scenario;
import weft.server.http.HttpServer;
import weft.server.http.ListenAddress;
import weft.server.http.Reply;
import weft.server.http.Route;
import weft.server.metrics.Exporter;
import weft.server.metrics.MemberSeries;
import weft.server.metrics.RunSeries;
import weft.server.metrics.ServerSeries;

/** {@code weft serve}: the first member of a cluster, with its queue, routes and page. */
public final class Server {
  private final Scheduler scheduler;
  private final HttpServer http;

  /**
   * The limits on the server's runs.
   *
   * @param fewestWorkers no run starts until this many workers are up
   * @param mostRuns at once, not counting paused ones; empty to go by the cores
   * @param longestWall after which a run is cancelled; pauses do not count
   */
  public record Limits(
      int mostGpus, int fewestWorkers, Optional<Integer> mostRuns, Optional<Duration> longestWall) {
    void requireAllows(Scenario scenario) {
      if (scenario.cluster().topology().gpus() > mostGpus) {
        throw new BadInputException(
            scenario.source().name(),
            "this server takes runs of at most " + Words.count(mostGpus) + " GPUs (--max-gpus)");
      }
    }
  }

  /** One group of Prometheus's HTTP service discovery. */
  record ScrapeTargets(List<String> targets) {}

  public Server(
      ListenAddress address,
      Membership membership,
      Path data,
      Limits limits,
      Consumer<String> log) {
    RunStore store = new RunStore(data);
    WorkCounters work = new WorkCounters();
    Member member = Member.found(membership, work);
    WorkerRegistry workerRegistry = new WorkerRegistry(member, log);
    RunQueue queue = new RunQueue(store, workerRegistry, limits, log);
    scheduler = new Scheduler(queue, store, member, workerRegistry, limits, log);
    TaskRoutes tasks = new TaskRoutes(member, workerRegistry, limits);
    var unused =
        Executors.newSingleThreadScheduledExecutor()
            .scheduleWithFixedDelay(
                () -> {
                  workerRegistry.callRoll();
                  tasks.cancelAbandoned();
                },
                1,
                1,
                TimeUnit.SECONDS);
    Exporter exporter =
        new Exporter(
            List.of(
                new MemberSeries(work),
                new ServerSeries(
                    queue::list,
                    () -> workerRegistry.workers().size(),
                    workerRegistry::lost,
                    tasks::open),
                new RunSeries(queue::latest)));
    String incarnation = UUID.randomUUID().toString();
    List<Route> cluster =
        List.of(
            Route.get(
                "/api/cluster",
                call ->
                    Reply.json(
                        new ClusterInfo(
                            ClusterInfo.VERSION,
                            Build.id(),
                            member.address(),
                            incarnation,
                            true,
                            address.token().isEmpty(),
                            true,
                            workersOf(workerRegistry)))),
            Route.get(
                "/api/targets",
                call ->
                    Reply.json(
                        List.of(
                            new ScrapeTargets(
                                workerRegistry.workers().stream()
                                    .map(info -> info.host() + ":" + info.metricsPort())
                                    .toList())))));
    http =
        new HttpServer(
            address,
            routes(
                queue,
                exporter,
                store::problem,
                Stream.of(
                        cluster,
                        tasks.routes(),
                        new StudyRoutes(member, limits, store.studiesFolder(), log).routes())
                    .flatMap(List::stream)
                    .toList()));
  }

  /**
   * The part that a JVM plays in a server's cluster. A worker is one that has a port for its
   * metrics.
   */
  public static Membership membership(
      ListenAddress address,
      String secret,
      Optional<String> advertised,
      int clusterPort,
      int threads,
      OptionalInt metricsPort) {
    return new Membership(
        "seed",
        InetAddresses.toUriString(address.host()),
        advertised.orElseGet(() -> InetAddresses.toUriString(address.reachable())),
        clusterPort,
        secret,
        metricsPort.isPresent(),
        threads,
        metricsPort.orElse(0));
  }

  /** The token that the server of a data folder has made, or makes now. */
  public static String tokenOf(Path data) {
    return RunStore.tokenOf(data);
  }

  public HttpServer http() {
    return http;
  }

  /** Runs what is submitted, until the JVM ends. */
  public void work() throws InterruptedException {
    scheduler.work();
  }

  static List<Route> routes(
      RunRegistry runs, Exporter exporter, Supplier<Optional<String>> problem, List<Route> more) {
    return Stream.of(
            new RunRoutes(runs).routes(),
            new FileRoutes(runs).routes(),
            new ViewRoutes(runs).routes(),
            PageRoutes.ofMember(exporter, problem),
            PageRoutes.ofPage(),
            more)
        .flatMap(List::stream)
        .toList();
  }

  private static List<ClusterInfo.WorkerInfo> workersOf(WorkerRegistry registry) {
    return registry.workers().stream()
        .map(
            info ->
                new ClusterInfo.WorkerInfo(
                    info.name(),
                    info.threads(),
                    info.heapBytes(),
                    registry.silentSeconds(info).orElse(null)))
        .toList();
  }
}
