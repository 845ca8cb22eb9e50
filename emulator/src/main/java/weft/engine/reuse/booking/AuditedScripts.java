package weft.engine.reuse.booking;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import weft.engine.reuse.sharing.PortClasses;
import weft.engine.reuse.sharing.PortLoad;
import weft.engine.reuse.timing.Recorder;
import weft.engine.reuse.timing.Timing;
import weft.trace.Task;

/**
 * One kind of round of one job, with its rounds alone under each set of lasting faults. Each of
 * those is audited, and played again with what the audit finds. Nothing here depends on other jobs,
 * or on when a fault was entered.
 */
final class AuditedScripts {
  /** An audit's excerpts are so many times as large as those that it checks. */
  private static final double WIDER = 3;

  private static final int MOST_AUDITS = 3;

  /**
   * Excerpts are audited if they have this share of the round, and again if they were off by this
   * much of it.
   */
  private static final double NOTABLE_SHARE = 0.03;

  private static final int PROBES_WHEN_HEALTHY = 8;

  /** Where all excerpts take at most this work, contention off the critical path is probed too. */
  private static final long CHEAP_HOPS = 3_000_000;

  /** Where they take at most this, probing goes on to a finer tolerance. */
  private static final long TRIFLING_HOPS = 200_000;

  private static final double FINER = 0.06;

  private final Recorder recorder;
  private final PortClasses classes;
  private final Corrections corrections;
  private final Map<List<Integer>, PlayedRound> calmRounds = new HashMap<>();
  private final Map<List<Integer>, PortLoad> meanLoads = new HashMap<>();
  private RoundScripts scripts;

  /**
   * {@code maker} times the round, with the excerpts of some kinds of operation widened by a
   * factor. The audits keep to {@code auditHops}.
   */
  AuditedScripts(
      Function<Map<Task, Double>, RoundScripts> maker,
      FaultCalendar calendar,
      Recorder recorder,
      PortClasses classes,
      Corrections corrections,
      double auditHops) {
    this.recorder = recorder;
    this.classes = classes;
    this.corrections = corrections;
    double leftHops = auditHops;
    Map<Task, Double> widened = new HashMap<>();
    scripts = maker.apply(widened);
    PlayedRound round = play(calendar, List.of(), corrections);
    for (int audit = 0;
        audit < MOST_AUDITS && (audit == 0 || scripts.excerptError > NOTABLE_SHARE);
        audit++) {
      double roundPs = (double) round.takenPs;
      List<Task> kinds =
          List.copyOf(
              Maps.filterValues(round.inDoubtPs, ps -> ps > NOTABLE_SHARE * roundPs).keySet());
      double hops =
          scripts.operations().stream()
              .map(TimedOperation::healthy)
              .filter(timing -> kinds.contains(timing.operation().kind()))
              .mapToDouble(Timing::chunkHops)
              .sum();
      leftHops -= WIDER * hops;
      if (kinds.isEmpty() || leftHops < 0) {
        break;
      }
      kinds.forEach(kind -> widened.merge(kind, WIDER, (before, more) -> before * more));
      scripts = maker.apply(widened);
      round = play(calendar, List.of(), corrections);
      scripts.excerptError = Math.abs(roundPs / round.takenPs - 1);
    }
    calmRounds.put(List.of(), audited(round, calendar, List.of(), corrections));
  }

  static Corrections newCorrections(double probeHops, double auditHops) {
    return new Corrections(probeHops, Math.min(auditHops, PROBES_WHEN_HEALTHY * probeHops));
  }

  RoundScripts scripts() {
    return scripts;
  }

  /** For contention within the job. */
  Corrections corrections() {
    return corrections;
  }

  PlayedRound healthy() {
    return Objects.requireNonNull(calmRounds.get(List.<Integer>of()));
  }

  /** The round as it goes with no other job, under faults that neither come nor go. */
  PlayedRound alone(FaultCalendar calendar, List<Integer> acting) {
    return calmRounds.computeIfAbsent(
        acting,
        key -> {
          if (scripts.isSparedBy(calendar.faults(), acting)) {
            return healthy();
          }
          Corrections own = corrections.fork();
          return audited(play(calendar, acting, own), calendar, acting, own);
        });
  }

  /** What such rounds put on the ports, spread evenly over their time. */
  PortLoad meanLoad(FaultCalendar calendar, List<Integer> acting) {
    PlayedRound round = alone(calendar, acting);
    return meanLoads.computeIfAbsent(
        round.equals(healthy()) ? List.of() : acting,
        key -> {
          Timing heaviest =
              scripts.operations().stream()
                  .max(
                      Comparator.comparingDouble(
                          each -> each.operation().count() * each.healthy().longestPs()))
                  .map(TimedOperation::healthy)
                  .orElse(null);
          return new PortLoad(
              round.footprint(recorder.index()),
              (double) Math.max(1, round.takenPs),
              heaviest == null ? 1 : heaviest.streams(),
              recorder.stateUnder(
                  key.stream()
                      .map(position -> calendar.faults().get(position).settled())
                      .toList()));
        });
  }

  private PlayedRound audited(
      PlayedRound first, FaultCalendar calendar, List<Integer> acting, Corrections own) {
    PlayedRound round = first;
    // An operation that the round did not wait for may turn out to be the one that it does.
    long hops = scripts.operations().stream().mapToLong(each -> each.healthy().chunkHops()).sum();
    boolean cheap = hops <= CHEAP_HOPS;
    double tolerance = Corrections.TOLERANCE * (hops <= TRIFLING_HOPS ? FINER : 1);
    for (int audit = 0;
        audit < MOST_AUDITS
            && own.audit(
                cheap ? round.anyContention : round.contention(false),
                (double) round.takenPs,
                tolerance,
                recorder);
        audit++) {
      round = play(calendar, acting, own);
    }
    round.closeAudit(own, Optional.empty());
    return round;
  }

  private PlayedRound play(FaultCalendar calendar, List<Integer> acting, Corrections own) {
    RunningOperations running =
        new RunningOperations(calendar.frozenAt(acting), classes, Optional.empty());
    List<PlayedRound> played = new ArrayList<>();
    new RoundPlay(scripts, running, new RoundPlay.Player(0, 0, true, own), played::add).start();
    while (played.isEmpty()) {
      running.eventQueue().step();
    }
    return played.get(0);
  }
}
