package weft.server;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.runtime.control.Member;
import weft.runtime.membership.MemberInfo;
import weft.runtime.membership.ShardPlacement;

/** The server's workers as they come and go, and which of them a run gets. */
final class WorkerRegistry {
  private static final Duration SILENT_AFTER = Duration.ofSeconds(3);

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Map<MemberInfo, Long> answeredNanos = new ConcurrentHashMap<>();
  private final Member member;
  private final Consumer<String> log;
  private List<MemberInfo> workers = List.of();
  private int lost;

  WorkerRegistry(Member member, Consumer<String> log) {
    this.member = member;
    this.log = log;
  }

  synchronized List<MemberInfo> workers() {
    List<MemberInfo> now = member.membersUp().stream().filter(MemberInfo::worker).toList();
    now.stream()
        .filter(info -> !workers.contains(info))
        .forEach(info -> log.accept("the worker at " + info.name() + " has joined"));
    for (MemberInfo info : workers) {
      if (!now.contains(info)) {
        lost++;
        log.accept("the worker at " + info.name() + " is gone");
      }
    }
    workers = now;
    return now;
  }

  synchronized int lost() {
    return lost;
  }

  /** Refuses a run that the members which are up cannot hold. */
  void requireFit(RunPlan plan, Forecast forecast) {
    List<MemberInfo> up = member.membersUp();
    if (!up.isEmpty()) {
      placement(plan, forecast, up);
    }
  }

  /**
   * Asks each worker whether it is there. One that is stopped or cut off stays a member for many
   * seconds more.
   */
  void callRoll() {
    List<MemberInfo> up = workers();
    answeredNanos.keySet().retainAll(up);
    for (MemberInfo info : up) {
      answeredNanos.putIfAbsent(info, System.nanoTime());
      var unused =
          http.sendAsync(
                  HttpRequest.newBuilder(
                          URI.create(
                              "http://" + info.host() + ":" + info.metricsPort() + "/healthz"))
                      .timeout(SILENT_AFTER)
                      .build(),
                  HttpResponse.BodyHandlers.discarding())
              .thenRun(() -> answeredNanos.replace(info, System.nanoTime()));
    }
  }

  /** How long a worker has not answered; empty while it does. */
  Optional<Long> silentSeconds(MemberInfo info) {
    return Optional.ofNullable(answeredNanos.get(info))
        .map(nanos -> Duration.ofNanos(System.nanoTime() - nanos))
        .filter(quiet -> quiet.compareTo(SILENT_AFTER) > 0)
        .map(Duration::toSeconds);
  }

  /** A silent worker, in words. */
  Optional<String> silence() {
    return answeredNanos.keySet().stream()
        .flatMap(
            info ->
                silentSeconds(info)
                    .map(
                        seconds ->
                            "the worker at "
                                + info.name()
                                + ", which has been silent for "
                                + seconds
                                + " s")
                    .stream())
        .findFirst();
  }

  /** Runs are spread over all of them, so it is the smallest that limits how many run at once. */
  static int coresOf(List<MemberInfo> up) {
    return serving(up).stream().mapToInt(MemberInfo::threads).min().orElseThrow();
  }

  static ShardPlacement shares(RunPlan plan, double heapBytes, List<MemberInfo> up) {
    ShardPlacement placement =
        ShardPlacement.byCoresAndHeaps(serving(up), plan.topology().devices(), heapBytes);
    // A node is never split, so further members would only add their exchanges.
    boolean oneNode = plan.topology().gpus() <= plan.topology().gpusPerNode();
    return plan.reuse().isPresent() || oneNode ? placement.onOneMember() : placement;
  }

  /** The workers, or the server itself while it has none. */
  private static List<MemberInfo> serving(List<MemberInfo> up) {
    List<MemberInfo> joined =
        up.stream().filter(MemberInfo::worker).limit(ShardPlacement.MOST_SHARDS).toList();
    return joined.isEmpty() ? up : joined;
  }

  /** The members for a run, which is refused if they cannot hold it. */
  static ShardPlacement placement(RunPlan plan, Forecast forecast, List<MemberInfo> up) {
    ShardPlacement placement = shares(plan, forecast.heapBytes(), up);
    if (placement.fullestHeap(forecast.heapBytes()) > 1) {
      forecast.requireFit(
          plan.scenario().source().name(),
          placement.members().size(),
          placement.members().stream().mapToLong(MemberInfo::heapBytes).min().orElseThrow(),
          Long.MAX_VALUE);
    }
    return placement;
  }
}
