package weft.experiment.campaign;

import com.google.common.collect.ContiguousSet;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import com.google.common.primitives.Doubles;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import weft.engine.recovery.RestartRule;
import weft.scenario.spec.CampaignSpec;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.units.Time;

/**
 * One life of a job, as the stretches of time that its failures and repairs make. It goes as in a
 * run: the job hangs until its watchdog fires, gets its GPUs by the {@link RestartRule}, and
 * restarts. Checkpoints change none of it, so one history serves every interval.
 */
final class FailureHistory {
  private final CampaignSpec.Restarts times;

  private final RestartRule rule;
  private final double checkpointS;
  private final List<Period> periods = new ArrayList<>();
  private final Multiset<CampaignSpec.Component> interruptions =
      EnumMultiset.create(CampaignSpec.Component.class);
  private Activity activity = Activity.RUNNING;
  private BitSet held;
  private int heldGpus;
  private boolean keepsState = true;
  private int restartsLeft;
  private double nowS;

  /**
   * When the activity ends by itself or, while a shrunk job runs, when it first looks whether it
   * can grow.
   */
  private double dueS = Double.POSITIVE_INFINITY;

  /** What the job is doing. */
  enum Activity {
    RUNNING,
    HANGING,
    /** The job writes an extra checkpoint, so that it can restart on more GPUs. */
    SAVING,
    RESTARTING,
    WAITING,
    GIVEN_UP
  }

  /** A time in which nothing changes. It is {@code working} if the job runs in it. */
  record Period(Activity activity, double seconds, Optional<Degradation> working, Loss loss) {}

  /** What is lost at the end of a period. */
  enum Loss {
    NOTHING,
    /** An elastic job has other replicas, which keep its state. */
    STEP,
    UNSAVED_WORK
  }

  FailureHistory(Scenario scenario, CampaignSpec spec, double checkpointS, Failures failures) {

    this.checkpointS = checkpointS;
    times = spec.restarts();
    Topology topology = scenario.cluster().topology();
    List<Integer> home =
        scenario
            .workload()
            .placement()
            .orElse(ContiguousSet.closedOpen(0, scenario.ranks()).asList());
    rule =
        new RestartRule(
            times.policy(),
            scenario.workload(),
            RestartRule.setOf(home),
            times.spareGpus(),
            topology);
    held = rule.working(home);
    heldGpus = held.cardinality();
    restartsLeft = scenario.recovery().mostRestarts().orElse(Integer.MAX_VALUE);
    Hardware hardware =
        new Hardware(Math.max(topology.gpus(), scenario.ranks() + times.spareGpus()));
    double convergenceS = Time.seconds((double) scenario.recovery().convergedAfterPs());
    while (nowS < spec.durationS()) {
      double nextS = Doubles.min(failures.nextS(), hardware.nextRepairS(), dueS, spec.durationS());
      if (nextS == failures.nextS()) {
        fail(nextS, failures, hardware, convergenceS);
      } else if (nextS == hardware.nextRepairS()) {
        passUntil(nextS, Loss.NOTHING, hardware);
        hardware.repairNext();
        onRepair(hardware);
      } else {
        passUntil(nextS, Loss.NOTHING, hardware);
        moveOn(hardware);
      }
    }
  }

  boolean isElastic() {
    return times.policy() == RecoverySpec.Policy.ELASTIC;
  }

  List<Period> periods() {
    return periods;
  }

  int interruptions(CampaignSpec.Component component) {
    return interruptions.count(component);
  }

  /** A repair counts once the whole fabric knows of it. */
  private void fail(double atS, Failures failures, Hardware hardware, double convergenceS) {
    Failures.Failure failure = failures.take(held);
    boolean idle = activity == Activity.WAITING || activity == Activity.GIVEN_UP;
    boolean stops =
        !idle
            && failure.component().damage() != CampaignSpec.Damage.SLOW_GPU
            && (failures.areDrawn() || failure.gpus().stream().anyMatch(held::get));
    BitSet left = (BitSet) held.clone();
    failure.gpus().forEach(left::clear);
    boolean survives = isElastic() && rule.choose(held, rule.inService(left)).isPresent();
    keepsState &= !stops || survives;
    passUntil(atS, stops ? lossIf(survives) : Loss.NOTHING, hardware);
    if (!(idle && failures.areDrawn())) {
      hardware.suffer(
          failure, atS + failure.repairS() + convergenceS + (isElastic() ? times.restartS() : 0));
    }
    if (stops) {
      interruptions.add(failure.component());
      if (activity == Activity.RUNNING) {
        begin(Activity.HANGING, times.watchdogS());
      }
    }
  }

  private Loss lossIf(boolean survives) {
    if (survives) {
      return activity == Activity.RUNNING ? Loss.STEP : Loss.NOTHING;
    }
    return isElastic() || activity == Activity.RUNNING ? Loss.UNSAVED_WORK : Loss.NOTHING;
  }

  private void onRepair(Hardware hardware) {
    if (activity == Activity.WAITING) {
      restart(hardware);
    } else if (activity == Activity.RUNNING && Double.isInfinite(dueS)) {
      growIfItCan(hardware);
    }
  }

  private void moveOn(Hardware hardware) {
    switch (activity) {
      case HANGING -> {
        if (restartsLeft-- > 0) {
          restart(hardware);
        } else {
          begin(Activity.GIVEN_UP, Double.POSITIVE_INFINITY);
        }
      }
      case SAVING -> begin(Activity.RESTARTING, times.restartS());
      case RESTARTING -> {
        BitSet lost = (BitSet) held.clone();
        lost.andNot(hardware.alive());
        if (lost.isEmpty()) {
          begin(
              Activity.RUNNING,
              rule.isShrunk(heldGpus) ? times.watchdogS() : Double.POSITIVE_INFINITY);
        } else {
          begin(Activity.HANGING, times.watchdogS());
        }
      }
      default -> {
        dueS = Double.POSITIVE_INFINITY;
        growIfItCan(hardware);
      }
    }
  }

  private void restart(Hardware hardware) {
    Optional<BitSet> chosen = rule.choose(held, rule.inService(hardware.alive()));
    chosen.ifPresentOrElse(
        gpus -> {
          hold(gpus);
          begin(
              Activity.RESTARTING, isElastic() && keepsState ? times.regroupS() : times.restartS());
          keepsState = true;
        },
        () -> begin(Activity.WAITING, Double.POSITIVE_INFINITY));
  }

  private void growIfItCan(Hardware hardware) {
    if (rule.isShrunk(heldGpus)
        && rule.grows(heldGpus, hardware.alive(), hardware.aliveOnceRepaired())) {
      hold(rule.choose(held, rule.inService(hardware.alive())).orElseThrow());
      if (isElastic()) {
        passUntil(nowS, Loss.STEP, hardware);
      }
      begin(
          isElastic() ? Activity.RESTARTING : Activity.SAVING,
          isElastic() ? times.regroupS() : checkpointS);
    }
  }

  private void hold(BitSet gpus) {
    held = gpus;
    heldGpus = gpus.cardinality();
  }

  private void begin(Activity next, double seconds) {
    activity = next;
    dueS = nowS + seconds;
  }

  private void passUntil(double endS, Loss loss, Hardware hardware) {
    Optional<Degradation> working =
        activity == Activity.RUNNING && endS > nowS
            ? Optional.of(
                new Degradation(
                    heldGpus,
                    hardware.count(CampaignSpec.Damage.LINK),
                    hardware.count(CampaignSpec.Damage.SLOW_GPU)))
            : Optional.empty();
    periods.add(new Period(activity, endS - nowS, working, loss));
    nowS = endS;
  }
}
