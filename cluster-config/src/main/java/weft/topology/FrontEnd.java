package weft.topology;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A cluster with its second network. Each GPU's last port leads over PCIe to its server's own NIC,
 * and a separate Clos joins those to the storage servers.
 */
public final class FrontEnd extends ForwardingTopology {
  private final DeviceCounts census;
  private final Clos clos;

  public FrontEnd(Topology base, int storageServers, int radix) {
    super(base);
    ClosShape shape =
        ClosShape.fit(
            base.nodes() + storageServers,
            1,
            1,
            base.nodes() + storageServers <= radix ? Optional.of(1) : Optional.empty(),
            Optional.of(radix),
            1);
    int[] firstOfTier = new int[shape.tiers().size() + 1];
    firstOfTier[0] = base.devices() + base.nodes();
    for (int t = 0; t < shape.tiers().size(); t++) {
      firstOfTier[t + 1] = firstOfTier[t] + shape.tiers().get(t).switches();
    }
    census =
        base.census()
            .and(
                Map.of(
                    DeviceKind.HOST,
                    base.nodes(),
                    DeviceKind.FRONT,
                    firstOfTier[shape.tiers().size()] - firstOfTier[0],
                    DeviceKind.STORAGE,
                    storageServers));
    clos =
        new Clos(
            shape,
            firstOfTier,
            Medium.FRONT_END,
            endpoint ->
                endpoint < nodes()
                    ? new Link(base.devices() + endpoint, gpusPerNode(), Medium.FRONT_END, 1)
                    : new Link(
                        first(DeviceKind.STORAGE) + endpoint - nodes(), 0, Medium.FRONT_END, 1));
  }

  @Override
  public DeviceCounts census() {
    return census;
  }

  @Override
  public int ports(int device) {
    return switch (kind(device)) {
      case GPU -> base.ports(device) + 1;
      case HOST -> gpusPerNode() + 1;
      case FRONT -> clos.ports(device);
      case STORAGE -> 1;
      default -> base.ports(device);
    };
  }

  @Override
  public @Nullable Link link(int device, int port) {
    return switch (kind(device)) {
      case GPU ->
          port < base.ports(device)
              ? base.link(device, port)
              : new Link(base.devices() + nodeOf(device), device % gpusPerNode(), Medium.PCIE, 1);
      case HOST -> {
        int gpu = endpointOf(device) * gpusPerNode() + port;
        yield port == gpusPerNode()
            ? clos.fromEndpoint(endpointOf(device))
            : gpu < gpus() ? new Link(gpu, base.ports(gpu), Medium.PCIE, 1) : null;
      }
      case FRONT -> clos.link(device, port);
      case STORAGE -> clos.fromEndpoint(endpointOf(device));
      default -> base.link(device, port);
    };
  }

  /** Data goes only from GPUs to storage. */
  @Override
  public NextHops nextHops(int device) {
    if (kind(device) == DeviceKind.FRONT) {
      NextHops byEndpoint = clos.nextHops(device);
      return storage -> byEndpoint.towards(endpointOf(storage));
    }
    return kind(device) == DeviceKind.HOST
        ? storage -> NextHops.ports(gpusPerNode(), 1)
        : base.nextHops(device);
  }

  @Override
  public int hops(int src, int dst) {
    return dst < gpus() ? base.hops(src, dst) : 1 + clos.hops(nodeOf(src), endpointOf(dst));
  }

  @Override
  public int homeNode(int device) {
    return device < base.devices()
        ? base.homeNode(device)
        : Math.min(
            nodes() - 1,
            kind(device) == DeviceKind.FRONT ? clos.homeEndpoint(device) : endpointOf(device));
  }

  private int endpointOf(int device) {
    int storage = device - first(DeviceKind.STORAGE);
    return storage < 0 ? device - base.devices() : nodes() + storage;
  }
}
