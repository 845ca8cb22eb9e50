package weft.server;

import com.google.common.net.InetAddresses;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import weft.cluster.Member;
import weft.cluster.Membership;
import weft.cluster.Workmeter;
import weft.http.Endpoint;
import weft.http.Reply;
import weft.http.Route;
import weft.http.Web;
import weft.metrics.Exporter;
import weft.metrics.MemberSeries;
import weft.metrics.RunSeries;
import weft.metrics.ServerSeries;

/** {@code weft serve}: the founder of a cluster, with its queue, routes and page. */
public final class Server {
  private final RunQueue queue;
  private final Web web;

  /**
   * What it takes on.
   *
   * @param fewestWorkers no run starts until so many are up
   */
  public record Limits(int mostGpus, int fewestWorkers) {}

  /** One group of Prometheus's HTTP service discovery. */
  record ScrapeTargets(List<String> targets) {}

  public Server(
      Endpoint endpoint, Membership membership, Path data, Limits limits, Consumer<String> log) {
    RunStore store = new RunStore(data);
    Workmeter meter = new Workmeter();
    Member member = Member.found(membership, meter);
    Roster roster = new Roster(member, log);
    queue = new RunQueue(store, member, roster, limits, log);
    Exporter exporter =
        new Exporter(
            List.of(
                new MemberSeries(meter),
                new ServerSeries(queue::list, () -> roster.workers().size(), roster::lost),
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
                            endpoint.token().isPresent(),
                            true,
                            roster.workers().stream()
                                .map(
                                    seat ->
                                        new ClusterInfo.WorkerInfo(
                                            seat.name(), seat.threads(), seat.heapBytes()))
                                .toList()))),
            Route.get(
                "/api/targets",
                call ->
                    Reply.json(
                        List.of(
                            new ScrapeTargets(
                                roster.workers().stream()
                                    .map(seat -> seat.host() + ":" + seat.metricsPort())
                                    .toList())))));
    web = new Web(endpoint, routes(queue, exporter, cluster));
  }

  /**
   * The part that a JVM plays in a server's cluster. A worker is one that has a port for its
   * metrics.
   */
  public static Membership membership(
      Endpoint endpoint,
      Optional<String> advertised,
      int clusterPort,
      int threads,
      OptionalInt metricsPort) {
    return new Membership(
        "seed",
        InetAddresses.toUriString(endpoint.host()),
        advertised.orElseGet(() -> InetAddresses.toUriString(endpoint.reachable())),
        clusterPort,
        endpoint.token(),
        metricsPort.isPresent(),
        threads,
        metricsPort.orElse(0));
  }

  public String url() {
    return web.url();
  }

  /** Runs what is submitted, until the JVM ends. */
  public void work() throws InterruptedException {
    queue.work();
  }

  static List<Route> routes(RunBook runs, Exporter exporter, List<Route> more) {
    return Stream.of(
            new RunRoutes(runs).routes(), SiteRoutes.ofMember(exporter), SiteRoutes.ofPage(), more)
        .flatMap(List::stream)
        .toList();
  }
}
