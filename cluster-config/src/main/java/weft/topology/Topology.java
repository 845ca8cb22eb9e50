package weft.topology;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.input.Words;

/**
 * The devices of a cluster and their wiring. Devices are numbered from 0, kind after kind, so a
 * GPU's number is its rank. Port 0 of a GPU is its NIC; its other ports lead to NVSwitches.
 */
public interface Topology {
  /** The engine numbers the senders of events in 22 bits, and is one of them itself. */
  int MOST_DEVICES = (1 << 22) - 1;

  /** A chunk names its two ends in 21 bits. */
  int MOST_ENDPOINTS = 1 << 21;

  int NIC_PORT = 0;

  int count(DeviceKind kind);

  /** The GPUs of a full node, which is one scale-up domain. */
  int gpusPerNode();

  int ports(int device);

  /** What a port is wired to; null if it is unplugged. */
  @Nullable Link link(int device, int port);

  /** What a port that is known to be plugged in is wired to. */
  default Link plugged(int device, int port) {
    return Objects.requireNonNull(link(device, port));
  }

  /** The routes of a switch or NVSwitch. */
  NextHops nextHops(int device);

  /** The links on a shortest path between two GPUs. */
  int hops(int src, int dst);

  /** A node near the device, by which devices are dealt to shards. */
  int homeNode(int device);

  /** The nodes under one set of leaves, under one pod, and so on up. */
  List<Integer> nodesPerGroup();

  /** How many GPU links' worth of traffic can cross between two halves of the fabric. */
  double bisectionLinks();

  /** The ratio of a leaf's downlinks to its uplinks. */
  double oversubscription();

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

  /** What joins two GPUs, or a switch and its neighbour. */
  default Medium mediumBetween(int src, int dst) {
    int higher = Math.max(src, dst);
    boolean near = higher < gpus() ? nodeOf(src) == nodeOf(dst) : higher < first(DeviceKind.LEAF);
    return near ? Medium.NVLINK : Medium.FABRIC;
  }

  default int devices() {
    return first(DeviceKind.CORE) + count(DeviceKind.CORE);
  }

  /** The number of the first device of a kind. */
  int first(DeviceKind kind);

  DeviceKind kind(int device);

  /** The name that users know a device by, such as {@code leaf/3}. */
  default String name(int device) {
    DeviceKind kind = kind(device);
    return Words.of(kind) + "/" + (device - first(kind));
  }
}
