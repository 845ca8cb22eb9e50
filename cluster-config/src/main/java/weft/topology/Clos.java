package weft.topology;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One Clos of switches, over numbered endpoints. */
final class Clos {
  /** Stands for an endpoint of another Clos, which is reached by going up. */
  static final int ELSEWHERE = -1;

  private final ClosShape shape;
  private final List<ClosShape.Tier> tiers;
  private final int[] firstOfTier;
  private final Medium medium;
  private final Edge edge;
  private final int rails;
  private final int endpointsPerSet;

  /** What the Clos is attached to, below and above. */
  interface Edge {
    /** Null for an endpoint that is not there. */
    @Nullable Link toEndpoint(int endpoint);

    /** The links that lead on from each switch of the top tier. */
    default int exits() {
      return 0;
    }

    default Link toExit(int topSwitch, int exit) {
      throw new IndexOutOfBoundsException(exit);
    }
  }

  /** {@code firstOfTier} gives the device that each tier begins with. */
  Clos(ClosShape shape, int[] firstOfTier, Medium medium, Edge edge) {
    this.shape = shape;
    this.tiers = shape.tiers();
    this.firstOfTier = firstOfTier;
    this.medium = medium;
    this.edge = edge;
    this.rails = shape.rails();
    this.endpointsPerSet = rails * shape.leaves().children();
  }

  Link fromEndpoint(int endpoint) {
    return new Link(firstOfTier[0] + leafOf(endpoint), leafPortOf(endpoint), medium, 1);
  }

  Link fromExit(int topSwitch, int exit) {
    return new Link(firstOfTier[top()] + topSwitch, tiers.get(top()).downlinks() + exit, medium, 1);
  }

  int ports(int device) {
    int t = tierOf(device);
    return tiers.get(t).downlinks() + uplinks(t);
  }

  @Nullable Link link(int device, int port) {
    int t = tierOf(device);
    ClosShape.Tier tier = tiers.get(t);
    int group = (device - firstOfTier[t]) / tier.planes();
    int plane = (device - firstOfTier[t]) % tier.planes();
    int uplink = port - tier.downlinks();
    if (uplink >= 0 && t == top()) {
      return edge.toExit(plane, uplink);
    }
    if (uplink >= 0) {
      ClosShape.Tier above = tiers.get(t + 1);
      int parallel = above.linksPerChild();
      int peerPlane = plane * (tier.uplinks() / parallel) + uplink / parallel;
      return new Link(
          firstOfTier[t + 1] + group / above.children() * above.planes() + peerPlane,
          group % above.children() * parallel + uplink % parallel,
          medium,
          1);
    }
    if (t == 0) {
      int endpoint = group / rails * endpointsPerSet + port * rails + group % rails;
      return endpoint < shape.gpus() ? edge.toEndpoint(endpoint) : null;
    }
    ClosShape.Tier below = tiers.get(t - 1);
    int parallel = tier.linksPerChild();
    int spread = below.uplinks() / parallel;
    int child = group * tier.children() + port / parallel;
    return child >= below.groups()
        ? null
        : new Link(
            firstOfTier[t - 1] + child * below.planes() + plane / spread,
            below.downlinks() + plane % spread * parallel + port % parallel,
            medium,
            1);
  }

  /** A switch's routes, by endpoint. */
  NextHops nextHops(int device) {
    int t = tierOf(device);
    ClosShape.Tier tier = tiers.get(t);
    int firstLeaf = (device - firstOfTier[t]) / tier.planes() * tier.leavesPerGroup();
    int up = NextHops.ports(tier.downlinks(), uplinks(t));
    if (t == 0) {
      return endpoint ->
          endpoint != ELSEWHERE && leafOf(endpoint) == firstLeaf
              ? NextHops.ports(leafPortOf(endpoint), 1)
              : up;
    }
    int leaves = tier.leavesPerGroup();
    int leavesPerChild = tiers.get(t - 1).leavesPerGroup();
    int parallel = tier.linksPerChild();
    return endpoint -> {
      int leaf = leafOf(endpoint) - firstLeaf;
      return endpoint != ELSEWHERE && leaf >= 0 && leaf < leaves
          ? NextHops.ports(leaf / leavesPerChild * parallel, parallel)
          : up;
    };
  }

  int hops(int one, int other) {
    int t = 0;
    while (t < top()
        && leafOf(one) / tiers.get(t).leavesPerGroup()
            != leafOf(other) / tiers.get(t).leavesPerGroup()) {
      t++;
    }
    return 2 * (t + 1);
  }

  /** The switches of a group are spread evenly over the leaves beneath it. */
  int homeEndpoint(int device) {
    int t = tierOf(device);
    ClosShape.Tier tier = tiers.get(t);
    int index = device - firstOfTier[t];
    int firstLeaf = index / tier.planes() * tier.leavesPerGroup();
    long leaves = Math.min(tier.leavesPerGroup(), shape.leaves().groups() - firstLeaf);
    int leaf = firstLeaf + (int) (index % tier.planes() * leaves / tier.planes());
    int first = leaf / rails * endpointsPerSet;
    return first + leaf % rails * Math.min(endpointsPerSet, shape.gpus() - first) / rails;
  }

  private int top() {
    return tiers.size() - 1;
  }

  private int uplinks(int t) {
    return t == top() ? edge.exits() : tiers.get(t).uplinks();
  }

  private int leafOf(int endpoint) {
    return endpoint / endpointsPerSet * rails + endpoint % rails;
  }

  private int leafPortOf(int endpoint) {
    return endpoint % endpointsPerSet / rails;
  }

  private int tierOf(int device) {
    int t = top();
    while (device < firstOfTier[t]) {
      t--;
    }
    return t;
  }
}
