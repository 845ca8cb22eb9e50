package weft.traffic;

import java.util.List;

/**
 * Starts flows when other flows end.
 *
 * @param count the activations that a barrier waits for
 * @param targets the flows that wait for it, in the file's order
 */
public record Trigger(Kind kind, int count, List<Flow> targets) {
  /** How activations start the targets. */
  public enum Kind {
    /** The first activation starts them all. */
    ONESHOT,
    /** Each activation starts the next one. */
    MULTISHOT,
    /** The last of {@code count} activations starts them all. */
    BARRIER
  }

  /** The flows that start at the given activation, counted from 1. */
  public List<Flow> startedBy(int activation) {
    return switch (kind) {
      case ONESHOT -> activation == 1 ? targets : List.of();
      case BARRIER -> activation == count ? targets : List.of();
      case MULTISHOT ->
          activation <= targets.size() ? List.of(targets.get(activation - 1)) : List.of();
    };
  }
}
