package weft.routing;

import com.google.common.collect.Streams;
import com.google.common.math.LongMath;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import weft.fault.CircuitTimeline;
import weft.fault.FaultType;
import weft.fault.HealthTimeline;
import weft.topology.Topology;

/** The state of the links as routing knows it: the true state, one convergence time ago. */
public final class ControlPlane {
  private static final int KEPT_VIEWS = 4;

  private final Topology topology;
  private final HealthTimeline health;
  private final long delayPs;
  private long[] outagesPs = {};

  /** When routes change. */
  private long[] changesPs = {};

  /**
   * Several views are cached, because the devices of one window may each ask on both sides of a
   * change.
   */
  private final int[] epochs = new int[KEPT_VIEWS];

  private final Reachability[] views = new Reachability[KEPT_VIEWS];

  public ControlPlane(Topology topology, HealthTimeline health, long delayPs) {
    this.topology = topology;
    this.health = health;
    this.delayPs = delayPs;
    reread();
  }

  /** Updates the views after the list of faults has changed. */
  public void reread() {
    outagesPs = health.changesPs(FaultType::cutsLinks);
    changesPs =
        Streams.concat(
                LongStream.of(outagesPs).map(ps -> LongMath.saturatedAdd(ps, delayPs)),
                LongStream.of(health.changesPs(FaultType.DRAIN::equals)),
                health.circuits().stream().flatMapToLong(CircuitTimeline::changesPs))
            .sorted()
            .distinct()
            .toArray();
    Arrays.fill(epochs, -1);
  }

  /** Whether routing knows of every link that has gone down or come up by a time. */
  public boolean hasConverged(long nowPs) {
    return countUntil(outagesPs, nowPs) == countUntil(outagesPs, nowPs - delayPs);
  }

  private static int countUntil(long[] timesPs, long ps) {
    int found = Arrays.binarySearch(timesPs, ps);
    return found >= 0 ? found + 1 : -found - 1;
  }

  /** The converged view; null while all shortest paths are in use. */
  public @Nullable Reachability viewAt(long nowPs) {
    if (changesPs.length == 0 || nowPs < changesPs[0]) {
      return null;
    }
    int epoch = countUntil(changesPs, nowPs) - 1;
    int slot = epoch % KEPT_VIEWS;
    if (epochs[slot] != epoch) {
      epochs[slot] = epoch;
      views[slot] =
          new Reachability(topology, health, changesPs[epoch] - delayPs, changesPs[epoch]);
    }
    return views[slot];
  }
}
