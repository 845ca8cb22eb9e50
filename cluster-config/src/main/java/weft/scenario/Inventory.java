package weft.scenario;

import java.util.stream.IntStream;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.Medium;
import weft.topology.Topology;

/**
 * What a cluster is made of, counted by walking its wiring.
 *
 * @param fabricLinks cables of the scale-out fabric, the GPUs' own included
 * @param bisectionGbs in one direction; of NVLink when the cluster is one node
 * @param diameterHops links on the longest of the shortest paths between GPUs
 */
public record Inventory(
    int switches,
    long fabricLinks,
    long nvlinks,
    double bisectionGbs,
    int diameterHops,
    double powerKw,
    double capexUsd) {

  public static Inventory of(ClusterSpec cluster) {
    Topology topology = cluster.topology();
    int switches = 0;
    for (DeviceKind kind : DeviceKind.values()) {
      switches += kind.isFabricSwitch() ? topology.count(kind) : 0;
    }
    long fabricLinks = links(topology, Medium.FABRIC);
    int diameter =
        IntStream.range(0, topology.gpus()).map(gpu -> topology.hops(0, gpu)).max().orElse(0);
    return new Inventory(
        switches,
        fabricLinks,
        links(topology, Medium.NVLINK),
        bisectionGbs(cluster),
        diameter,
        total(cluster.powerW(), topology, switches, fabricLinks) / 1000,
        total(cluster.costUsd(), topology, switches, fabricLinks));
  }

  private static long links(Topology topology, Medium medium) {
    long ends = 0;
    for (int device = 0; device < topology.devices(); device++) {
      for (int port = topology.ports(device) - 1; port >= 0; port--) {
        Link link = topology.link(device, port);
        ends += link != null && link.medium() == medium ? link.width() : 0;
      }
    }
    return ends / 2;
  }

  private static double bisectionGbs(ClusterSpec cluster) {
    Topology topology = cluster.topology();
    int half = topology.gpus() / 2;
    return cluster
        .nvlink()
        .filter(nvlink -> topology.nodes() == 1)
        .map(nvlink -> half * nvlink.linksPerGpu() * nvlink.linkSpeed().gigabytesPerSecond())
        .orElse(topology.bisectionLinks() * cluster.linkSpeed().gigabytesPerSecond());
  }

  private static double total(
      ClusterSpec.Bill bill, Topology topology, int switches, long fabricLinks) {
    return bill.gpu() * topology.gpus()
        + bill.nvSwitch() * topology.count(DeviceKind.NVSWITCH)
        + bill.fabricSwitch() * switches
        + bill.fabricLink() * fabricLinks;
  }
}
