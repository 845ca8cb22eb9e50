package weft.topology;

import java.util.List;
import java.util.Optional;

/** A topology that differs from another only in what it overrides. */
abstract class ForwardingTopology implements Topology {
  final Topology base;

  ForwardingTopology(Topology base) {
    this.base = base;
  }

  @Override
  public ScaleUpDomain domainOf(int device) {
    return base.domainOf(device);
  }

  @Override
  public int gpusPerNode() {
    return base.gpusPerNode();
  }

  @Override
  public int nicPorts() {
    return base.nicPorts();
  }

  @Override
  public Medium mediumBetween(int src, int dst) {
    return base.mediumBetween(src, dst);
  }

  @Override
  public boolean isRailOnly() {
    return base.isRailOnly();
  }

  @Override
  public int nicsPerNode() {
    return base.nicsPerNode();
  }

  @Override
  public int nicOwner(int gpu) {
    return base.nicOwner(gpu);
  }

  @Override
  public int entryFor(int src, int dst) {
    return base.entryFor(src, dst);
  }

  @Override
  public int siteOf(int gpu) {
    return base.siteOf(gpu);
  }

  @Override
  public List<Integer> nodesPerGroup() {
    return base.nodesPerGroup();
  }

  @Override
  public double bisectionLinks() {
    return base.bisectionLinks();
  }

  @Override
  public double oversubscription() {
    return base.oversubscription();
  }

  @Override
  public Optional<OpticalTier> opticalTier() {
    return base.opticalTier();
  }
}
