package weft.analysis.result;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One reason why a run took longer than its ideal.
 *
 * @param target a device or link; empty if none is to blame
 * @param share of the run's time
 * @param advice empty if there is none
 * @param settings the advice as {@code key=value}, if it can be put so
 */
public record Finding(
    String cause,
    String target,
    double share,
    String detail,
    String advice,
    @Nullable List<String> settings) {
  /** Smaller findings are left out of summaries. */
  public static final double LEAST_SHOWN = 0.01;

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
