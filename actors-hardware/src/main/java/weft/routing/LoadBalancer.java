package weft.routing;

import java.util.function.IntPredicate;
import weft.port.Ports;

/** How a switch chooses among equal ports. */
public interface LoadBalancer {
  int NONE = -1;

  /**
   * Picks a usable slot among the {@code count} from {@code first} on; {@link #NONE} if there is
   * none.
   */
  int pick(int first, int count, int flowLabel, IntPredicate usable);

  /** Called when a port's backlog has changed. */
  default void onChange(Ports ports, int port) {}

  /** A number below {@code count}, from a hash. */
  static int below(int count, long hash) {
    return (int) (((hash >>> 32) * count) >>> 32);
  }
}
