package weft.routing;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import weft.fault.HealthTimeline;
import weft.topology.Topology;

/** What the fabric as a whole believes about its links: their state, one convergence time ago. */
public final class ControlPlane {
  private static final int KEPT_VIEWS = 4;

  private final Topology topology;
  private final HealthTimeline health;
  private final long delayPs;
  private long[] changesPs = {};

  /** Devices run through a window one after another, so they ask for neighbouring views in turn. */
  private final int[] epochs = new int[KEPT_VIEWS];

  private final Reachability[] views = new Reachability[KEPT_VIEWS];

  public ControlPlane(Topology topology, HealthTimeline health, long delayPs) {
    this.topology = topology;
    this.health = health;
    this.delayPs = delayPs;
    reread();
  }

  /** Follows a change to the list of faults. */
  public void reread() {
    changesPs = health.outageChangesPs();
    Arrays.fill(epochs, -1);
  }

  /** The converged view; null until word of the first dead link has spread. */
  public @Nullable Reachability viewAt(long nowPs) {
    if (changesPs.length == 0 || nowPs - delayPs < changesPs[0]) {
      return null;
    }
    int found = Arrays.binarySearch(changesPs, nowPs - delayPs);
    int epoch = found >= 0 ? found : -found - 2;
    int slot = epoch % KEPT_VIEWS;
    if (epochs[slot] != epoch) {
      epochs[slot] = epoch;
      views[slot] = new Reachability(topology, health, changesPs[epoch]);
    }
    return views[slot];
  }
}
