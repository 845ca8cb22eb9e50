package weft.topology;

import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The PCIe links by which GPUs use a neighbour's NIC. Each takes the place of its GPU's own NIC,
 * and ends at a port that follows the neighbour's scale-up ports.
 */
public record NicSharing(Topology topology) {
  /** How many other GPUs use a GPU's NIC. */
  public int sharers(int gpu) {
    return (int) sharersOf(gpu).count();
  }

  /** What a port of the NIC of a GPU that has none is wired to. */
  public @Nullable Link toOwner(int gpu, int plane) {
    int owner = topology.nicOwner(gpu);
    int later = (int) sharersOf(owner).filter(mate -> mate >= gpu).count();
    return plane == Topology.NIC_PORT
        ? new Link(owner, topology.ports(owner) - later, Medium.PCIE, 1)
        : null;
  }

  public Link toSharer(int owner, int index) {
    return new Link(
        sharersOf(owner).skip(index).findFirst().orElseThrow(), Topology.NIC_PORT, Medium.PCIE, 1);
  }

  private IntStream sharersOf(int gpu) {
    return topology.nodeMates(gpu).filter(mate -> mate != gpu && topology.nicOwner(mate) == gpu);
  }
}
