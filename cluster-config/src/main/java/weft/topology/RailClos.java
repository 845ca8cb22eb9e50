package weft.topology;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.topology.ClosShape.Tier;

/**
 * Nodes whose GPUs share NVSwitches, under a rail-optimised Clos. With one GPU a node, a fat tree.
 */
public final class RailClos implements Topology {
  private static final DeviceKind[] KINDS = DeviceKind.values();

  private final ClosShape shape;
  private final List<Tier> tiers;
  private final List<Integer> nvlinkWidths;
  private final int rails;
  private final int gpusPerSet;
  private final int[] firstOfTier;

  /** Wires the shape; {@code nvlinkWidths} gives a GPU's links to each NVSwitch of its node. */
  public RailClos(ClosShape shape, List<Integer> nvlinkWidths) {
    this.shape = shape;
    this.tiers = shape.tiers();
    this.nvlinkWidths = List.copyOf(nvlinkWidths);
    this.rails = shape.rails();
    this.gpusPerSet = rails * shape.leaves().children();
    firstOfTier = new int[ClosShape.MAX_TIERS + 1];
    firstOfTier[0] =
        shape.gpus() + ((shape.gpus() - 1) / shape.gpusPerNode() + 1) * nvlinkWidths.size();
    for (int t = 0; t < ClosShape.MAX_TIERS; t++) {
      firstOfTier[t + 1] = firstOfTier[t] + (t < tiers.size() ? tiers.get(t).switches() : 0);
    }
  }

  @Override
  public int first(DeviceKind kind) {
    return switch (kind) {
      case GPU -> 0;
      case NVSWITCH -> shape.gpus();
      case LEAF -> firstOfTier[0];
      case SPINE -> firstOfTier[1];
      case CORE -> firstOfTier[2];
    };
  }

  @Override
  public int count(DeviceKind kind) {
    return switch (kind) {
      case GPU -> shape.gpus();
      case NVSWITCH -> firstOfTier[0] - shape.gpus();
      case LEAF -> firstOfTier[1] - firstOfTier[0];
      case SPINE -> firstOfTier[2] - firstOfTier[1];
      case CORE -> firstOfTier[ClosShape.MAX_TIERS] - firstOfTier[2];
    };
  }

  @Override
  public DeviceKind kind(int device) {
    for (DeviceKind kind : KINDS) {
      if (device < first(kind) + count(kind)) {
        return kind;
      }
    }
    throw new IndexOutOfBoundsException(device);
  }

  @Override
  public int gpusPerNode() {
    return shape.gpusPerNode();
  }

  @Override
  public int ports(int device) {
    return switch (kind(device)) {
      case GPU -> 1 + nvlinkWidths.size();
      case NVSWITCH -> gpusPerNode();
      default -> tiers.get(tierOf(device)).downlinks() + tiers.get(tierOf(device)).uplinks();
    };
  }

  @Override
  public @Nullable Link link(int device, int port) {
    return switch (kind(device)) {
      case GPU -> fromGpu(device, port);
      case NVSWITCH -> fromNvSwitch(device - gpus(), port);
      default -> fromSwitch(tierOf(device), device, port);
    };
  }

  private Link fromGpu(int gpu, int port) {
    if (port == NIC_PORT) {
      return new Link(firstOfTier[0] + leafOf(gpu), leafPortOf(gpu), Medium.FABRIC, 1);
    }
    int nvSwitch = gpus() + nodeOf(gpu) * nvlinkWidths.size() + port - 1;
    return new Link(nvSwitch, gpu % gpusPerNode(), Medium.NVLINK, nvlinkWidths.get(port - 1));
  }

  private @Nullable Link fromNvSwitch(int index, int port) {
    int plane = index % nvlinkWidths.size();
    int gpu = index / nvlinkWidths.size() * gpusPerNode() + port;
    return gpu < gpus() ? new Link(gpu, 1 + plane, Medium.NVLINK, nvlinkWidths.get(plane)) : null;
  }

  private @Nullable Link fromSwitch(int t, int device, int port) {
    Tier tier = tiers.get(t);
    int group = (device - firstOfTier[t]) / tier.planes();
    int plane = (device - firstOfTier[t]) % tier.planes();
    if (port >= tier.downlinks()) {
      Tier above = tiers.get(t + 1);
      int uplink = port - tier.downlinks();
      int parallel = above.linksPerChild();
      int peerPlane = plane * (tier.uplinks() / parallel) + uplink / parallel;
      return new Link(
          firstOfTier[t + 1] + group / above.children() * above.planes() + peerPlane,
          group % above.children() * parallel + uplink % parallel,
          Medium.FABRIC,
          1);
    }
    if (t == 0) {
      int gpu = group / rails * gpusPerSet + port * rails + group % rails;
      return gpu < gpus() ? new Link(gpu, NIC_PORT, Medium.FABRIC, 1) : null;
    }
    Tier below = tiers.get(t - 1);
    int parallel = tier.linksPerChild();
    int spread = below.uplinks() / parallel;
    int child = group * tier.children() + port / parallel;
    return child >= below.groups()
        ? null
        : new Link(
            firstOfTier[t - 1] + child * below.planes() + plane / spread,
            below.downlinks() + plane % spread * parallel + port % parallel,
            Medium.FABRIC,
            1);
  }

  @Override
  public NextHops nextHops(int device) {
    if (kind(device) == DeviceKind.NVSWITCH) {
      int firstGpu = homeNode(device) * gpusPerNode();
      return gpu -> NextHops.ports(gpu - firstGpu, 1);
    }
    int t = tierOf(device);
    Tier tier = tiers.get(t);
    int firstLeaf = (device - firstOfTier[t]) / tier.planes() * tier.leavesPerGroup();
    int up = NextHops.ports(tier.downlinks(), tier.uplinks());
    if (t == 0) {
      return gpu -> leafOf(gpu) == firstLeaf ? NextHops.ports(leafPortOf(gpu), 1) : up;
    }
    int leaves = tier.leavesPerGroup();
    int leavesPerChild = tiers.get(t - 1).leavesPerGroup();
    int parallel = tier.linksPerChild();
    return gpu -> {
      int leaf = leafOf(gpu) - firstLeaf;
      return leaf >= 0 && leaf < leaves
          ? NextHops.ports(leaf / leavesPerChild * parallel, parallel)
          : up;
    };
  }

  @Override
  public int hops(int src, int dst) {
    if (nodeOf(src) == nodeOf(dst)) {
      return src == dst ? 0 : 2;
    }
    int t = 0;
    while (leafOf(src) / tiers.get(t).leavesPerGroup()
        != leafOf(dst) / tiers.get(t).leavesPerGroup()) {
      t++;
    }
    return 2 * (t + 1);
  }

  @Override
  public int homeNode(int device) {
    return switch (kind(device)) {
      case GPU -> nodeOf(device);
      case NVSWITCH -> (device - gpus()) / nvlinkWidths.size();
      default -> {
        // The switches of a group are spread evenly over the leaves beneath it.
        int t = tierOf(device);
        Tier tier = tiers.get(t);
        int index = device - firstOfTier[t];
        int firstLeaf = index / tier.planes() * tier.leavesPerGroup();
        long leaves = Math.min(tier.leavesPerGroup(), shape.leaves().groups() - firstLeaf);
        int leaf = firstLeaf + (int) (index % tier.planes() * leaves / tier.planes());
        int firstGpu = leaf / rails * gpusPerSet;
        yield nodeOf(firstGpu + leaf % rails * Math.min(gpusPerSet, gpus() - firstGpu) / rails);
      }
    };
  }

  @Override
  public List<Integer> nodesPerGroup() {
    return tiers.stream()
        .map(
            tier ->
                Math.max(
                    1, Math.max(1, tier.leavesPerGroup() / rails) * gpusPerSet / gpusPerNode()))
        .toList();
  }

  @Override
  public double bisectionLinks() {
    double links = Math.floorDiv(gpus(), 2);
    // With a single set of leaves, halves of the nodes meet at the leaves.
    for (int t = 0; t < tiers.size() - 1 && gpus() > gpusPerSet; t++) {
      Tier tier = tiers.get(t);
      if (tier.groups() > 1) {
        links = Math.min(links, tier.switches() * (tier.uplinks() / 2.0));
      }
    }
    return links;
  }

  @Override
  public double oversubscription() {
    Tier leaves = shape.leaves();
    return leaves.uplinks() == 0 ? 1 : (double) leaves.downlinks() / leaves.uplinks();
  }

  private int leafOf(int gpu) {
    return gpu / gpusPerSet * rails + gpu % rails;
  }

  private int leafPortOf(int gpu) {
    return gpu % gpusPerSet / rails;
  }

  private int tierOf(int device) {
    int t = 0;
    while (device >= firstOfTier[t + 1]) {
      t++;
    }
    return t;
  }
}
