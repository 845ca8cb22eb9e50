package weft.topology;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.input.BadValueException;

/**
 * Some cubes of a TPU pod, joined into one lattice. Ranks fill it cube by cube, and a cube in an
 * order whose first 4, 8, 16 and 32 chips are blocks.
 */
public final class Slice implements ScaleUpDomain {
  public static final int CUBE_SIDE = 4;
  public static final int CUBE_CHIPS = 64;

  /** The blocks within a cube, each twice the last. Only whole cubes reach an OCS and wrap. */
  private static final List<List<Integer>> BLOCKS =
      List.of(
          List.of(1, 1, 1),
          List.of(2, 1, 1),
          List.of(2, 2, 1),
          List.of(2, 2, 2),
          List.of(2, 2, 4),
          List.of(2, 4, 4));

  /** One cube by itself, with only its copper links. */
  static final Lattice CUBE =
      new Lattice(List.of(4, 4, 4), false, false, CUBE_CHIPS, Slice::placeInCube);

  private final Lattice lattice;
  private final List<Integer> cubes;
  private final int[] slotOf;

  private Slice(Lattice lattice, List<Integer> cubes) {
    this.lattice = lattice;
    this.cubes = List.copyOf(cubes);
    slotOf = new int[Collections.max(cubes) + 1];
    Arrays.fill(slotOf, OUTSIDE);
    IntStream.range(0, cubes.size()).forEach(slot -> slotOf[cubes.get(slot)] = slot);
  }

  /** A slice on the pod's first cubes. With fewer ranks than its shape holds, it has holes. */
  public static Slice of(List<Integer> shape, boolean twisted, int ranks) {
    return new Slice(
        latticeOf(shape, twisted, ranks),
        IntStream.rangeClosed(0, (ranks - 1) / CUBE_CHIPS).boxed().toList());
  }

  /** The most compact shape that holds so many chips. */
  public static List<Integer> shapeFor(int chips) {
    int log = 32 - Integer.numberOfLeadingZeros(chips - 1);
    return log < BLOCKS.size()
        ? BLOCKS.get(log)
        : Lattice.mostCubic((chips - 1) / CUBE_CHIPS + 1).stream()
            .map(side -> side * CUBE_SIDE)
            .toList();
  }

  private static Lattice latticeOf(List<Integer> shape, boolean twisted, int ranks) {
    if (shape.stream().anyMatch(side -> side % CUBE_SIDE != 0)) {
      List<Integer> sorted = shape.stream().sorted().toList();
      List<Integer> block =
          BLOCKS.stream()
              .filter(each -> each.stream().sorted().toList().equals(sorted))
              .findFirst()
              .orElseThrow(
                  () ->
                      new BadValueException(
                          "a slice is whole cubes, with sides that are multiples of 4, or one of "
                              + BLOCKS));
      return new Lattice(block, false, twisted, ranks, Slice::placeInCube);
    }
    List<Integer> slots = shape.stream().map(side -> side / CUBE_SIDE).toList();
    return new Lattice(
        shape,
        ranks >= CUBE_CHIPS,
        twisted,
        ranks,
        rank -> {
          int[] place = placeInCube(rank % CUBE_CHIPS);
          int[] slot = Lattice.placeIn(slots, rank / CUBE_CHIPS);
          Arrays.setAll(place, d -> place[d] + CUBE_SIDE * slot[d]);
          return place;
        });
  }

  private static int[] placeInCube(int chip) {
    return new int[] {
      (chip & 1) | (chip >> 4 & 2), (chip >> 1 & 1) | (chip >> 3 & 2), chip >> 2 & 3
    };
  }

  /** The pod's cube in each of its slots. */
  public List<Integer> cubes() {
    return cubes;
  }

  /** The same shape on other cubes. */
  public Slice on(List<Integer> otherCubes) {
    return new Slice(lattice, otherCubes);
  }

  /** The chip of each rank. */
  public List<Integer> chips() {
    return IntStream.range(0, lattice.ranks()).map(this::deviceAt).boxed().toList();
  }

  /** The chip and port that a chip's port leads to in this slice, through an OCS or not. */
  public @Nullable Link farEnd(int chip, int port) {
    Link link = vertexOf(chip) == OUTSIDE ? null : graph().link(vertexOf(chip), port);
    return link == null ? null : new Link(deviceAt(link.peer()), link.peerPort(), link.medium(), 1);
  }

  @Override
  public Graph graph() {
    return lattice.graph();
  }

  @Override
  public Optional<Lattice> lattice() {
    return Optional.of(lattice);
  }

  @Override
  public int vertexOf(int chip) {
    int slot = chip / CUBE_CHIPS < slotOf.length ? slotOf[chip / CUBE_CHIPS] : OUTSIDE;
    int rank = slot * CUBE_CHIPS + chip % CUBE_CHIPS;
    return slot == OUTSIDE || rank >= lattice.ranks() ? OUTSIDE : rank;
  }

  @Override
  public int deviceAt(int rank) {
    return cubes.get(rank / CUBE_CHIPS) * CUBE_CHIPS + rank % CUBE_CHIPS;
  }

  @Override
  public int firstPort(int vertex) {
    return 0;
  }

  @Override
  public String toString() {
    return lattice.toString();
  }
}
