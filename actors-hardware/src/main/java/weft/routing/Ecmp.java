package weft.routing;

import java.util.function.IntPredicate;
import weft.event.Hash;

/**
 * Equal-cost multipath: a hash of the flow picks the port, so a flow keeps its order and two flows
 * can collide on one link while another is idle. Only the flows of an unusable port move.
 *
 * @param salt the hash seed; if all switches share it, each tier repeats the choice of the tier
 *     below (polarisation)
 */
public record Ecmp(long salt) implements LoadBalancer {
  @Override
  public int pick(int first, int count, int flowLabel, IntPredicate usable) {
    long hash = Hash.of(salt, flowLabel);
    int port = first + LoadBalancer.below(count, hash);
    if (usable.test(port)) {
      return port;
    }
    int start = LoadBalancer.below(count, Hash.of(hash, 1));
    for (int i = 0; i < count; i++) {
      port = first + (start + i) % count;
      if (usable.test(port)) {
        return port;
      }
    }
    return NONE;
  }

  /** The hash that a switch of a scenario uses. */
  public static Ecmp at(int device, long seed, boolean sharedSalt) {
    return new Ecmp(sharedSalt ? seed : Hash.of(seed, device));
  }

  /** What a switch hashes for one part of a message. */
  public static int flowLabel(int src, int dst, int queuePair, int part) {
    return (int) Hash.of((long) src << 32 | dst, (long) part << 32 | queuePair);
  }
}
