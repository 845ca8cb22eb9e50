package weft.routing;

import java.util.BitSet;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.event.ShardContext;
import weft.port.DevicePorts;
import weft.port.Ports;
import weft.scenario.spec.RecoverySpec.LocalRepair;
import weft.topology.NextHops;

/**
 * Picks a switch's output for a chunk. It avoids its own dead links once it has detected them, and
 * remote ones once routing has converged. Until then the traffic is lost.
 */
public final class Router {
  /** After this many bounces a chunk takes the dead link and is dropped, which ends any loop. */
  private static final int MOST_BOUNCES = 3;

  private final ShardContext context;
  private final int device;
  private final Ports ports;
  private final DevicePorts own;
  private final NextHops nextHops;
  private final LoadBalancer balancer;
  private final ControlPlane controlPlane;
  private final LocalRepair repair;
  private final BitSet knownDown = new BitSet(0);

  private final IntPredicate leadsOn = this::leadsOn;

  /** The destination of the chunk that is being routed. */
  private int via;

  private int cameFrom;
  private @Nullable Reachability view;

  public Router(
      ShardContext context,
      int device,
      DevicePorts own,
      NextHops nextHops,
      LoadBalancer balancer,
      ControlPlane controlPlane,
      LocalRepair repair) {
    this.context = context;
    this.device = device;
    this.ports = own.all();
    this.own = own;
    this.nextHops = nextHops;
    this.balancer = balancer;
    this.controlPlane = controlPlane;
    this.repair = repair;
  }

  public void setKnownDown(int port, boolean down) {
    knownDown.set(port, down);
  }

  public void onChange(int port) {
    balancer.onChange(ports, port);
  }

  public int route(int chunk, int ingress) {
    ChunkPool chunks = context.chunks();
    via = chunks.getInt(chunk, ChunkField.VIA);
    int group = nextHops.towards(via);
    int first = NextHops.first(group);
    int count = NextHops.count(group);
    if (count == 1 && (repair != LocalRepair.BOUNCE || !knownDown.get(nextHops.portAt(first)))) {
      return nextHops.portAt(first);
    }
    int flowLabel = chunks.getInt(chunk, ChunkField.FLOW_LABEL);
    boolean bounced = chunks.has(chunk, ChunkField.BOUNCES);
    view = controlPlane.viewAt(context.nowPs());
    cameFrom = bounced ? ports.peer(ingress) : -1;
    int slot = LoadBalancer.NONE;
    if (view != null || bounced || !knownDown.isEmpty()) {
      slot = balancer.pick(first, count, flowLabel, leadsOn);
      slot =
          slot == LoadBalancer.NONE
              ? balancer.pick(
                  first, count, flowLabel, other -> !knownDown.get(nextHops.portAt(other)))
              : slot;
      int astray =
          slot == LoadBalancer.NONE
                  && repair == LocalRepair.BOUNCE
                  && own.peerAt(nextHops.portAt(first)) != via
              ? bounce(chunk, flowLabel, ingress)
              : LoadBalancer.NONE;
      if (astray != LoadBalancer.NONE) {
        return astray;
      }
    }
    return nextHops.portAt(
        slot == LoadBalancer.NONE ? balancer.pick(first, count, flowLabel, any -> true) : slot);
  }

  private boolean leadsOn(int slot) {
    int port = nextHops.portAt(slot);
    if (knownDown.get(port)) {
      return false;
    }
    int peer = own.peerAt(port);
    return peer != cameFrom && (view == null || view.leadsOn(device, port, peer, via));
  }

  /**
   * Any live link down to another switch. The chunk then has to go up again, which can close a
   * cycle of buffers.
   */
  private int bounce(int chunk, int flowLabel, int ingress) {
    if (context.chunks().get(chunk, ChunkField.BOUNCES) >= MOST_BOUNCES
        || own.peerAt(0) < context.gpus()) {
      return LoadBalancer.NONE;
    }
    context.chunks().add(chunk, ChunkField.BOUNCES, 1);
    IntPredicate downwards =
        port -> own.peerAt(port) >= 0 && own.peerAt(port) < device && !knownDown.get(port);
    Ecmp hash = new Ecmp(device);
    int port =
        hash.pick(
            0,
            own.count(),
            flowLabel,
            downwards.and(other -> own.peerAt(other) != ports.peer(ingress)));
    return port == LoadBalancer.NONE ? hash.pick(0, own.count(), flowLabel, downwards) : port;
  }
}
