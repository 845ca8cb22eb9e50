package weft.campaign;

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
import weft.scenario.CampaignSpec;

/**
 * One seed's failures and repairs, as the stretches of time that they make. Checkpoints change none
 * of it, so one history serves every interval.
 */
final class History {
  private final CampaignSpec spec;
  private final Paces paces;
  private final int nodesPerRack;
  private final SplittableRandom random;
  private final List<Stretch> stretches = new ArrayList<>();
  private final Map<CampaignSpec.Component, Integer> interruptions =
      new EnumMap<>(CampaignSpec.Component.class);
  private final Map<CampaignSpec.Damage, Integer> broken = new EnumMap<>(CampaignSpec.Damage.class);
  private final Queue<Repair> repairs =
      new PriorityQueue<>(Comparator.comparingDouble(Repair::atS));
  private Activity activity = Activity.RUNNING;
  private double nowS;
  private double readyS = Double.POSITIVE_INFINITY;

  /** Those that the job did without when it last started. */
  private int missingNodes;

  /** What the job is doing. */
  enum Activity {
    RUNNING,
    /** It writes a checkpoint out of turn, to grow again. */
    SAVING,
    RESTARTING,
    WAITING
  }

  /**
   * A time in which nothing changes. If it is {@code fatal}, it ends with the loss of unsaved work.
   */
  record Stretch(Activity activity, double seconds, Paces.Pace pace, boolean fatal) {}

  private record Repair(double atS, CampaignSpec.Damage damage) {}

  History(
      CampaignSpec spec,
      Paces paces,
      int nodesPerRack,
      double checkpointS,
      SplittableRandom random) {
    this.spec = spec;
    this.paces = paces;
    this.nodesPerRack = nodesPerRack;
    this.random = random;
    double failureS = gapS();
    while (nowS < spec.durationS()) {
      double repairS = repairs.isEmpty() ? Double.POSITIVE_INFINITY : repairs.element().atS();
      double nextS = Doubles.min(failureS, repairS, readyS, spec.durationS());
      if (nextS == failureS) {
        fail(nextS, drawHazard());
        failureS += gapS();
      } else if (nextS == repairS) {
        repair(nextS, checkpointS);
      } else {
        passUntil(nextS, false);
        moveOn();
      }
    }
  }

  List<Stretch> stretches() {
    return stretches;
  }

  int interruptions(CampaignSpec.Component component) {
    return interruptions.getOrDefault(component, 0);
  }

  private void fail(double atS, CampaignSpec.Hazard hazard) {
    CampaignSpec.Damage damage = hazard.component().damage();
    boolean fatal = damage != CampaignSpec.Damage.SLOW_GPU && activity != Activity.WAITING;
    passUntil(atS, fatal);
    // Idle hardware is taken not to fail.
    if (activity != Activity.WAITING) {
      broken.merge(damage, 1, Integer::sum);
      repairs.add(new Repair(atS + hazard.repairS(), damage));
    }
    if (fatal) {
      interruptions.merge(hazard.component(), 1, Integer::sum);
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
            || (spec.policy() == CampaignSpec.Policy.SHRINK && paces.runsWithout(shortNodes()));
    activity = able ? Activity.RESTARTING : Activity.WAITING;
    readyS = able ? nowS + spec.restartS() : Double.POSITIVE_INFINITY;
  }

  private void passUntil(double endS, boolean fatal) {
    Paces.Pace pace =
        activity == Activity.RUNNING && endS > nowS
            ? paces.of(
                new Condition(
                    missingNodes,
                    count(CampaignSpec.Damage.LINK),
                    count(CampaignSpec.Damage.SLOW_GPU)))
            : Paces.Pace.STOPPED;
    stretches.add(new Stretch(activity, endS - nowS, pace, fatal));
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

  private CampaignSpec.Hazard drawHazard() {
    double draw = random.nextDouble() * spec.failuresPerS();
    for (CampaignSpec.Hazard hazard : spec.hazards()) {
      draw -= hazard.perS();
      if (draw < 0) {
        return hazard;
      }
    }
    return Collections.max(spec.hazards(), Comparator.comparingDouble(CampaignSpec.Hazard::perS));
  }
}
