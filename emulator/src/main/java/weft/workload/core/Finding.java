package weft.workload.core;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One reason why a job took longer than its ideal.
 *
 * @param target a device or link; empty if none is to blame
 * @param share of the job's time, or in the diagnosis of a run, of the run's
 * @param overlap the part of that share which another fault's finding has too
 * @param job the name of one of several
 * @param faults the positions of those that are to blame
 * @param advice empty if there is none
 * @param settings the advice as {@code key=value}, if it can be put so
 */
public record Finding(
    String cause,
    String target,
    double share,
    @Nullable Double overlap,
    @Nullable String job,
    @Nullable List<Integer> faults,
    String detail,
    String advice,
    @Nullable List<String> settings) {
  /** Smaller findings are left out of summaries. */
  public static final double LEAST_SHOWN = 0.01;

  private static final double SHARE_STEPS = 1e6;

  /** Rounded down, so that the shares never add up to more than the whole. */
  public Finding {
    share = Math.floor(SHARE_STEPS * share + 1e-6) / SHARE_STEPS;
    overlap = overlap == null ? null : Math.min(share, WorkloadReport.rounded(overlap));
  }

  /** The share that no other finding has. These add up, with the ideal, to the whole. */
  public double ownShare() {
    return share - (overlap == null ? 0 : overlap);
  }

  /** This finding of a job, as one of a run that the job took a part of. */
  public Finding ofRun(String jobName, double part) {
    return new Finding(
        cause,
        target,
        part * share,
        overlap == null ? null : part * overlap,
        jobName,
        faults,
        detail,
        advice,
        settings);
  }

  /** The finding as one line of text. */
  public String describe() {
    return String.format(
        Locale.ROOT,
        "%.0f%% %s%s: %s",
        100 * share,
        cause,
        target.isEmpty() ? "" : " at " + target,
        detail);
  }
}
