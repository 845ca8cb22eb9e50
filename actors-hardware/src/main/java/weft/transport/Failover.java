package weft.transport;

import java.util.Arrays;
import java.util.stream.IntStream;
import weft.event.Hash;
import weft.fault.HealthTimeline;
import weft.routing.ControlPlane;
import weft.routing.LoadBalancer;
import weft.routing.Reachability;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.RecoverySpec;
import weft.topology.DeviceKind;
import weft.topology.Medium;
import weft.topology.Topology;

/** Which NIC and which NVLinks a GPU uses, given what they have detected by a time. */
public final class Failover {
  private static final int INBOUND = -1;

  private final Topology topology;
  private final HealthTimeline health;
  private final ControlPlane controlPlane;
  private final RecoverySpec recovery;
  private final double pciePsPerByte;
  private final double pcieLinks;
  private final long pcieDelayPs;
  private final double[] allLinks;
  private final double allLinksInSum;
  private final int planes;
  private final boolean railOnly;

  public Failover(
      ClusterSpec cluster,
      HealthTimeline health,
      ControlPlane controlPlane,
      RecoverySpec recovery) {
    this.topology = cluster.topology();
    this.health = health;
    this.controlPlane = controlPlane;
    this.recovery = recovery;
    pciePsPerByte = cluster.nvlink().map(nvlink -> nvlink.pcieSpeed().psPerByte()).orElse(1.0);
    pcieLinks =
        cluster.nvlink().map(nvlink -> nvlink.payloadRate(1).psPerByte()).orElse(0.0)
            / pciePsPerByte;
    // Two links and a host bridge; taken as twice the way through an NVSwitch.
    pcieDelayPs = cluster.nvlink().map(nvlink -> 4 * nvlink.latency().ps()).orElse(0L);
    planes = topology.nicPorts();
    railOnly = topology.isRailOnly();
    allLinks =
        IntStream.range(planes, planes + (topology.isRouted() ? 0 : topology.scaleUpPorts(0)))
            .mapToDouble(port -> topology.plugged(0, port).width())
            .toArray();
    allLinksInSum = Arrays.stream(allLinks).sum();
  }

  int planes() {
    return planes;
  }

  /** The NVSwitches that a GPU stripes over; 0 in a routed domain. */
  int nvSwitches() {
    return allLinks.length;
  }

  boolean hasPcie() {
    return !topology.isDirect();
  }

  /** Whether a device is a GPU that uses the NIC of another. */
  public boolean sharesNicOf(int device, int owner) {
    return device != owner && device < topology.gpus() && topology.nicOwner(device) == owner;
  }

  boolean isStorage(int device) {
    return device >= topology.first(DeviceKind.STORAGE);
  }

  /** True if, as far as a GPU knows, its port to this plane still reaches the peer. */
  public boolean planeLeadsTo(int gpu, int plane, int peer, long nowPs) {
    if (health.faults().isEmpty() || topology.nicOwner(gpu) != gpu) {
      return true;
    }
    Reachability view = controlPlane.viewAt(nowPs);
    int entry = topology.entryFor(gpu, peer);
    return !health.avoided(gpu, plane, nowPs - recovery.detection().ps(), nowPs)
        && (view == null
            || (view.nicWorks(entry, plane)
                && view.reaches(topology.plugged(gpu, plane).peer(), entry)));
  }

  /**
   * The plane by which a GPU answers a peer now. Answers spread over the planes that lead there.
   */
  int planeTowards(int gpu, int peer, long nowPs) {
    int first = planes == 1 ? 0 : LoadBalancer.below(planes, Hash.of(gpu, nowPs));
    for (int i = 0; i < planes && planes > 1; i++) {
      int plane = (first + i) % planes;
      if (topology.link(gpu, plane) != null && planeLeadsTo(gpu, plane, peer, nowPs)) {
        return plane;
      }
    }
    return Topology.NIC_PORT;
  }

  /** For each NVSwitch, the usable links between two GPUs. A degraded link counts as a fraction. */
  public double[] linksBetween(int gpu, int peer, long nowPs) {
    if (health.faults().isEmpty()
        || (health.faultyPorts(gpu).isEmpty() && health.faultyPorts(peer).isEmpty())) {
      return allLinks;
    }
    long knownPs = nowPs - recovery.detection().ps();
    double[] links = allLinks;
    for (int plane = 0; plane < allLinks.length; plane++) {
      double speed =
          health.drained(gpu, planes + plane, nowPs) || health.drained(peer, planes + plane, nowPs)
              ? 0
              : Math.min(
                  health.state(gpu, planes + plane, knownPs).speed(),
                  health.state(peer, planes + plane, knownPs).speed());
      if (speed != 1) {
        links = links == allLinks ? allLinks.clone() : links;
        links[plane] *= speed;
      }
    }
    return links;
  }

  boolean hasAllLinks(int gpu, int peer, long nowPs) {
    return Arrays.equals(linksBetween(gpu, peer, nowPs), allLinks);
  }

  /** True if so little NVLink is left that PCIe is faster. A slow GPU is slow on PCIe too. */
  public boolean prefersPcie(int gpu, int peer, double links, long nowPs) {
    return links < pcieLinks
        && links < allLinksInSum
        && (links == 0
            || links
                < pcieLinks * Math.min(health.gpuSpeed(gpu, nowPs), health.gpuSpeed(peer, nowPs)));
  }

  double pciePsPerByte(int gpu, int peer, long nowPs) {
    return pciePsPerByte / Math.min(health.gpuSpeed(gpu, nowPs), health.gpuSpeed(peer, nowPs));
  }

  long pcieDelayPs() {
    return pcieDelayPs;
  }

  /**
   * The GPU whose NIC a sender uses: its own, or a neighbour's as soon as it detects that its own
   * is dead. On a rail-only fabric the same rail must work at the peer.
   */
  public int exitFor(int gpu, int peer, int flowLabel, long nowPs) {
    return bypasses() ? workingNeighbour(gpu, peer, flowLabel, nowPs) : gpu;
  }

  /**
   * The GPU through whose NIC a receiver is reached. Other nodes learn of a dead NIC when routing
   * converges.
   */
  public int entryFor(int sender, int gpu, int flowLabel, long nowPs) {
    if (gpu >= topology.gpus()) {
      return gpu;
    }
    return bypasses() && !railOnly
        ? topology.nicOwner(workingNeighbour(gpu, INBOUND, flowLabel, nowPs))
        : topology.entryFor(sender, gpu);
  }

  boolean overNvLink(int device, int other) {
    return topology.mediumBetween(device, other) == Medium.NVLINK;
  }

  private boolean bypasses() {
    return !health.faults().isEmpty() && recovery.nicBypass() && topology.gpusPerNode() > 1;
  }

  /** Every chunk may come here, so nothing is allocated. */
  private int workingNeighbour(int gpu, int peer, int flowLabel, long nowPs) {
    if (works(topology.nicOwner(gpu), peer, nowPs)) {
      return gpu;
    }
    int first = topology.nodeOf(gpu) * topology.gpusPerNode();
    int end = Math.min(topology.gpus(), first + topology.gpusPerNode());
    int working = 0;
    for (int mate = first; mate < end; mate++) {
      working += works(mate, peer, nowPs) ? 1 : 0;
    }
    int skipped = Math.floorMod(flowLabel, Math.max(1, working));
    for (int mate = first; mate < end; mate++) {
      if (works(mate, peer, nowPs) && skipped-- == 0) {
        return mate;
      }
    }
    return gpu;
  }

  /** Whether a GPU's NIC is thought to lead to a peer, or to take what is {@link #INBOUND}. */
  private boolean works(int gpu, int peer, long nowPs) {
    Reachability view = controlPlane.viewAt(nowPs);
    if (topology.nicOwner(gpu) != gpu || (view != null && !view.nicWorks(gpu))) {
      return false;
    }
    if (peer == INBOUND) {
      return true;
    }
    for (int plane = 0; plane < planes; plane++) {
      if (!health.avoided(gpu, plane, nowPs - recovery.detection().ps(), nowPs)) {
        return view == null || !railOnly || view.nicWorks(topology.entryFor(gpu, peer));
      }
    }
    return false;
  }
}
