package weft.routing;

import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import weft.event.EventScheduler;
import weft.event.Hash;
import weft.port.Ports;
import weft.topology.NextHops;
import weft.topology.listed.ListedHops;

/**
 * Adaptive routing: each chunk takes the port that will be free soonest. It sees only its own
 * switch.
 */
public final class AdaptiveRouting implements LoadBalancer {
  private final EventScheduler scheduler;
  private final long salt;
  private final @Nullable ListedHops listed;

  /** A copy of each port's backlog in one array, which avoids a cache miss for each port. */
  private final long[] drainedAtPs;

  private long picks;

  public AdaptiveRouting(int ports, NextHops nextHops, EventScheduler scheduler, long salt) {
    this.listed = nextHops instanceof ListedHops hops ? hops : null;
    this.scheduler = scheduler;
    this.salt = salt;
    this.drainedAtPs = new long[ports];
  }

  @Override
  public int pick(int first, int count, int flowLabel, IntPredicate usable) {
    long nowPs = scheduler.nowPs();
    int best = NONE;
    long bestPs = Long.MAX_VALUE;
    // A random start, or all switches would break ties towards the same neighbour.
    int port = first + LoadBalancer.below(count, Hash.of(salt, picks++));
    for (int i = 0; i < count && bestPs > nowPs; i++) {
      long freePs = drainedAtPs[listed == null ? port : listed.portAt(port)];
      if (freePs < bestPs && usable.test(port)) {
        best = port;
        bestPs = freePs;
      }
      port = port + 1 < first + count ? port + 1 : first;
    }
    return best;
  }

  @Override
  public void onChange(Ports ports, int port) {
    drainedAtPs[ports.index(port)] = ports.drainedAtPs(port);
  }
}
