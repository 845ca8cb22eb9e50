package weft.engine.reuse.booking;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.engine.plan.ReusePlan;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.Attempt;
import weft.engine.reuse.sharing.PortClasses;
import weft.engine.reuse.timing.OperationClasses;
import weft.engine.reuse.timing.Recorder;
import weft.workload.core.JobStream;
import weft.workload.core.PlacedJob;

/**
 * The scripts of a run's jobs, with all that has been timed for them. They outlast a change of the
 * faults.
 */
public final class ScriptLibrary {
  /** The audits of all jobs may take the work of so many excerpts of the largest usual size. */
  private static final int AUDIT_EXCERPTS = 12;

  /** A probe of several operations is so many times as large as the excerpt of one. */
  private static final int PROBE_EXCERPTS = 3;

  private final RunPlan plan;
  private final Recorder recorder;
  private final PortClasses classes;
  private final Optional<OperationClasses> likeOperations;
  private final double probeHops;
  private final double auditHops;
  private final Map<List<Object>, AuditedScripts> known = new HashMap<>();
  private final Map<Integer, Corrections> byPattern = new HashMap<>();

  public ScriptLibrary(RunPlan plan, Recorder recorder) {
    this.plan = plan;
    this.recorder = recorder;
    classes = new PortClasses(recorder.index());
    probeHops =
        Math.min(
            ReusePlan.WHOLE_HOPS / 2.0, PROBE_EXCERPTS * plan.reuse().orElseThrow().excerptHops());
    auditHops =
        (double) AUDIT_EXCERPTS
            * plan.scenario().engine().excerptHops().orElse(ReusePlan.WHOLE_HOPS);
    likeOperations =
        plan.reuse().filter(ReusePlan::byClass).map(reuse -> new OperationClasses(auditHops / 4));
  }

  Recorder recorder() {
    return recorder;
  }

  PortClasses classes() {
    return classes;
  }

  /** A new table for contention between jobs. */
  Corrections newCorrections() {
    return new Corrections(probeHops, auditHops / (likeOperations.isPresent() ? 4 : 2));
  }

  /** A job gets the share of the audits that it has of the GPUs, unless they are made by class. */
  AuditedScripts of(PlacedJob job, Attempt attempt, boolean saves, FaultCalendar calendar) {
    boolean relocated = attempt.progress().relocated();
    // Only first steps come in the same order under any faults.
    Optional<OperationClasses> shared =
        likeOperations.filter(any -> job.earlier().isEmpty() && !saves);
    double ownAuditHops =
        likeOperations.isPresent() ? 0 : auditHops * job.gpus().size() / attempt.gpus().size();
    return known.computeIfAbsent(
        List.of(job.gpus(), relocated, saves, shared.isPresent()),
        key ->
            new AuditedScripts(
                widened ->
                    new RoundScripts(
                        job.scripted(),
                        saves,
                        job.gpus(),
                        relocated ? 1 : 0,
                        plan,
                        recorder,
                        shared,
                        widened),
                calendar,
                recorder,
                classes,
                AuditedScripts.newCorrections(probeHops, ownAuditHops),
                ownAuditHops));
  }

  /**
   * The step of a replayed job. Among very many, those of one pattern share what probes have found.
   */
  AuditedScripts of(JobStream.Work work, FaultCalendar calendar) {
    PlacedJob job = work.job();
    double ownAuditHops =
        likeOperations.isPresent()
            ? 0
            : auditHops / 2 / plan.workload().jobStream().orElseThrow().arrivals().size();
    return known.computeIfAbsent(
        List.of(job.gpus(), work.variant()),
        key ->
            new AuditedScripts(
                widened ->
                    new RoundScripts(
                        job.scripted(),
                        false,
                        job.gpus(),
                        work.variant(),
                        plan,
                        recorder,
                        likeOperations,
                        widened),
                calendar,
                recorder,
                classes,
                likeOperations.isPresent()
                    ? byPattern.computeIfAbsent(
                        work.pattern(), any -> AuditedScripts.newCorrections(probeHops, 0))
                    : AuditedScripts.newCorrections(probeHops, ownAuditHops),
                ownAuditHops));
  }
}
