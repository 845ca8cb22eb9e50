package weft.engine.reuse.replay;

import com.google.common.collect.ContiguousSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import weft.engine.core.RunEnding;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.UsableGpus;
import weft.engine.reuse.booking.Ledger;
import weft.engine.reuse.booking.RepeatedSteps;
import weft.engine.reuse.booking.ScriptLibrary;
import weft.engine.reuse.excerpt.ExcerptRunner;
import weft.engine.reuse.route.PortIndex;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.JobStream;
import weft.workload.core.WorkloadOutcome;

/** Takes a replay from each change to the next: a job comes or goes, or a fault does. */
public final class Replayer {
  /**
   * Every job is booked at least so often in the replay's expected time, so that the clock can
   * follow.
   */
  private static final int BOOKINGS = 50;

  private final Scenario scenario;
  private final JobStream jobs;
  private final Ledger ledger;
  private final ReplayRecord record;
  private final JobQueue queue;
  private final RepeatedSteps steps;
  private final JointSteps joint;
  private final JobDelays delays;
  private final HealthTimeline health;
  private final NavigableSet<Long> faultChangesPs = new TreeSet<>(Set.of(0L));
  private final List<ReplayedJob> running = new ArrayList<>();
  private final long bookingPs;
  private List<Integer> acting = List.of();
  private BitSet usable = new BitSet();
  private long nowPs;
  private long lastEndPs;
  private boolean failedToStart;

  public Replayer(
      RunPlan plan,
      ExcerptRunner runner,
      ScriptLibrary library,
      Ledger ledger,
      ReplayRecord record) {
    this.ledger = ledger;
    this.record = record;
    scenario = plan.scenario();
    jobs = plan.workload().jobStream().orElseThrow();
    queue = new JobQueue(jobs, scenario);
    steps = new RepeatedSteps(scenario, library, jobs.arrivals().size());
    joint = new JointSteps(plan, runner, steps);
    delays = new JobDelays(plan, joint, steps, new PortIndex(plan));
    health = new HealthTimeline(plan.topology(), scenario.faults());
    scenario
        .faults()
        .forEach(
            fault -> faultChangesPs.addAll(List.of(Math.max(0, fault.onsetPs()), fault.endPs())));
    bookingPs = plan.workload().expectedEndPs() / BOOKINGS;
  }

  /** Deals with the next change. Returns false if there is none. */
  public boolean step() {
    if (nowPs > RunPlan.LONGEST_PS) {
      return false;
    }
    List.copyOf(running).stream()
        .filter(job -> job.endPs() <= nowPs)
        .forEach(job -> end(job, WorkloadOutcome.COMPLETED));
    if (faultChangesPs.contains(nowPs)) {
      takeFaults();
    }
    queue.start(nowPs, running, usable).forEach(this::start);
    delays.update(faults(), queue.arrivedShare());
    running.stream()
        .filter(
            job ->
                job.hasNewPace() || (nowPs > job.bookedPs() && nowPs - job.bookedPs() >= bookingPs))
        .forEach(job -> job.book(ledger, record));
    long nextPs =
        running.stream().mapToLong(ReplayedJob::endPs).reduce(queue.nextArrivalPs(), Math::min);
    // A job that failed as it started has left GPUs to those that wait.
    nextPs = failedToStart ? nowPs : nextPs;
    failedToStart = false;
    if (nextPs != Time.NEVER_PS || !running.isEmpty() || queue.hasWaiting()) {
      nextPs =
          Math.min(nextPs, Objects.requireNonNullElse(faultChangesPs.higher(nowPs), Time.NEVER_PS));
    }
    if (nextPs == Time.NEVER_PS && running.isEmpty()) {
      ledger.end(RunEnding.Kind.FINISHED, lastEndPs, lastEndPs);
    } else {
      advance(Math.min(nextPs, RunPlan.LONGEST_PS + 1));
    }
    return true;
  }

  private void advance(long toPs) {
    nowPs = toPs;
    running.forEach(job -> job.advance(toPs));
    if (toPs > RunPlan.LONGEST_PS) {
      running.forEach(job -> job.book(ledger, record));
      ledger.knownUntil(Time.NEVER_PS);
    } else {
      ledger.knownUntil(
          running.stream().mapToLong(ReplayedJob::bookedPs).reduce(toPs - 1, Math::min));
    }
  }

  private void start(int number, List<Integer> gpus) {
    ReplayedJob job =
        new ReplayedJob(
            number,
            gpus,
            nowPs,
            jobs.arrivals().get(number).durationPs(),
            jobs.workOn(number, gpus));
    record.note(job, WorkloadOutcome.CANCELLED, Time.NEVER_PS);
    running.add(job);
    if (!time(job)) {
      end(job, WorkloadOutcome.FAILED);
      failedToStart = true;
    }
  }

  /** Times its step under the faults of now. Returns false if that never ends. */
  private boolean time(ReplayedJob job) {
    if (job.work.isPresent()) {
      RepeatedSteps.TimedStep step = steps.of(job.number, job.work.get(), acting);
      if (step.alonePs() == Time.NEVER_PS) {
        return false;
      }
      JobStream.Work packed =
          jobs.workOn(job.number, ContiguousSet.closedOpen(0, job.gpus.size()).asList())
              .orElseThrow();
      double packedPs = joint.alonePs(packed, steps.of(job.number, packed, List.of()), List.of());
      job.setStep(step, joint.alonePs(job.work.get(), step, faults()), packedPs);
      delays.add(job);
    }
    return true;
  }

  private void end(ReplayedJob job, String status) {
    job.book(ledger, record);
    record.note(job, status, nowPs);
    running.remove(job);
    delays.remove(job);
    queue.release(job.gpus);
    lastEndPs = nowPs;
  }

  /**
   * A job fails with any of its GPUs. On a node that is drained it runs to its end, as under Slurm.
   */
  private void takeFaults() {
    List<Fault> all = scenario.faults();
    acting =
        IntStream.range(0, all.size())
            .filter(
                at ->
                    all.get(at).onsetPs() <= nowPs
                        && nowPs < all.get(at).endPs()
                        && !all.get(at).type().killsGpus())
            .boxed()
            .toList();
    usable = UsableGpus.at(scenario, health, nowPs);
    running.forEach(delays::remove);
    for (ReplayedJob job : List.copyOf(running)) {
      job.book(ledger, record);
      if (job.gpus.stream().anyMatch(gpu -> health.gpuDown(gpu, nowPs)) || !time(job)) {
        end(job, WorkloadOutcome.FAILED);
      }
    }
  }

  private List<Fault> faults() {
    return acting.stream().map(at -> scenario.faults().get(at).settled()).toList();
  }
}
