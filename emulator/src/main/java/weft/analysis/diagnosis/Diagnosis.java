package weft.analysis.diagnosis;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.analysis.result.Result;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.WorkloadReport;

/** How far each job of a run was from its ideal, and why. */
public final class Diagnosis {
  private final Scenario scenario;
  private final List<JobAccount> jobs;
  private final List<FaultCosts> costs = new ArrayList<>();
  private final List<WorkloadReport.JobFindings> findings = new ArrayList<>();

  /**
   * With {@code trials}, faults cost what those show, and the rest of a job's time is divided as in
   * its run without faults.
   */
  public Diagnosis(Scenario scenario, List<JobAccount> jobs, Optional<FaultTrials> trials) {
    this.scenario = scenario;
    this.jobs = jobs;
    for (JobAccount job : jobs) {
      int number = costs.size();
      Optional<FaultCosts> measured =
          trials.flatMap(runs -> FaultCosts.measured(number, job, runs));
      costs.add(measured.orElseGet(() -> FaultCosts.estimated(job)));
      findings.add(
          explain(
              job,
              costs.get(number),
              measured.isPresent() && !job.status().equals(Result.DEADLOCK)
                  ? trials.orElseThrow().healthy(number)
                  : job));
    }
  }

  /**
   * A result with this diagnosis in place of any that it had. That of the run is that of the job
   * which ends last.
   */
  public Result enterIn(Result result) {
    int last = JobAccount.lastOf(jobs);
    JobAccount job = jobs.get(last);
    WorkloadReport.JobFindings own = findings.get(last);
    Double idealUs = own.idealUs();
    double part =
        idealUs == null ? 1 : (double) job.timePs() / Math.max(1, job.startPs() + job.timePs());
    return result.explained(
        job.name().isEmpty()
            ? own
            : new WorkloadReport.JobFindings(
                idealUs == null ? null : WorkloadReport.rounded(idealUs + job.startPs() / 1e6),
                own.findings().stream().map(finding -> finding.ofRun(job.name(), part)).toList()),
        findings,
        IntStream.range(0, result.faults().size())
            .mapToObj(fault -> priced(result.faults().get(fault), fault))
            .toList());
  }

  /** A fault's cost is that of the job which it delayed most. */
  private Result.FaultReport priced(Result.FaultReport report, int fault) {
    IntFunction<Gain> gain = job -> costs.get(job).byFault().getOrDefault(fault, Gain.NONE);
    int worst =
        IntStream.range(0, jobs.size())
            .boxed()
            .max(
                Comparator.comparingDouble(
                    job ->
                        Math.max(
                            gain.apply(job).ps(),
                            gain.apply(job).share() * jobs.get(job).explainedPs())))
            .orElseThrow();
    JobAccount job = jobs.get(worst);
    boolean measured = costs.get(worst).measured().contains(fault);
    boolean serves = job.ownCauses().isPresent();
    if (serves && !measured) {
      return report;
    }
    Gain own = gain.apply(worst);
    return report.costing(
        new Result.FaultCost(
            microsOf(own.ps()),
            serves ? microsOf(own.share() * job.explainedPs()) : null,
            measured,
            job.name().isEmpty() || own.share() == 0 ? null : job.name()));
  }

  private WorkloadReport.JobFindings explain(JobAccount job, FaultCosts own, JobAccount rest) {
    double wholePs = Math.max(1, job.explainedPs());
    boolean deadlocked = job.status().equals(Result.DEADLOCK);
    double restPs = rest.explainedPs() * (1 - rest.faultShare());
    double factor = deadlocked ? 1 : Math.max(0, 1 - own.share()) * wholePs / Math.max(1, restPs);
    return new WorkloadReport.JobFindings(
        job.ownCauses().isPresent() ? null : microsOf(factor * rest.idealPs()),
        Stream.concat(
                deadlocked ? Stream.of() : new FaultFindings(scenario, job, own).all().stream(),
                new CauseFindings(scenario, rest).all(factor, wholePs).stream())
            .filter(finding -> finding.share() > 0)
            .sorted(Comparator.comparingDouble(finding -> -finding.share()))
            .toList());
  }

  private static double microsOf(double ps) {
    return new Time(Math.round(ps)).micros();
  }
}
