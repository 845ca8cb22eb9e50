package weft.server.live;

import java.util.List;
import weft.scenario.spec.ScenarioSource;

/**
 * Stores each change of a run before it takes effect. If that fails it throws, and the change is
 * not made.
 */
public interface Journal {
  void keep(ScenarioSource source);

  /** Stores the two together, or neither. */
  default void keep(ScenarioSource source, List<Receipt> receipts) {
    keep(source);
  }

  /** Takes the status that the run should have if the server starts again. */
  default void keep(RunStatus status) {}
}
