package weft.experiment.campaign;

import java.util.EnumMap;
import java.util.Map;

/** Where one history's time went, with checkpoints at one interval. */
final class TimeBudget {
  /** The uses of time, which add up to the campaign's duration. */
  enum Use {
    USEFUL,
    CHECKPOINTS,
    LOST_WORK,
    RESTARTS,
    REPAIRS,
    SHRUNK,
    DEGRADED,
    GIVEN_UP
  }

  private final double intervalS;
  private final double cycleS;
  private final Map<Use, Double> spentS = new EnumMap<>(Use.class);

  /** Since the last checkpoint was complete: the time, and the progress at the whole job's pace. */
  private double phaseS;

  private double unsavedS;

  /** The progress in the checkpoint that is still being written. */
  private double writingS;

  private final double backgroundS;

  /** For how long a checkpoint stops the job, and how much later it is complete. */
  record Saving(double stallS, double backgroundS) {}

  TimeBudget(FailureHistory history, StepSpeeds speeds, double intervalS, Saving saving) {
    backgroundS = saving.backgroundS;
    this.intervalS = intervalS;
    this.cycleS = intervalS + saving.stallS;
    for (FailureHistory.Period period : history.periods()) {
      if (period.activity() == FailureHistory.Activity.RUNNING) {
        run(period.seconds(), period.working().map(speeds::of).orElse(StepSpeeds.Speed.STOPPED));
      } else if (period.activity() == FailureHistory.Activity.SAVING) {
        add(Use.CHECKPOINTS, period.seconds());
      } else {
        if (!history.isElastic()) {
          settle(Use.USEFUL);
        }
        add(
            switch (period.activity()) {
              case WAITING -> Use.REPAIRS;
              case GIVEN_UP -> Use.GIVEN_UP;
              default -> Use.RESTARTS;
            },
            period.seconds());
      }
      if (period.loss() == FailureHistory.Loss.UNSAVED_WORK) {
        settle(Use.LOST_WORK);
      } else if (period.loss() == FailureHistory.Loss.STEP) {
        // On average, half of the step under way is done.
        double lostS = Math.min(unsavedS, StepSpeeds.stepS(speeds.healthy()) / 2);
        add(Use.LOST_WORK, lostS);
        unsavedS -= lostS;
      }
    }
    settle(Use.USEFUL);
  }

  double spentS(Use use) {
    return spentS.getOrDefault(use, 0.0);
  }

  private void run(double seconds, StepSpeeds.Speed speed) {
    double endS = phaseS + seconds;
    double cycles = Math.floor(endS / cycleS);
    double lastWorkS = Math.min(intervalS, endS - cycles * cycleS);
    double workS = cycles * intervalS + lastWorkS - Math.min(intervalS, phaseS);
    add(Use.CHECKPOINTS, seconds - workS);
    add(Use.SHRUNK, workS * (1 - speed.size()));
    add(Use.DEGRADED, workS * (speed.size() - speed.progress()));
    unsavedS += workS * speed.progress();
    if (cycles > 0) {
      double savedS = unsavedS - lastWorkS * speed.progress();
      double latestS = cycles > 1 ? intervalS * speed.progress() : savedS;
      add(Use.USEFUL, writingS + savedS - latestS);
      writingS = latestS;
      unsavedS = lastWorkS * speed.progress();
    }
    phaseS = endS - cycles * cycleS;
    if (phaseS >= backgroundS) {
      add(Use.USEFUL, writingS);
      writingS = 0;
    }
  }

  private void settle(Use use) {
    add(use, unsavedS + writingS);
    unsavedS = 0;
    writingS = 0;
    phaseS = 0;
  }

  private void add(Use use, double seconds) {
    spentS.merge(use, seconds, Double::sum);
  }
}
