package weft.routing;

import java.util.function.IntPredicate;
import weft.event.Hash;
import weft.event.Timeline;
import weft.port.Port;

/**
 * Adaptive routing: each chunk takes the port that will be free soonest. It sees only its own
 * switch.
 */
public final class Adaptive implements Balancer {
  private final Timeline timeline;
  private final long salt;

  /** Kept side by side, so that a choice does not visit every port. */
  private final long[] drainedAtPs;

  private long picks;

  public Adaptive(int ports, Timeline timeline, long salt) {
    this.timeline = timeline;
    this.salt = salt;
    this.drainedAtPs = new long[ports];
  }

  @Override
  public int pick(int first, int count, int flowLabel, IntPredicate usable) {
    long nowPs = timeline.nowPs();
    int best = NONE;
    // A random start, or all switches would break ties towards the same neighbour.
    int port = first + Balancer.below(count, Hash.of(salt, picks++));
    for (int i = 0; i < count && (best == NONE || drainedAtPs[best] > nowPs); i++) {
      if ((best == NONE || drainedAtPs[port] < drainedAtPs[best]) && usable.test(port)) {
        best = port;
      }
      port = port + 1 < first + count ? port + 1 : first;
    }
    return best;
  }

  @Override
  public void onChange(Port port) {
    drainedAtPs[port.index()] = port.drainedAtPs();
  }
}
