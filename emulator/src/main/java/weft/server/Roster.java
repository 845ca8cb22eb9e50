package weft.server;

import java.util.List;
import java.util.function.Consumer;
import weft.cluster.Crew;
import weft.cluster.Member;
import weft.cluster.Seat;
import weft.plan.Forecast;
import weft.plan.RunPlan;

/** The server's workers as they come and go, and the crew that a run gets. */
final class Roster {
  private final Member member;
  private final Consumer<String> log;
  private List<Seat> workers = List.of();
  private int lost;

  Roster(Member member, Consumer<String> log) {
    this.member = member;
    this.log = log;
  }

  synchronized List<Seat> workers() {
    List<Seat> now = member.seats().stream().filter(Seat::worker).toList();
    now.stream()
        .filter(seat -> !workers.contains(seat))
        .forEach(seat -> log.accept("the worker at " + seat.name() + " has joined"));
    for (Seat seat : workers) {
      if (!now.contains(seat)) {
        lost++;
        log.accept("the worker at " + seat.name() + " is gone");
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
    List<Seat> up = member.seats();
    if (!up.isEmpty()) {
      crew(plan, forecast, up);
    }
  }

  /** The workers, or the server itself while it has none. */
  static Crew crew(RunPlan plan, Forecast forecast, List<Seat> up) {
    List<Seat> joined = up.stream().filter(Seat::worker).limit(Crew.MOST_SHARDS).toList();
    List<Seat> seats = joined.isEmpty() ? up : joined;
    forecast.requireFit(
        plan.scenario().source().name(),
        seats.size(),
        seats.stream().mapToLong(Seat::heapBytes).min().orElseThrow(),
        Long.MAX_VALUE);
    return Crew.fitting(
        seats,
        seats.stream().mapToInt(Seat::threads).min().orElseThrow(),
        plan.topology().devices());
  }
}
