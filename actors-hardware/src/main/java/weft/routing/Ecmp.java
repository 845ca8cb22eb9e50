package weft.routing;

import weft.event.Hash;
import weft.topology.NextHops;

/**
 * Equal-cost multipath: a hash of the flow picks the port, so a flow keeps its order and two flows
 * can collide on one link while another is idle.
 *
 * @param salt the switch's own, so that successive tiers choose independently
 */
public record Ecmp(NextHops nextHops, long salt) {
  public int port(int dst, int flowLabel) {
    int ports = nextHops.towards(dst);
    int count = NextHops.count(ports);
    int choice = count == 1 ? 0 : (int) (((Hash.of(salt, flowLabel) >>> 32) * count) >>> 32);
    return NextHops.first(ports) + choice;
  }
}
