package weft.topology;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.input.Words;

/**
 * The devices of a cluster and their wiring. Devices are numbered from 0, kind after kind. A GPU's
 * first ports are its NIC's, one for each plane, and those of its scale-up domain follow.
 */
public interface Topology {
  /** The engine numbers the senders of events in 22 bits, and takes one number for itself. */
  int MOST_DEVICES = (1 << 22) - 1;

  /** A chunk names its two ends in 21 bits. */
  int MOST_ENDPOINTS = 1 << 21;

  /** A GPU's port to the fabric's first plane. */
  int NIC_PORT = 0;

  /** A larger NVLink domain is a rack of several hosts. */
  int LARGEST_SERVER_GPUS = 16;

  /** The GPUs of such a host, as in an NVL72. */
  int GPUS_PER_TRAY = 4;

  DeviceCounts census();

  /** The GPUs of a full node. Under a fabric, a node is one scale-up domain. */
  int gpusPerNode();

  /** A GPU's ports to the scale-out fabric; 0 if there is none. */
  int nicPorts();

  /** The scale-up domain of a GPU or an NVSwitch, as a run begins. */
  ScaleUpDomain domainOf(int device);

  int ports(int device);

  /** What a port is wired to; null if it is unplugged. */
  @Nullable Link link(int device, int port);

  /** The routes of a packet switch, or of an NVSwitch in a flat node. */
  NextHops nextHops(int device);

  /** The links on a shortest path between two GPUs. A circuit through an OCS is one. */
  int hops(int src, int dst);

  /** Whether two GPUs, or a switch and its neighbour, are joined by NVLINK or by FABRIC. */
  Medium mediumBetween(int src, int dst);

  /** A node near the device. The device goes to that node's shard. */
  int homeNode(int device);

  /** The nodes under one set of leaves, under one pod, and so on up. */
  List<Integer> nodesPerGroup();

  /** The bisection bandwidth, in links: of the fabric, or of a cluster that is one domain. */
  double bisectionLinks();

  /** The ratio of a leaf's downlinks to its uplinks. */
  default double oversubscription() {
    return 1;
  }

  /** Whether all GPUs are one scale-up domain, of which nodes are only parts. */
  default boolean isDirect() {
    return false;
  }

  /** Whether scale-up traffic has to be routed, and not just striped over a node's switches. */
  default boolean isRouted() {
    return isDirect() || !domainOf(0).graph().isFlat();
  }

  /** The slice that a pod with optical switches begins with. */
  default Optional<Slice> slice() {
    return Optional.empty();
  }

  /** Present if optical switches take the place of the top tier of a Clos. */
  default Optional<OpticalTier> opticalTier() {
    return Optional.empty();
  }

  /**
   * The speed and latency that an imported file gives a link. Other links take those of their
   * medium.
   */
  default Optional<LinkSpec> specOf(int device, int port) {
    return Optional.empty();
  }

  /** Whether each GPU of a node has leaves of its own, and all are wired alike. */
  default boolean hasLikeRails() {
    return false;
  }

  default boolean isRailOnly() {
    return false;
  }

  /** The NICs of a full node. */
  default int nicsPerNode() {
    return gpusPerNode();
  }

  /**
   * The GPU that stands for the NIC that a GPU uses: itself, or the neighbour to which its first
   * port leads over PCIe.
   */
  default int nicOwner(int gpu) {
    return gpu;
  }

  /**
   * The GPU at which the fabric delivers: the owner of the destination's NIC or, on a rail-only
   * fabric, of its node's NIC on the sender's rail.
   */
  default int entryFor(int src, int dst) {
    return nicOwner(dst);
  }

  default int siteOf(int gpu) {
    return 0;
  }

  default int scaleUpPorts(int gpu) {
    ScaleUpDomain domain = domainOf(gpu);
    return domain.graph().ports(domain.vertexOf(gpu));
  }

  /** What a port that is known to be plugged in is wired to. */
  default Link plugged(int device, int port) {
    return Objects.requireNonNull(link(device, port));
  }

  /** What is plugged into a device. */
  default Stream<Link> links(int device) {
    return IntStream.range(0, ports(device))
        .mapToObj(port -> link(device, port))
        .filter(Objects::nonNull);
  }

  default int count(DeviceKind kind) {
    return census().count(kind);
  }

  /** The number of the first device of a kind. */
  default int first(DeviceKind kind) {
    return census().first(kind);
  }

  default DeviceKind kind(int device) {
    return census().kind(device);
  }

  default int devices() {
    return census().devices();
  }

  default int gpus() {
    return count(DeviceKind.GPU);
  }

  default int nodes() {
    return nodeOf(gpus() - 1) + 1;
  }

  default int nodeOf(int gpu) {
    return gpu / gpusPerNode();
  }

  /** The GPUs in the same node as this one, itself among them. */
  default IntStream nodeMates(int gpu) {
    int first = nodeOf(gpu) * gpusPerNode();
    return IntStream.range(first, Math.min(gpus(), first + gpusPerNode()));
  }

  /** The name that users know a device by, such as {@code leaf/3}. */
  default String name(int device) {
    DeviceKind kind = kind(device);
    return Words.of(kind) + "/" + (device - first(kind));
  }

  default int nvSwitchesPerNode() {
    return count(DeviceKind.NVSWITCH) / nodes();
  }
}
