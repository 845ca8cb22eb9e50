package weft.workload.serving;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.program.GpuHost;
import weft.program.Rank;
import weft.units.Time;
import weft.workload.progress.Backlog;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.Served;

/**
 * Gives each request to the replica that has most of its prompt cached or else the least work,
 * tries it again if that replica is lost, and keeps the account of all. It runs on the first rank's
 * host.
 */
final class RequestRouter {
  private static final long CHECK_EVERY_PS = 100_000_000_000L;

  /**
   * A replica is chosen for its cache only while it has at most so many times the least work of
   * any, and this request.
   */
  private static final double MOST_IMBALANCE = 1.5;

  private final ServingWorkload job;
  private final List<Request> requests;
  private final Rank rank;
  private final ProgressLog log;
  private final long startPs;
  private final Map<Integer, Station> stations = new LinkedHashMap<>();

  /** Oldest first. */
  private final Map<Integer, Open> open = new LinkedHashMap<>();

  private int arrived;
  private long lastFaultChangePs = Long.MIN_VALUE;
  private boolean checking;
  private Served served = Served.NONE;
  private final List<Backlog.ReplicaChange> changes = new ArrayList<>();

  /** When it last heard anything. */
  private long seenPs;

  /** A replica as the router knows it. */
  private static final class Station {
    final Replica replica;
    final PrefixIndex cached = new PrefixIndex();
    long loadTokens;
    long repairedPs = -1;
    long restartedPs = -1;
    boolean up = true;
    boolean loading;

    Station(Replica replica) {
      this.replica = replica;
    }
  }

  private static final class Open {
    RequestPhase phase = RequestPhase.QUEUED;
    long sentPs;
    int cachedBlocks;
    long sincePs;
    long firstTokenPs = -1;

    /** The replica that works on it, and during a handover the one that still has its cache. */
    @Nullable Station at;

    @Nullable Station from;
  }

  RequestRouter(ServingWorkload job, Rank rank, ProgressLog log) {
    this.job = job;
    this.rank = rank;
    this.log = log;
    requests = job.spec().requests();
    startPs = rank.nowPs();
    job.spec().replicas().forEach(replica -> stations.put(replica.first(), new Station(replica)));
    rank.wakeAt(startPs, Signal.NEXT_REQUEST.token(0, 0));
  }

  Served served() {
    List<Open> overdue =
        open.entrySet().stream()
            .filter(each -> isOverdue(requests.get(each.getKey()), each.getValue()))
            .map(Map.Entry::getValue)
            .toList();
    LongSummaryStatistics waitedPs =
        overdue.stream()
            .filter(request -> request.firstTokenPs < 0)
            .mapToLong(request -> seenPs - request.sentPs)
            .summaryStatistics();
    return served.and(
        Served.waiting(
            new Backlog(
                open.size(),
                overdue.size(),
                waitedPs.getCount(),
                Time.seconds(waitedPs.getAverage()) * waitedPs.getCount(),
                changes)));
  }

  private boolean isOverdue(Request asked, Open request) {
    return !(request.firstTokenPs < 0
        ? job.spec().limits().isWithinSlo(seenPs - request.sentPs, 0)
        : job.spec()
            .limits()
            .isWithinSlo(
                request.firstTokenPs - request.sentPs,
                asked.tokenPs(seenPs - request.firstTokenPs)));
  }

  private void note(Station station, String what) {
    Replica replica = station.replica;
    changes.add(
        new Backlog.ReplicaChange(
            seenPs,
            station.up,
            "The "
                + (stations.values().stream()
                        .allMatch(other -> other.replica.role() == replica.role())
                    ? ""
                    : Words.of(replica.role()) + " ")
                + "replica from rank "
                + replica.first()
                + " "
                + what));
  }

  void onSignal(Signal signal, int id, int leader) {
    seenPs = rank.nowPs();
    Open request = open.get(id);
    Station station = stations.get(leader);
    if (signal == Signal.NEXT_REQUEST) {
      takeArrivals();
    } else if (signal == Signal.CHECK_HEALTH) {
      checking = false;
      checkHealth();
    } else if (signal == Signal.STUCK && station != null && station.up) {
      station.restartedPs = rank.nowPs();
      lose(station);
    } else if (request != null && station != null && station.equals(request.at)) {
      advance(signal, id, request);
    }
    if (!open.isEmpty() && !checking) {
      checking = true;
      rank.wakeAt(rank.nowPs() + CHECK_EVERY_PS, Signal.CHECK_HEALTH.token(0, 0));
    }
  }

  private void takeArrivals() {
    if (!checking) {
      checkHealth();
    }
    Optional<Integer> clients = job.spec().limits().clients();
    while (arrived < requests.size()
        && (clients.isPresent()
            ? open.size() < clients.get()
            : startPs + requests.get(arrived).atPs() <= rank.nowPs())) {
      int id = arrived++;
      Open request = new Open();
      request.sentPs = rank.nowPs() - job.spec().costs().software().requestPs();
      request.sincePs = rank.nowPs();
      open.put(id, request);
      clients.ifPresent(
          count -> log.flowFinished(RequestPhase.UNSENT.idOf(id), startPs, rank.nowPs()));

      if (!job.fits(requests.get(id))) {
        end(id, request, false);
      } else {
        assign(id, request);
      }
    }
    if (arrived < requests.size() && clients.isEmpty()) {
      rank.wakeAt(startPs + requests.get(arrived).atPs(), Signal.NEXT_REQUEST.token(0, 0));
    }
  }

  private void advance(Signal signal, int id, Open request) {
    switch (signal) {
      case BEGAN -> enter(id, request, RequestPhase.PREFILL);
      case DECODING -> {
        request.from = null;
        answer(request);
        enter(id, request, RequestPhase.DECODE);
      }
      case PREEMPTED -> served = served.and(Served.PREEMPTION);
      case FIRST_TOKEN -> onFirstToken(id, request);
      default -> end(id, request, true);
    }
  }

  private void answer(Open request) {
    if (request.firstTokenPs < 0) {
      request.firstTokenPs = rank.nowPs();
      served =
          served.and(
              Served.firstToken(
                  Time.seconds((double) (rank.nowPs() - request.sentPs)),
                  (long) request.cachedBlocks * Request.BLOCK_TOKENS));
    }
  }

  private void onFirstToken(int id, Open request) {
    Station station = Objects.requireNonNull(request.at);
    if (job.spec().limits().cachesPrefixes()) {
      Replica replica = station.replica;
      station.cached.add(
          requests.get(id),
          replica.tensorGroups() * replica.cache().tokensIn(replica.cacheBytes())
              - station.loadTokens
              + requests.get(id).promptTokens());
    }
    boolean handsOver = job.spec().handsOver(requests.get(id));
    enter(id, request, handsOver ? RequestPhase.HANDOVER : RequestPhase.DECODE);
    if (handsOver) {
      leave(id, request);
      request.from = station;
      assign(id, request);
    } else {
      answer(request);
    }
  }

  /** With no replica up, it waits here. */
  private void assign(int id, Open request) {
    Request asked = requests.get(id);
    boolean decodes = request.phase == RequestPhase.HANDOVER;
    List<Station> able =
        stations.values().stream()
            .filter(
                station -> station.up && decodes == (station.replica.role() == Replica.Role.DECODE))
            .toList();
    long leastTokens = able.stream().mapToLong(station -> station.loadTokens).min().orElse(0);
    able.stream()
        .filter(station -> station.loadTokens <= MOST_IMBALANCE * leastTokens + asked.allTokens())
        .min(
            Comparator.comparingInt((Station station) -> -station.cached.blocksOf(asked))
                .thenComparingLong(station -> station.loadTokens))
        .ifPresent(
            station -> {
              request.at = station;
              station.loadTokens += station.replica.roomFor(asked);
              request.cachedBlocks =
                  decodes ? request.cachedBlocks : station.cached.blocksOf(asked);
              rank.signal(
                  station.replica.first(),
                  Signal.ADMIT.token(
                      id,
                      request.from == null ? request.cachedBlocks : request.from.replica.first()));
            });
  }

  private void checkHealth() {
    GpuHost host = rank.host();
    long nowPs = rank.nowPs();
    boolean changed = host.lastFaultChangePs() != lastFaultChangePs;
    lastFaultChangePs = host.lastFaultChangePs();
    for (Station station : stations.values()) {
      if (changed || !station.up) {
        long repairedPs = station.replica.members().mapToLong(host::repairedPs).max().orElseThrow();
        boolean died = repairedPs != station.repairedPs;
        station.repairedPs = repairedPs;
        if (died && station.up) {
          lose(station);
        }
        if (!station.up) {
          bringBack(station, nowPs - Math.max(station.repairedPs, station.restartedPs));
        }
      }
    }
    for (Map.Entry<Integer, Open> each : List.copyOf(open.entrySet())) {
      int id = each.getKey();
      Open request = each.getValue();
      if (nowPs - request.sentPs >= job.spec().limits().timeoutPs()) {
        cancel(id, request);
        end(id, request, false);
      } else if (request.at == null) {
        assign(id, request);
      }
    }
  }

  /** Its GPUs have been sound for a time, which is negative while they are not. */
  private void bringBack(Station station, long soundPs) {
    station.up = soundPs >= job.spec().limits().loadPs();
    if (station.up || (soundPs >= 0 && !station.loading)) {
      note(station, station.up ? "is back" : "loads its weights");
    }
    station.loading = soundPs >= 0 && !station.up;
  }

  private void lose(Station station) {
    station.up = false;
    note(station, "is lost");
    station.cached.clear();
    station.replica.members().forEach(member -> rank.signal(member, Signal.RESET.token(0, 0)));
    open.forEach(
        (id, request) -> {
          if (station.equals(request.at) || station.equals(request.from)) {
            cancel(id, request);
            request.phase = RequestPhase.DROPPED;
            enter(id, request, RequestPhase.QUEUED);
          }
        });
  }

  private void cancel(int id, Open request) {
    Stream.of(request.at, request.from)
        .filter(Objects::nonNull)
        .forEach(station -> rank.signal(station.replica.first(), Signal.CANCEL.token(id, 0)));
    leave(id, request);
    request.from = null;
  }

  private void leave(int id, Open request) {
    if (request.at != null) {
      request.at.loadTokens -= request.at.replica.roomFor(requests.get(id));
      request.at = null;
    }
  }

  private void enter(int id, Open request, RequestPhase next) {
    log.flowFinished(request.phase.idOf(id), request.sincePs, rank.nowPs());
    rank.host().addToDigest(request.phase.idOf(id));
    request.phase = next;
    request.sincePs = rank.nowPs();
  }

  private void end(int id, Open request, boolean finished) {
    Request asked = requests.get(id);
    long laterPs = rank.nowPs() - request.firstTokenPs;
    request.phase = finished ? RequestPhase.DECODE : RequestPhase.FAILED;
    enter(id, request, request.phase);
    leave(id, request);
    open.remove(id);
    boolean within =
        finished
            && job.spec()
                .limits()
                .isWithinSlo(request.firstTokenPs - request.sentPs, asked.tokenPs(laterPs));
    served =
        served.and(
            finished
                ? Served.finished(within, asked.outputTokens(), Time.seconds((double) laterPs))
                : Served.FAILURE);
    if (job.spec().limits().clients().isPresent() && arrived < requests.size()) {
      rank.wakeAt(rank.nowPs() + 1, Signal.NEXT_REQUEST.token(0, 0));
    }
    if (open.isEmpty() && arrived == requests.size()) {
      IntStream.range(0, job.ranks())
          .forEach(member -> rank.signal(member, Signal.STOP.token(0, 0)));
    }
  }
}
