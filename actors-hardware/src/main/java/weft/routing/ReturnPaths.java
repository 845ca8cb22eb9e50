package weft.routing;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.function.IntPredicate;
import weft.event.Hash;
import weft.fault.HealthTimeline;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.NextHops;
import weft.topology.Topology;

/**
 * Tells whether an acknowledgement that uses no link would meet a dead one. It follows the choices
 * that the switches would make.
 */
public final class ReturnPaths {
  private final Scenario scenario;
  private final Topology topology;
  private final HealthTimeline health;
  private final ControlPlane controlPlane;
  private final Int2ObjectMap<NextHops> routes = new Int2ObjectOpenHashMap<>();

  public ReturnPaths(Scenario scenario, HealthTimeline health, ControlPlane controlPlane) {
    this.scenario = scenario;
    this.topology = scenario.cluster().topology();
    this.health = health;
    this.controlPlane = controlPlane;
  }

  /** Once routing has converged, there is a way back wherever data came through. */
  public boolean mayBeCut(long nowPs) {
    return !controlPlane.hasConverged(nowPs);
  }

  /** Whether the way from a port of one GPU to another GPU is cut. */
  public boolean isCut(int from, int firstPort, int to, int flowLabel, long nowPs) {
    int label = scenario.network().routing().hashes() ? flowLabel : (int) Hash.of(flowLabel, nowPs);
    int device = from;
    for (int port = firstPort;
        !health.down(device, port, nowPs);
        port = portAt(device, to, label, nowPs)) {
      Link next = topology.plugged(device, port);
      if (topology.kind(next.peer()) == DeviceKind.OCS) {
        next = health.circuits().orElseThrow().litAt(device, port, nowPs);
        if (next == null
            || health.down(next.peer(), next.peerPort(), nowPs)
            || !topology.opticalTier().orElseThrow().isAbove(next.peer(), to)) {
          return true;
        }
      }
      device = next.peer();
      if (device == to) {
        return false;
      }
      if (scenario.recovery().localRepair() == RecoverySpec.LocalRepair.BOUNCE
          && isKnownDown(device, portAt(device, to, label, nowPs), nowPs)) {
        return false;
      }
    }
    return true;
  }

  private int portAt(int device, int to, int label, long nowPs) {
    NextHops hops = routes.computeIfAbsent(device, topology::nextHops);
    int group = hops.towards(to);
    Reachability view = controlPlane.viewAt(nowPs);
    IntPredicate alive = slot -> !isKnownDown(device, hops.portAt(slot), nowPs);
    IntPredicate leadsOn =
        slot -> {
          int peer = topology.plugged(device, hops.portAt(slot)).peer();
          return view == null || view.leadsOn(device, hops.portAt(slot), peer, to);
        };
    Ecmp hash = Ecmp.at(device, scenario.seed(), scenario.network().sharedSalt());
    int slot = hash.pick(NextHops.first(group), NextHops.count(group), label, alive.and(leadsOn));
    return hops.portAt(slot == LoadBalancer.NONE ? NextHops.first(group) : slot);
  }

  private boolean isKnownDown(int device, int port, long nowPs) {
    return health.down(device, port, nowPs - scenario.recovery().repairedLocallyAfterPs());
  }
}
