package weft.traffic;

import java.util.List;

/** A set of flows. A pattern makes a GPU's flows on demand, so no JVM holds them all. */
public interface Traffic {
  long flowCount();

  /** The payload of all flows; a double, because a pattern's can pass 2^63. */
  double totalBytes();

  /** The flows that a GPU sends. */
  List<Flow> from(int gpu);

  /** The flow with this id. */
  Flow flow(long id);

  default List<Trigger> triggers() {
    return List.of();
  }
}
