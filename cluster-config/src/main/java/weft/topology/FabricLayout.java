package weft.topology;

/**
 * How many copies of one Clos a cluster has, and which GPUs each serves.
 *
 * @param planes copies that each GPU has a port to; 0 for a lone node with no fabric
 * @param railCopies 1, or in a rail-only fabric the rails, which nothing joins
 * @param gpusPerNic the neighbours that share a NIC, which is an endpoint of the Clos
 * @param siteGpus those of a full site, in whole nodes
 * @param siteLinks long links between the gateways of every two sites
 */
public record FabricLayout(
    int gpus, int planes, int railCopies, int gpusPerNic, int siteGpus, int siteLinks) {
  /** One Clos for all. */
  public static FabricLayout single(int gpus) {
    return new FabricLayout(gpus, 1, 1, 1, gpus, 0);
  }

  public int sites() {
    return (gpus - 1) / siteGpus + 1;
  }

  int copiesPerSite() {
    return planes * railCopies;
  }

  public int copies() {
    return sites() * copiesPerSite();
  }

  int copyOf(int gpu, int plane) {
    return gpu / siteGpus * copiesPerSite() + plane * railCopies + gpu / gpusPerNic % railCopies;
  }

  int endpointOf(int gpu) {
    return gpu % siteGpus / gpusPerNic / railCopies;
  }

  int gpuAt(int copy, int endpoint) {
    return copy / copiesPerSite() * siteGpus
        + (endpoint * railCopies + copy % railCopies) * gpusPerNic;
  }
}
