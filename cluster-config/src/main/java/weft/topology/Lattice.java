package weft.topology;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.input.BadValueException;

/**
 * A mesh or torus of three dimensions, some of which may be 1. Port {@code 2d} of a rank leads up
 * dimension {@code d}, and the next port down it. In a twisted torus, a link that wraps round a
 * short side also moves half way round every long one (Cámara et al., 2010).
 */
public final class Lattice {
  public static final int DIMENSIONS = 3;
  public static final int PORTS = 2 * DIMENSIONS;
  public static final int NOBODY = -1;

  /** A path can wrap round each dimension downwards, not at all, or upwards. */
  private static final int WINDINGS = 27;

  private final int[] sides;
  private final boolean wraps;
  private final boolean twisted;
  private final int shortSide;
  private final int[] coordinates;
  private final int[] rankAt;

  /** By offset: a byte for each port, and then the distance. 0 until it is first needed. */
  private final AtomicLongArray ways;

  private final Graph graph;

  /** {@code placeOf} gives each rank's coordinates. Places that no rank has are holes. */
  Lattice(
      List<Integer> shape, boolean wraps, boolean twisted, int ranks, IntFunction<int[]> placeOf) {
    this.sides = shape.stream().mapToInt(Integer::intValue).toArray();
    this.wraps = wraps;
    this.twisted = twisted;
    this.shortSide = IntStream.of(sides).filter(side -> side > 1).min().orElse(1);
    if (twisted
        && !(wraps
            && IntStream.of(sides).max().orElseThrow() == 2 * shortSide
            && IntStream.of(sides).allMatch(side -> side == 1 || side % shortSide == 0))) {
      throw new BadValueException(
          "only a torus of k by k by 2k, or of k by 2k by 2k, can be twisted, such as [4, 4, 8];"
              + " this is "
              + describe(shape, wraps, false));
    }
    coordinates = new int[ranks * DIMENSIONS];
    rankAt = new int[sides[0] * sides[1] * sides[2]];
    Arrays.fill(rankAt, NOBODY);
    for (int rank = 0; rank < ranks; rank++) {
      int[] place = placeOf.apply(rank);
      System.arraycopy(place, 0, coordinates, rank * DIMENSIONS, DIMENSIONS);
      rankAt[indexOf(place)] = rank;
    }
    ways = new AtomicLongArray(rankAt.length);
    @Nullable Link[][] links = new Link[ranks][PORTS];
    for (int end = 0; end < ranks * PORTS; end++) {
      int peer = neighbour(end / PORTS, end % PORTS);
      links[end / PORTS][end % PORTS] =
          peer == NOBODY ? null : new Link(peer, (end % PORTS) ^ 1, Medium.NVLINK, 1);
    }
    graph = new Graph(ranks, links);
  }

  /** Ranks fill it row by row. */
  public static Lattice inRows(List<Integer> shape, boolean wraps, boolean twisted, int ranks) {
    return new Lattice(shape, wraps, twisted, ranks, rank -> placeIn(shape, rank));
  }

  /** The sides, shortest first, that are closest to a cube of this volume. */
  public static List<Integer> mostCubic(int volume) {
    List<Integer> best = List.of(1, 1, volume);
    for (int x = 1; x * x * x <= volume; x++) {
      for (int y = x; x * y * y <= volume; y++) {
        if (volume % (x * y) == 0
            && x + y + volume / x / y < best.get(0) + best.get(1) + best.get(2)) {
          best = List.of(x, y, volume / x / y);
        }
      }
    }
    return best;
  }

  static int[] placeIn(List<Integer> shape, int index) {
    return new int[] {
      index % shape.get(0), index / shape.get(0) % shape.get(1), index / shape.get(0) / shape.get(1)
    };
  }

  public List<Integer> shape() {
    return IntStream.of(sides).boxed().toList();
  }

  public boolean wraps() {
    return wraps;
  }

  public boolean isTwisted() {
    return twisted;
  }

  /** Whether it has no holes. */
  public boolean isWhole() {
    return ranks() == rankAt.length;
  }

  public int ranks() {
    return coordinates.length / DIMENSIONS;
  }

  public Graph graph() {
    return graph;
  }

  public int coordinate(int rank, int dimension) {
    return coordinates[rank * DIMENSIONS + dimension];
  }

  public int[] placeOf(int rank) {
    return Arrays.copyOfRange(coordinates, rank * DIMENSIONS, (rank + 1) * DIMENSIONS);
  }

  /** The rank at a place, which on a torus may lie past the sides. It changes the array. */
  public int rankAt(int[] place) {
    return rankAt[indexOf(folded(place))];
  }

  /** Whether going round a dimension leads half way round the long ones. */
  public boolean twistsRound(int dimension) {
    return twisted && sides[dimension] == shortSide;
  }

  /** Whether the link at a port wraps round. */
  public boolean isDateline(int rank, int port) {
    return coordinate(rank, port / 2) == (port % 2 == 0 ? sides[port / 2] - 1 : 0);
  }

  /** A byte for each port: how many of the shortest ways in dimension order begin there. */
  public long waysBetween(int src, int dst) {
    int[] offset = placeOf(dst);
    Arrays.setAll(offset, dimension -> offset[dimension] - coordinate(src, dimension));
    if (!wraps) {
      return wayAlong(offset);
    }
    int index = indexOf(folded(offset));
    if (ways.get(index) == 0) {
      ways.set(index, shortestWays(offset));
    }
    return ways.get(index);
  }

  /** One port's count in a result of {@link #waysBetween}. */
  public static int waysBy(long ways, int port) {
    return (int) (ways >>> (port * Byte.SIZE)) & 0xff;
  }

  int distance(int src, int dst) {
    return distanceIn(waysBetween(src, dst));
  }

  /** The fewest links that a cut across the middle of one dimension severs. */
  int bisectionLinks() {
    return IntStream.range(0, DIMENSIONS)
        .filter(dimension -> sides[dimension] > 1)
        .map(
            dimension ->
                graph.linksLeaving(rank -> coordinate(rank, dimension) < sides[dimension] / 2))
        .min()
        .orElse(0);
  }

  @Override
  public String toString() {
    return describe(shape(), wraps, twisted);
  }

  private static String describe(List<Integer> shape, boolean wraps, boolean twisted) {
    return shape.stream().map(String::valueOf).collect(Collectors.joining("x"))
        + (twisted ? " twisted" : "")
        + (wraps ? " torus" : " mesh");
  }

  private int neighbour(int rank, int port) {
    if (sides[port / 2] == 1 || (!wraps && isDateline(rank, port))) {
      return NOBODY;
    }
    int[] place = placeOf(rank);
    place[port / 2] += port % 2 == 0 ? 1 : -1;
    return rankAt(place);
  }

  private long shortestWays(int[] offset) {
    long best = Long.MAX_VALUE;
    for (int winding = 0; winding < WINDINGS; winding++) {
      int[] turns = placeIn(List.of(3, 3, 3), winding);
      int twists =
          IntStream.range(0, DIMENSIONS).filter(this::twistsRound).map(d -> turns[d] - 1).sum();
      int[] vector = new int[DIMENSIONS];
      Arrays.setAll(
          vector,
          d ->
              Math.floorMod(offset[d] + (twistsRound(d) ? 0 : twists * shortSide), sides[d])
                  + (turns[d] - 1) * sides[d]);
      long way = wayAlong(vector);
      if (distanceIn(way) <= distanceIn(best)) {
        best =
            distanceIn(way) < distanceIn(best) ? way : best + (way & ~(-1L << (PORTS * Byte.SIZE)));
      }
    }
    return best;
  }

  private static long wayAlong(int[] vector) {
    long first = 0;
    long length = 0;
    for (int dimension = DIMENSIONS - 1; dimension >= 0; dimension--) {
      int port = 2 * dimension + (vector[dimension] < 0 ? 1 : 0);
      first = vector[dimension] == 0 ? first : 1L << (port * Byte.SIZE);
      length += Math.abs(vector[dimension]);
    }
    return length << (PORTS * Byte.SIZE) | first;
  }

  private static int distanceIn(long ways) {
    return (int) (ways >>> (PORTS * Byte.SIZE));
  }

  private int[] folded(int[] place) {
    int twists = 0;
    for (int d = 0; d < DIMENSIONS; d++) {
      twists += twistsRound(d) ? Math.floorDiv(place[d], shortSide) : 0;
    }
    for (int d = 0; d < DIMENSIONS; d++) {
      place[d] = Math.floorMod(place[d] + twists * shortSide, sides[d]);
    }
    return place;
  }

  private int indexOf(int[] place) {
    return (place[2] * sides[1] + place[1]) * sides[0] + place[0];
  }
}
