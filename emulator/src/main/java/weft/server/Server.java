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
import weft.runtime.control.Member;
import weft.runtime.membership.Membership;
import weft.runtime.shard.WorkCounters;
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
      int mostGpus,
      int fewestWorkers,
      Optional<Integer> mostRuns,
      Optional<Duration> longestWall) {}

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
    var unused =
        Executors.newSingleThreadScheduledExecutor()
            .scheduleWithFixedDelay(workerRegistry::callRoll, 1, 1, TimeUnit.SECONDS);
    Exporter exporter =
        new Exporter(
            List.of(
                new MemberSeries(work),
                new ServerSeries(
                    queue::list, () -> workerRegistry.workers().size(), workerRegistry::lost),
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
                            member.address(),
                            incarnation,
                            address.token().isPresent(),
                            true,
                            workerRegistry.workers().stream()
                                .map(
                                    info ->
                                        new ClusterInfo.WorkerInfo(
                                            info.name(),
                                            info.threads(),
                                            info.heapBytes(),
                                            workerRegistry.silentSeconds(info).orElse(null)))
                                .toList()))),
            Route.get(
                "/api/targets",
                call ->
                    Reply.json(
                        List.of(
                            new ScrapeTargets(
                                workerRegistry.workers().stream()
                                    .map(info -> info.host() + ":" + info.metricsPort())
                                    .toList())))));
    http = new HttpServer(address, routes(queue, exporter, store::problem, cluster));
  }

  /**
   * The part that a JVM plays in a server's cluster. A worker is one that has a port for its
   * metrics.
   */
  public static Membership membership(
      ListenAddress address,
      Optional<String> advertised,
      int clusterPort,
      int threads,
      OptionalInt metricsPort) {
    return new Membership(
        "seed",
        InetAddresses.toUriString(address.host()),
        advertised.orElseGet(() -> InetAddresses.toUriString(address.reachable())),
        clusterPort,
        address.token(),
        metricsPort.isPresent(),
        threads,
        metricsPort.orElse(0));
  }

  public String url() {
    return http.url();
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
            PageRoutes.ofMember(exporter, problem),
            PageRoutes.ofPage(),
            more)
        .flatMap(List::stream)
        .toList();
  }
}
