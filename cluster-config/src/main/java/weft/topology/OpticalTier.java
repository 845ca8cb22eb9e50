package weft.topology;

import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import java.math.RoundingMode;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.input.BadValueException;

/**
 * The optical switches above the pods of a Clos, as in Google's Jupiter (Poutievski et al., 2022).
 * The like uplinks of all pods are a group. A group ends at one OCS, which joins its fibres in
 * pairs. A setting has, for each group and pod, the pod that it is joined to.
 */
public final class OpticalTier {
  /** In a setting, a fibre that is in no circuit. */
  public static final int DARK = -1;

  /** So that one OCS never has over a quarter of the circuits. */
  private static final int FEWEST_SWITCHES = 4;

  private final Topology base;
  private final ClosShape.Tier below;
  private final int firstBelow;
  private final int firstOcs;
  private final int groupsPerOcs;
  private volatile @Nullable Engineering engineering;

  /**
   * How the circuits are set.
   *
   * @param decisionPs from a failure or a repair until routes leave the circuits that have to move
   * @param drainPs from then until the mirrors move
   * @param mirrorPs from then until they have settled
   * @param linkUpPs from then until routes use the new circuits
   */
  public record Engineering(
      CircuitPlanner planner, long decisionPs, long drainPs, long mirrorPs, long linkUpPs) {}

  OpticalTier(Topology base, ClosShape.Tier below, int firstOcs, int portsPerOcs) {
    this.base = base;
    this.below = below;
    this.firstOcs = firstOcs;
    firstBelow = firstOcs - below.switches();
    if (pods() > portsPerOcs || groups() < CircuitPlanner.groupsToJoinAll(pods())) {
      throw new BadValueException(
          pods()
              + " pods need as many ports on each OCS and uplinks on each pod, which have "
              + portsPerOcs
              + " and "
              + groups()
              + "; raise cluster.ocs.ports, cluster.tiers or cluster.radix");
    }
    groupsPerOcs = Ints.constrainToRange(groups() / FEWEST_SWITCHES, 1, portsPerOcs / pods());
  }

  /**
   * Says once what the circuits are set for. The jobs' demand is known only when they have been
   * planned.
   */
  public synchronized void engineer(Supplier<Engineering> how) {
    engineering = engineering == null ? how.get() : engineering;
  }

  /** Until the demand is known, every two pods count alike. */
  public Engineering engineering() {
    Engineering known = engineering;
    return known != null
        ? known
        : new Engineering(plannerFor(new double[pods()][pods()]), 0, 0, 0, 0);
  }

  /** For the bytes from each pod to each other. */
  public CircuitPlanner plannerFor(double[][] bytes) {
    return new CircuitPlanner(bytes, below.planes(), below.uplinks());
  }

  public int pods() {
    return below.groups();
  }

  public int podOf(int gpu) {
    return (base.plugged(base.nicOwner(gpu), Topology.NIC_PORT).peer()
            - base.first(DeviceKind.LEAF))
        / below.leavesPerGroup();
  }

  /** Whether a switch with uplinks to the optical switches is in a GPU's pod. */
  public boolean isAbove(int device, int gpu) {
    return (device - firstBelow) / below.planes() == podOf(gpu);
  }

  /** The optical switches, and the switches beneath them. */
  public IntStream devices() {
    return IntStream.range(firstBelow, firstOcs + switches());
  }

  public boolean isUplink(int device, int port) {
    return device >= firstBelow && device < firstOcs && port >= below.downlinks();
  }

  /** The place of an uplink in a setting. */
  public int fibreOf(int device, int port) {
    int group =
        (port - below.downlinks()) * below.planes() + (device - firstBelow) % below.planes();
    return group * pods() + (device - firstBelow) / below.planes();
  }

  /** The uplink that a setting joins one to; null if there is none. */
  public @Nullable Link farEnd(int device, int port, int[] setting) {
    int fibre = fibreOf(device, port);
    return setting[fibre] == DARK ? null : uplinkOf(fibre - fibre % pods() + setting[fibre]);
  }

  /** For each port of an OCS, the one that a setting joins it to; negative for none. */
  public int[] mirrors(int ocs, int[] setting) {
    return IntStream.range(0, portsOf(ocs))
        .map(
            port ->
                setting[firstFibreOf(ocs) + port] == DARK
                    ? DARK
                    : port - port % pods() + setting[firstFibreOf(ocs) + port])
        .toArray();
  }

  int switches() {
    return IntMath.divide(groups(), groupsPerOcs, RoundingMode.UP);
  }

  int portsOf(int ocs) {
    return Math.min(groupsPerOcs * pods(), groups() * pods() - firstFibreOf(ocs));
  }

  Link toOcs(int device, int port) {
    int perOcs = groupsPerOcs * pods();
    return new Link(
        firstOcs + fibreOf(device, port) / perOcs,
        fibreOf(device, port) % perOcs,
        Medium.FABRIC,
        1);
  }

  Link fromOcs(int ocs, int port) {
    return uplinkOf(firstFibreOf(ocs) + port);
  }

  private Link uplinkOf(int fibre) {
    int group = fibre / pods();
    return new Link(
        firstBelow + fibre % pods() * below.planes() + group % below.planes(),
        below.downlinks() + group / below.planes(),
        Medium.FABRIC,
        1);
  }

  private int firstFibreOf(int ocs) {
    return (ocs - firstOcs) * groupsPerOcs * pods();
  }

  private int groups() {
    return below.planes() * below.uplinks();
  }
}
