package weft.routing;

import java.util.function.IntPredicate;
import weft.port.Port;

/** How a switch chooses among equal ports. */
public interface LoadBalancer {
  int NONE = -1;

  /** One of {@code count} places of a route from {@code first} that is usable, if there is any. */
  int pick(int first, int count, int flowLabel, IntPredicate usable);

  /** Hears that a port's backlog has changed. */
  default void onChange(Port port) {}

  /** A number below {@code count}, from a hash. */
  static int below(int count, long hash) {
    return (int) (((hash >>> 32) * count) >>> 32);
  }
}
