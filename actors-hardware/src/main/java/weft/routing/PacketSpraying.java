package weft.routing;

import java.util.function.IntPredicate;
import weft.event.Hash;

/** Packet spraying: chunks go round the ports in turn, whatever their flow and the load. */
public final class PacketSpraying implements LoadBalancer {
  private final long salt;

  /** For each group, by its first port, the turns taken so far. */
  private final long[] turns;

  public PacketSpraying(int ports, long salt) {
    this.salt = salt;
    this.turns = new long[ports];
  }

  @Override
  public int pick(int first, int count, int flowLabel, IntPredicate usable) {
    for (int i = 0; i < 2 * count; i++) {
      // Each lap starts somewhere new, or flows that arrive in step would each keep to one port.
      long turn = turns[first % turns.length]++;
      int port =
          first + (int) ((turn + LoadBalancer.below(count, Hash.of(salt, turn / count))) % count);
      if (usable.test(port)) {
        return port;
      }
    }
    return NONE;
  }
}
