package weft.experiment.campaign;

import com.google.common.primitives.Doubles;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import weft.scenario.spec.CampaignSpec;

/**
 * One seed's failures and repairs, as the stretches of time that they make. Checkpoints change none
 * of it, so one history serves every interval.
 */
final class FailureHistory {
  private final CampaignSpec spec;
  private final StepSpeeds speeds;
  private final int nodesPerRack;
  private final SplittableRandom random;
  private final List<Period> periods = new ArrayList<>();
  private final Map<CampaignSpec.Component, Integer> interruptions =
      new EnumMap<>(CampaignSpec.Component.class);
  private final Map<CampaignSpec.Damage, Integer> broken = new EnumMap<>(CampaignSpec.Damage.class);
  private final Queue<Repair> repairs =
      new PriorityQueue<>(Comparator.comparingDouble(Repair::atS));
  private Activity activity = Activity.RUNNING;
  private double nowS;
  private double readyS = Double.POSITIVE_INFINITY;

  /** The nodes that were missing when the job last started. */
  private int missingNodes;

  /** What the job is doing. */
  enum Activity {
    RUNNING,
    /** The job writes an extra checkpoint, so that it can restart on more nodes. */
    SAVING,
    RESTARTING,
    WAITING
  }

  /**
   * A time in which nothing changes. If it is {@code fatal}, it ends with the loss of unsaved work.
   */
  record Period(Activity activity, double seconds, StepSpeeds.Speed speed, boolean fatal) {}

  private record Repair(double atS, CampaignSpec.Damage damage) {}

  FailureHistory(
      CampaignSpec spec,
      StepSpeeds speeds,
      int nodesPerRack,
      double checkpointS,
      SplittableRandom random) {
    this.spec = spec;
    this.speeds = speeds;
    this.nodesPerRack = nodesPerRack;
    this.random = random;
    double failureS = gapS();
    while (nowS < spec.durationS()) {
      double repairS = repairs.isEmpty() ? Double.POSITIVE_INFINITY : repairs.element().atS();
      double nextS = Doubles.min(failureS, repairS, readyS, spec.durationS());
      if (nextS == failureS) {
        fail(nextS, drawFailure());
        failureS += gapS();
      } else if (nextS == repairS) {
        repair(nextS, checkpointS);
      } else {
        passUntil(nextS, false);
        moveOn();
      }
    }
  }

  List<Period> periods() {
    return periods;
  }

  int interruptions(CampaignSpec.Component component) {
    return interruptions.getOrDefault(component, 0);
  }

  private void fail(double atS, CampaignSpec.FailureRate failure) {
    CampaignSpec.Damage damage = failure.component().damage();
    boolean fatal = damage != CampaignSpec.Damage.SLOW_GPU && activity != Activity.WAITING;
    passUntil(atS, fatal);
    // Idle hardware is taken not to fail.
    if (activity != Activity.WAITING) {
      broken.merge(damage, 1, Integer::sum);
      repairs.add(new Repair(atS + failure.repairS(), damage));
    }
    if (fatal) {
      interruptions.merge(failure.component(), 1, Integer::sum);
      restart();
    }
  }

  private void repair(double atS, double checkpointS) {
    passUntil(atS, false);
    broken.merge(repairs.remove().damage(), -1, Integer::sum);
    if (activity == Activity.WAITING) {
      restart();
    } else if (activity == Activity.RUNNING && missingNodes > 0 && shortNodes() == 0) {
      activity = Activity.SAVING;
      readyS = nowS + checkpointS;
    }
  }

  private void moveOn() {
    if (activity == Activity.SAVING) {
      restart();
    } else {
      activity = Activity.RUNNING;
      missingNodes = shortNodes();
      readyS = Double.POSITIVE_INFINITY;
    }
  }

  private void restart() {
    boolean able =
        shortNodes() == 0
            || (spec.policy() == CampaignSpec.Policy.SHRINK && speeds.runsWithout(shortNodes()));
    activity = able ? Activity.RESTARTING : Activity.WAITING;
    readyS = able ? nowS + spec.restartS() : Double.POSITIVE_INFINITY;
  }

  private void passUntil(double endS, boolean fatal) {
    StepSpeeds.Speed speed =
        activity == Activity.RUNNING && endS > nowS
            ? speeds.of(
                new Degradation(
                    missingNodes,
                    count(CampaignSpec.Damage.LINK),
                    count(CampaignSpec.Damage.SLOW_GPU)))
            : StepSpeeds.Speed.STOPPED;
    periods.add(new Period(activity, endS - nowS, speed, fatal));
    nowS = endS;
  }

  private int shortNodes() {
    return Math.max(
        0,
        count(CampaignSpec.Damage.NODE)
            + count(CampaignSpec.Damage.RACK) * nodesPerRack
            - spec.spareNodes());
  }

  private int count(CampaignSpec.Damage damage) {
    return broken.getOrDefault(damage, 0);
  }

  private double gapS() {
    return random.nextExponential() / spec.failuresPerS();
  }

  private CampaignSpec.FailureRate drawFailure() {
    double draw = random.nextDouble() * spec.failuresPerS();
    for (CampaignSpec.FailureRate failure : spec.failureRates()) {
      draw -= failure.perS();
      if (draw < 0) {
        return failure;
      }
    }
    return Collections.max(
        spec.failureRates(), Comparator.comparingDouble(CampaignSpec.FailureRate::perS));
  }
}
