package weft.experiment.weakest;

import java.util.function.Supplier;
import weft.fault.FaultType;
import weft.input.Words;
import weft.settings.Hocon;

/**
 * One thing that can fail.
 *
 * @param home the switch or GPU that it belongs to. Failures of one home add up fastest.
 * @param serves the first device below it. Parts that serve the same can stand in for each other.
 * @param bytes what it carries on the healthy cluster, or what its GPU sends over the fabric
 */
record Suspect(FaultType type, Supplier<String> target, int home, int serves, double bytes) {
  /** Its failure as an entry of a scenario's list: so long ago that routes have adapted. */
  String fault() {
    return "at = 0, settled = on, type = "
        + Words.of(type)
        + ", target = "
        + Hocon.quoted(target.get());
  }
}
