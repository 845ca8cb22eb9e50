package weft.analysis.result;

import java.util.Locale;

/**
 * One reason why a run took longer than its ideal.
 *
 * @param target a device or link; empty if none is to blame
 * @param share of the run's time
 */
public record Finding(String cause, String target, double share, String detail, String advice) {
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
