package weft.topology;

import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A TPU pod. Copper joins the chips of a cube, and the two ends of each of its 48 rows go to that
 * row's OCS. The wiring is fixed; a {@link Slice} says which circuits the OCSes make.
 */
public final class OpticalPod extends DirectNetwork {
  private static final int HOST_CHIPS = 4;
  private static final int FACE_LINKS = Slice.CUBE_SIDE * Slice.CUBE_SIDE;

  /** A pod that begins with this slice. Its other whole cubes are spares. */
  public OpticalPod(int chips, Slice slice) {
    super(
        new DeviceCounts(
            Map.of(
                DeviceKind.GPU,
                chips,
                DeviceKind.OCS,
                chips < Slice.CUBE_CHIPS ? 0 : Lattice.DIMENSIONS * FACE_LINKS)),
        slice,
        HOST_CHIPS,
        Map.of());
  }

  /** The ports in use on each OCS. */
  public int ocsPorts() {
    return 2 * ((gpus() - 1) / Slice.CUBE_CHIPS + 1);
  }

  /**
   * For each port of an OCS, the one that a slice joins it to, or {@link ScaleUpDomain#OUTSIDE}.
   */
  public int[] circuits(int ocs, Slice slice) {
    return IntStream.range(0, ocsPorts())
        .map(
            port -> {
              Link chip = link(ocs, port);
              Link far = chip == null ? null : slice.farEnd(chip.peer(), chip.peerPort());
              return far == null
                  ? ScaleUpDomain.OUTSIDE
                  : plugged(far.peer(), far.peerPort()).peerPort();
            })
        .toArray();
  }

  /** How many circuits the OCSes must move to change from one slice to another. */
  public int circuitsMoved(Slice from, Slice to) {
    int ends = 0;
    for (int ocs = gpus(); ocs < devices(); ocs++) {
      int[] before = circuits(ocs, from);
      int[] after = circuits(ocs, to);
      ends +=
          (int)
              IntStream.range(0, after.length)
                  .filter(
                      port -> after[port] != ScaleUpDomain.OUTSIDE && after[port] != before[port])
                  .count();
    }
    return ends / 2;
  }

  @Override
  public Optional<Slice> slice() {
    return Optional.of((Slice) domainOf(0));
  }

  @Override
  public int scaleUpPorts(int gpu) {
    return Lattice.PORTS;
  }

  @Override
  public int ports(int device) {
    return device < gpus() ? Lattice.PORTS : ocsPorts();
  }

  @Override
  public @Nullable Link link(int device, int port) {
    return device < gpus() ? fromChip(device, port) : fromOcs(device - gpus(), port);
  }

  @Override
  public int homeNode(int device) {
    return device < gpus() ? nodeOf(device) : (device - gpus()) * nodes() / count(DeviceKind.OCS);
  }

  private @Nullable Link fromChip(int chip, int port) {
    int local = chip % Slice.CUBE_CHIPS;
    Link copper = Slice.CUBE.graph().link(local, port);
    if (copper != null) {
      return toChip(chip - local + copper.peer(), copper.peerPort(), Medium.NVLINK);
    }
    int along = port / 2;
    int row =
        Slice.CUBE.coordinate(local, (along + 1) % Lattice.DIMENSIONS) * Slice.CUBE_SIDE
            + Slice.CUBE.coordinate(local, (along + 2) % Lattice.DIMENSIONS);
    return count(DeviceKind.OCS) == 0
        ? null
        : new Link(
            gpus() + along * FACE_LINKS + row,
            chip / Slice.CUBE_CHIPS * 2 + port % 2,
            Medium.FIBRE,
            1);
  }

  private @Nullable Link fromOcs(int index, int port) {
    int along = index / FACE_LINKS;
    int[] place = new int[Lattice.DIMENSIONS];
    place[along] = port % 2 == 0 ? Slice.CUBE_SIDE - 1 : 0;
    place[(along + 1) % Lattice.DIMENSIONS] = index % FACE_LINKS / Slice.CUBE_SIDE;
    place[(along + 2) % Lattice.DIMENSIONS] = index % Slice.CUBE_SIDE;
    return toChip(
        port / 2 * Slice.CUBE_CHIPS + Slice.CUBE.rankAt(place), 2 * along + port % 2, Medium.FIBRE);
  }

  private @Nullable Link toChip(int chip, int port, Medium medium) {
    return chip < gpus() ? new Link(chip, port, medium, 1) : null;
  }
}
