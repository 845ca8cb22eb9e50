package weft.topology;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.input.BadValueException;

/** A Clos whose pods are joined by optical circuit switches, in place of its top tier. */
public final class OpticalClos extends ForwardingTopology {
  private final DeviceCounts census;
  private final OpticalTier tier;
  private final int firstOcs;

  /** {@code base} is one Clos of the given shape. */
  public OpticalClos(Topology base, ClosShape shape, int portsPerOcs) {
    super(base);
    int top = shape.tiers().size() - 1;
    if (top == 0 || shape.tiers().get(top - 1).groups() == 1) {
      throw new BadValueException(
          "one pod holds all GPUs, so optical switches have nothing to join; raise cluster.gpus or"
              + " lower cluster.radix");
    }
    int removed = shape.tiers().get(top).switches();
    DeviceKind kind = top == 1 ? DeviceKind.SPINE : DeviceKind.CORE;
    firstOcs = base.devices() - removed;
    tier = new OpticalTier(base, shape.tiers().get(top - 1), firstOcs, portsPerOcs);
    census =
        base.census()
            .and(Map.of(kind, base.count(kind) - removed, DeviceKind.OCS, tier.switches()));
  }

  @Override
  public DeviceCounts census() {
    return census;
  }

  @Override
  public Optional<OpticalTier> opticalTier() {
    return Optional.of(tier);
  }

  @Override
  public int ports(int device) {
    return device < firstOcs ? base.ports(device) : tier.portsOf(device);
  }

  @Override
  public @Nullable Link link(int device, int port) {
    return device >= firstOcs
        ? tier.fromOcs(device, port)
        : tier.isUplink(device, port) ? tier.toOcs(device, port) : base.link(device, port);
  }

  /** Every uplink is offered. Which of them lead to a pod depends on the circuits of the moment. */
  @Override
  public NextHops nextHops(int device) {
    return base.nextHops(device);
  }

  @Override
  public int hops(int src, int dst) {
    return base.hops(src, dst)
        - (nodeOf(src) == nodeOf(dst) || dst >= gpus() || tier.podOf(src) == tier.podOf(dst)
            ? 0
            : 1);
  }

  @Override
  public int homeNode(int device) {
    return device < firstOcs
        ? base.homeNode(device)
        : (int) ((long) (device - firstOcs) * nodes() / tier.switches());
  }
}
