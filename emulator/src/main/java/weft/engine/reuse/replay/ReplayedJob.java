package weft.engine.reuse.replay;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;
import weft.engine.reuse.booking.Ledger;
import weft.engine.reuse.booking.RepeatedSteps;
import weft.units.Time;
import weft.workload.core.JobStream;
import weft.workload.core.RoundSchedule;
import weft.workload.progress.ReplayLog;

/** A job on its GPUs, with what it has done since it was last booked. */
final class ReplayedJob {
  /** A stretch is booked when the job's pace has moved by this share. */
  private static final double LIKE_PACES = 0.05;

  final int number;
  final List<Integer> gpus;
  final long startPs;
  final Optional<JobStream.Work> work;
  final Map<ReplayedJob, Rival> rivals = new LinkedHashMap<>();

  /** The share by which its rivals lengthen its step, and by which that may be off. */
  double delay;

  double error;

  /** The delay that it was last measured to have, and the load of its rivals then. */
  double measuredDelay;

  double measuredLoad;

  /** Its own load, summed over the ports that others can use too. */
  double ownLoad;

  private final long durationPs;
  private RepeatedSteps.@Nullable TimedStep step;
  private double alonePs;
  private double wellPlacedPs;
  private long nowPs;
  private double steps;

  private long bookedPs;
  private long bookedSteps;
  private long stretchFromPs;
  private double stretchSteps;
  private double stretchAlonePs;
  private double stretchWellPlacedPs;
  private double stretchErrorPs;
  private final Map<Integer, ReplayLog.Interference> stretchRivals = new LinkedHashMap<>();

  /** Another job on its ports. */
  static final class Rival {
    /** That job's load on them, as a mean by this job's own. */
    final double load;

    final int device;
    final int port;

    /** The delay beside that job alone, if it was measured. */
    OptionalDouble delay = OptionalDouble.empty();

    Rival(double load, int device, int port) {
      this.load = load;
      this.device = device;
      this.port = port;
    }
  }

  ReplayedJob(
      int number,
      List<Integer> gpus,
      long startPs,
      long durationPs,
      Optional<JobStream.Work> work) {
    this.number = number;
    this.gpus = gpus;
    this.startPs = startPs;
    this.durationPs = durationPs;
    this.work = work;
    nowPs = startPs;
    bookedPs = startPs;
    stretchFromPs = startPs;
  }

  void setStep(RepeatedSteps.TimedStep timed, double takesPs, double packedPs) {
    step = timed;
    alonePs = takesPs;
    wellPlacedPs = Math.min(takesPs, packedPs);
  }

  RepeatedSteps.TimedStep step() {
    return Objects.requireNonNull(step);
  }

  double rivalsLoad() {
    return rivals.values().stream().mapToDouble(rival -> rival.load).sum();
  }

  /** When it will end, if its pace holds. */
  long endPs() {
    long allSteps = work.map(JobStream.Work::steps).orElse(RoundSchedule.FOREVER);
    return Math.min(
        durationPs == Time.NEVER_PS ? durationPs : startPs + durationPs,
        allSteps == RoundSchedule.FOREVER
            ? Time.NEVER_PS
            : (long) Math.ceil(nowPs + Math.max(0, allSteps - steps - 1e-9) * stepPs()));
  }

  /** Everything of it before this time has been booked. */
  long bookedPs() {
    return bookedPs;
  }

  /** Goes on at its pace until a time. */
  void advance(long toPs) {
    double spanPs = (double) (toPs - nowPs);
    nowPs = toPs;
    if (step == null || spanPs == 0) {
      return;
    }
    double more = spanPs / stepPs();
    steps += more;
    stretchSteps += more;
    stretchAlonePs += more * alonePs;
    stretchWellPlacedPs += more * wellPlacedPs;
    stretchErrorPs += error * spanPs;
    double pairDelays =
        rivals.values().stream().mapToDouble(rival -> rival.delay.orElse(Double.NaN)).sum();
    double load = rivalsLoad();
    rivals.forEach(
        (other, rival) -> {
          double share =
              pairDelays > 0 ? rival.delay.orElseThrow() / pairDelays : rival.load / load;
          stretchRivals.merge(
              other.number,
              new ReplayLog.Interference(
                  number,
                  other.number,
                  spanPs,
                  1 + rival.delay.orElse(share * delay),
                  rival.delay.isPresent(),
                  share * more * alonePs * delay,
                  rival.device,
                  rival.port),
              ReplayLog.Interference::and);
        });
  }

  /** Whether its pace is no longer that of the stretch so far. */
  boolean hasNewPace() {
    return stretchSteps > 0
        && Math.abs(stepPs() * stretchSteps / (nowPs - stretchFromPs) - 1) > LIKE_PACES;
  }

  /** Books the steps that it has finished, and begins a new stretch. */
  void book(Ledger ledger, ReplayRecord record) {
    long finished = (long) (steps + 1e-6);
    if (finished > bookedSteps) {
      step()
          .book(
              ledger,
              bookedPs,
              nowPs,
              finished - bookedSteps,
              stretchErrorPs / Math.max(1, nowPs - stretchFromPs));
    }
    bookedPs = finished > bookedSteps || step == null ? nowPs : bookedPs;
    bookedSteps = finished;
    record.add(
        new ReplayRecord.Stretch(
            number,
            stretchFromPs,
            nowPs,
            stretchSteps,
            stretchAlonePs,
            stretchWellPlacedPs,
            List.copyOf(stretchRivals.values())));
    stretchFromPs = nowPs;
    stretchSteps = 0;
    stretchAlonePs = 0;
    stretchWellPlacedPs = 0;
    stretchErrorPs = 0;
    stretchRivals.clear();
  }

  private double stepPs() {
    return alonePs * (1 + delay);
  }
}
