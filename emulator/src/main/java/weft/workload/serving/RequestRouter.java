package weft.workload.serving;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.program.GpuHost;
import weft.program.Rank;
import weft.units.Time;
import weft.workload.progress.ProgressLog;
import weft.workload.progress.Served;

/**
 * Gives each request to the replica with the least work, tries it again if that replica is lost,
 * and keeps the account of all. It runs on the first rank's host.
 */
final class RequestRouter {
  private static final long CHECK_EVERY_PS = 100_000_000_000L;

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

  /** A replica as the router knows it. */
  private static final class Station {
    final Replica replica;
    long loadTokens;
    long repairedPs = -1;
    long restartedPs = -1;
    boolean up = true;

    Station(Replica replica) {
      this.replica = replica;
    }
  }

  private static final class Open {
    RequestPhase phase = RequestPhase.QUEUED;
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
    return served;
  }

  void onSignal(Signal signal, int id, int leader) {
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
    while (arrived < requests.size() && startPs + requests.get(arrived).atPs() <= rank.nowPs()) {
      int id = arrived++;
      Open request = new Open();
      request.sincePs = rank.nowPs();
      open.put(id, request);
      if (job.fits(requests.get(id))) {
        assign(id, request);
      } else {
        end(id, request, false);
      }
    }
    if (arrived < requests.size()) {
      rank.wakeAt(startPs + requests.get(arrived).atPs(), Signal.NEXT_REQUEST.token(0, 0));
    }
  }

  private void advance(Signal signal, int id, Open request) {
    switch (signal) {
      case BEGAN -> enter(id, request, RequestPhase.PREFILL);
      case DECODING -> {
        request.from = null;
        enter(id, request, RequestPhase.DECODE);
      }
      case FIRST_TOKEN -> onFirstToken(id, request);
      default -> end(id, request, true);
    }
  }

  private void onFirstToken(int id, Open request) {
    if (request.firstTokenPs < 0) {
      request.firstTokenPs = rank.nowPs();
      served =
          served.and(
              new Served(
                  0,
                  0,
                  0,
                  1,
                  Time.seconds((double) (rank.nowPs() - startPs - requests.get(id).atPs())),
                  0,
                  0));
    }
    Station station = Objects.requireNonNull(request.at);
    boolean handsOver =
        station.replica.role() == Replica.Role.PREFILL && requests.get(id).outputTokens() > 1;
    enter(id, request, handsOver ? RequestPhase.HANDOVER : RequestPhase.DECODE);
    if (handsOver) {
      leave(id, request);
      request.from = station;
      assign(id, request);
    }
  }

  /** With no replica up, it waits here. */
  private void assign(int id, Open request) {
    boolean decodes = request.phase == RequestPhase.HANDOVER;
    stations.values().stream()
        .filter(station -> station.up && decodes == (station.replica.role() == Replica.Role.DECODE))
        .min(Comparator.comparingLong(station -> station.loadTokens))
        .ifPresent(
            station -> {
              request.at = station;
              station.loadTokens += station.replica.roomFor(requests.get(id));
              rank.signal(
                  station.replica.first(),
                  Signal.ADMIT.token(id, request.from == null ? 0 : request.from.replica.first()));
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
        station.up |=
            Math.max(station.repairedPs, station.restartedPs)
                <= nowPs - job.spec().limits().loadPs();
      }
    }
    for (Map.Entry<Integer, Open> each : List.copyOf(open.entrySet())) {
      int id = each.getKey();
      Open request = each.getValue();
      if (nowPs - startPs - requests.get(id).atPs() >= job.spec().limits().timeoutPs()) {
        cancel(id, request);
        end(id, request, false);
      } else if (request.at == null) {
        assign(id, request);
      }
    }
  }

  private void lose(Station station) {
    station.up = false;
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
                .isWithinSlo(request.firstTokenPs - startPs - asked.atPs(), asked.tokenPs(laterPs));
    served =
        served.and(
            finished
                ? new Served(
                    1,
                    0,
                    within ? 1 : 0,
                    0,
                    0,
                    asked.outputTokens(),
                    Time.seconds((double) laterPs))
                : new Served(0, 1, 0, 0, 0, 0, 0));
    if (open.isEmpty() && arrived == requests.size()) {
      IntStream.range(0, job.ranks())
          .forEach(member -> rank.signal(member, Signal.STOP.token(0, 0)));
    }
  }
}
