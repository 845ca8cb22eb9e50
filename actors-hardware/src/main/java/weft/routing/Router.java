package weft.routing;

import java.util.BitSet;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import weft.event.ChunkPool;
import weft.event.Field;
import weft.event.Site;
import weft.port.Port;
import weft.scenario.RecoverySpec.LocalRepair;
import weft.topology.NextHops;

/**
 * Picks a switch's output for a chunk. It avoids its own dead links once it has detected them, and
 * those further on once routing has converged. Until then traffic falls into the hole.
 */
public final class Router {
  /** A chunk that has been bounced this often is left to fall, which ends any loop. */
  private static final int MOST_BOUNCES = 3;

  private final Site site;
  private final int device;
  private final Port[] ports;
  private final NextHops nextHops;
  private final Balancer balancer;
  private final ControlPlane controlPlane;
  private final LocalRepair repair;
  private final BitSet knownDown = new BitSet(0);

  private final IntPredicate leadsOn = this::leadsOn;

  /** The chunk that is being routed. */
  private int via;

  private int cameFrom;
  private @Nullable Reachability view;

  public Router(
      Site site,
      int device,
      Port[] ports,
      NextHops nextHops,
      Balancer balancer,
      ControlPlane controlPlane,
      LocalRepair repair) {
    this.site = site;
    this.device = device;
    this.ports = ports;
    this.nextHops = nextHops;
    this.balancer = balancer;
    this.controlPlane = controlPlane;
    this.repair = repair;
  }

  public void setKnownDown(int port, boolean down) {
    knownDown.set(port, down);
  }

  public void onChange(Port port) {
    balancer.onChange(port);
  }

  public int route(int chunk, Port ingress) {
    ChunkPool chunks = site.chunks();
    via = chunks.getInt(chunk, Field.VIA);
    int group = nextHops.towards(via);
    int first = NextHops.first(group);
    int count = NextHops.count(group);
    if (count == 1 && (repair != LocalRepair.BOUNCE || !knownDown.get(nextHops.portAt(first)))) {
      return nextHops.portAt(first);
    }
    int flowLabel = chunks.getInt(chunk, Field.FLOW_LABEL);
    boolean bounced = chunks.has(chunk, Field.BOUNCES);
    view = controlPlane.viewAt(site.nowPs());
    cameFrom = bounced ? ingress.peer() : -1;
    int slot = Balancer.NONE;
    if (view != null || bounced || !knownDown.isEmpty()) {
      slot = balancer.pick(first, count, flowLabel, leadsOn);
      slot =
          slot == Balancer.NONE
              ? balancer.pick(
                  first, count, flowLabel, other -> !knownDown.get(nextHops.portAt(other)))
              : slot;
      int astray =
          slot == Balancer.NONE
                  && repair == LocalRepair.BOUNCE
                  && ports[nextHops.portAt(first)].peer() != via
              ? bounce(chunk, flowLabel, ingress)
              : Balancer.NONE;
      if (astray != Balancer.NONE) {
        return astray;
      }
    }
    return nextHops.portAt(
        slot == Balancer.NONE ? balancer.pick(first, count, flowLabel, any -> true) : slot);
  }

  private boolean leadsOn(int slot) {
    int port = nextHops.portAt(slot);
    if (knownDown.get(port)) {
      return false;
    }
    int peer = ports[port].peer();
    return peer != cameFrom && (view == null || peer == via || view.reaches(peer, via));
  }

  /**
   * Any live link down to another switch. The chunk then has to go up again, which can close a
   * cycle of buffers.
   */
  private int bounce(int chunk, int flowLabel, Port ingress) {
    if (site.chunks().get(chunk, Field.BOUNCES) >= MOST_BOUNCES
        || ports[0] == null
        || ports[0].peer() < site.gpus()) {
      return Balancer.NONE;
    }
    site.chunks().add(chunk, Field.BOUNCES, 1);
    IntPredicate downwards =
        port -> ports[port] != null && ports[port].peer() < device && !knownDown.get(port);
    Ecmp hash = new Ecmp(device);
    int port =
        hash.pick(
            0,
            ports.length,
            flowLabel,
            downwards.and(other -> ports[other].peer() != ingress.peer()));
    return port == Balancer.NONE ? hash.pick(0, ports.length, flowLabel, downwards) : port;
  }
}
