package weft.topology;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** GPUs that are wired to each other and forward, with no fabric: a mesh, torus or dragonfly. */
public sealed class DirectNetwork implements Topology permits OpticalPod {
  private final DeviceCounts census;
  private final ScaleUpDomain domain;
  private final int gpusPerNode;
  private final Map<Set<Integer>, LinkSpec> specs;

  DirectNetwork(
      DeviceCounts census,
      ScaleUpDomain domain,
      int gpusPerNode,
      Map<Set<Integer>, LinkSpec> specs) {
    this.specs = specs;
    this.census = census;
    this.domain = domain;
    this.gpusPerNode = gpusPerNode;
  }

  public static DirectNetwork of(Graph graph, Optional<Lattice> lattice, int gpusPerNode) {
    return of(graph, lattice, gpusPerNode, Map.of());
  }

  /** With the speed and latency of the links between each pair of GPUs. */
  public static DirectNetwork listed(
      Graph graph, int gpusPerNode, Map<Set<Integer>, LinkSpec> specs) {
    return of(graph, Optional.empty(), gpusPerNode, specs);
  }

  private static DirectNetwork of(
      Graph graph, Optional<Lattice> lattice, int gpusPerNode, Map<Set<Integer>, LinkSpec> specs) {
    return new DirectNetwork(
        new DeviceCounts(Map.of(DeviceKind.GPU, graph.gpus())),
        new ScaleUpDomain.Consecutive(graph, lattice, 0, graph.gpus(), 0),
        gpusPerNode,
        specs);
  }

  @Override
  public Optional<LinkSpec> specOf(int device, int port) {
    return Optional.ofNullable(link(device, port))
        .map(link -> specs.get(Set.of(device, link.peer())));
  }

  @Override
  public DeviceCounts census() {
    return census;
  }

  @Override
  public boolean isDirect() {
    return true;
  }

  @Override
  public ScaleUpDomain domainOf(int device) {
    return domain;
  }

  @Override
  public int gpusPerNode() {
    return gpusPerNode;
  }

  @Override
  public int nicPorts() {
    return 0;
  }

  @Override
  public int ports(int device) {
    return domain.graph().ports(device);
  }

  @Override
  public @Nullable Link link(int device, int port) {
    return domain.graph().link(device, port);
  }

  @Override
  public NextHops nextHops(int device) {
    throw new IllegalArgumentException("a direct network has no packet switches");
  }

  @Override
  public int hops(int src, int dst) {
    int last = domain.graph().gpus() - 1;
    return domain.hops(Math.min(src, last), Math.min(dst, last));
  }

  @Override
  public Medium mediumBetween(int src, int dst) {
    return Medium.NVLINK;
  }

  @Override
  public int homeNode(int device) {
    return nodeOf(device);
  }

  @Override
  public List<Integer> nodesPerGroup() {
    return List.of(Math.max(1, Slice.CUBE_CHIPS / gpusPerNode));
  }

  @Override
  public double bisectionLinks() {
    return domain
        .lattice()
        .map(Lattice::bisectionLinks)
        .orElseGet(() -> domain.graph().linksLeaving(gpu -> gpu < gpus() / 2));
  }
}
