package weft.analysis.diagnosis;

import java.util.Optional;
import weft.analysis.result.Result;
import weft.workload.core.WorkloadReport;

/**
 * What a job gains in another run, which lacks some of its faults.
 *
 * @param share of the time that the job's causes explain
 * @param ps of the job's own time
 * @param rescues whether the job completes only there
 */
record Gain(double share, double ps, boolean rescues) {
  static final Gain NONE = new Gain(0, 0, false);

  /** With fewer steps than these, a run that is stopped cannot show a gain of 5%. */
  private static final int FEWEST_STEPS = 20;

  /**
   * The first of those faults struck at {@code struckPs}. Empty if the two runs cannot be compared.
   */
  static Optional<Gain> of(JobAccount with, JobAccount without, long struckPs) {
    double savedPs = (double) Math.max(0, with.timePs() - without.timePs());
    if (with.completed()) {
      return Optional.of(
          without.completed()
              ? new Gain(
                  Math.max(0, 1 - without.explainedPs() / Math.max(1, with.explainedPs())),
                  savedPs,
                  false)
              : NONE);
    }
    if (with.status().equals(Result.CANCELLED) && with.ownCauses().isEmpty()) {
      return forSameWork(with, without).map(ps -> of(with, with.timePs() - ps, false));
    }
    boolean rescues =
        !with.status().equals(Result.CANCELLED)
            && (without.completed() || without.status().equals(Result.CANCELLED));
    // Nothing that a job did after the fault that ended it was of any use.
    return with.status().equals(Result.CANCELLED)
        ? Optional.empty()
        : Optional.of(
            of(
                with,
                rescues
                    ? Math.max(
                        savedPs, (double) (with.timePs() - Math.max(0, struckPs - with.startPs())))
                    : savedPs,
                rescues));
  }

  Gain times(double factor) {
    return new Gain(factor * share, factor * ps, false);
  }

  private static Gain of(JobAccount job, double ps, boolean rescues) {
    return new Gain(Math.max(0, ps) / Math.max(1, job.timePs()), Math.max(0, ps), rescues);
  }

  /** How long the other run took for the work that a stopped one got done. */
  private static Optional<Double> forSameWork(JobAccount with, JobAccount without) {
    double done =
        with.report()
            .flatMap(WorkloadReport::workDone)
            .map(WorkloadReport.WorkDone::amount)
            .orElse(0.0);
    return without
        .report()
        .flatMap(WorkloadReport::workDone)
        .filter(work -> work.count() >= FEWEST_STEPS)
        .map(work -> without.timePs() * done / work.amount());
  }
}
