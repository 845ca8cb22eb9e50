package weft.topology;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import weft.input.BadValueException;
import weft.input.Words;

/**
 * The dimensions of a rail-optimised Clos. The GPUs of a node are dealt to the rails in turn, and a
 * set of leaves, one for each rail, serves as many GPUs as they have downlinks.
 *
 * @param tiers from the leaves up
 */
public record ClosShape(int gpus, int gpusPerNode, int rails, int radix, List<Tier> tiers) {
  public static final int MAX_TIERS = 4;
  public static final int MAX_RADIX = 4096;

  /**
   * One tier of switches. A group is the switches that reach the same leaves going down.
   *
   * @param planes switches in a group
   * @param children groups of the tier below (GPUs, for a leaf) that a switch has ports for
   * @param linksPerChild parallel links to each child
   */
  public record Tier(
      int groups, int planes, int leavesPerGroup, int children, int linksPerChild, int uplinks) {
    public int switches() {
      return groups * planes;
    }

    public int downlinks() {
      return children * linksPerChild;
    }
  }

  /** The smallest fabric with the given tiers and radix; either may be left to this method. */
  public static ClosShape fit(
      int gpus,
      int gpusPerNode,
      int rails,
      Optional<Integer> tiers,
      Optional<Integer> radix,
      double oversubscription) {
    int fewestTiers = tiers.orElse(2);
    int mostTiers = tiers.orElse(MAX_TIERS);
    for (int t = fewestTiers; t <= mostTiers; t++) {
      for (int k = radix.orElse(2); k <= radix.orElse(MAX_RADIX); k += 2) {
        boolean hasUplinks = radix.isPresent() || t == 1 || k / 2.0 >= oversubscription;
        if (hasUplinks && gpus <= capacity(rails, t, k)) {
          return build(
              gpus,
              gpusPerNode,
              rails,
              t,
              radix.isPresent() || t == 1 ? k : exactRadix(k, oversubscription),
              oversubscription);
        }
      }
    }
    int largest = radix.orElse(MAX_RADIX);
    throw new BadValueException(
        Words.count(gpus)
            + " GPUs do not fit: "
            + mostTiers
            + (mostTiers == 1 ? " tier" : " tiers")
            + " of "
            + largest
            + "-port switches can hold "
            + Words.count(capacity(rails, mostTiers, largest))
            + "; raise cluster.tiers or cluster.radix");
  }

  /** The next radix whose uplinks give the ratio exactly, if one is near. */
  private static int exactRadix(int smallest, double oversubscription) {
    for (int k = smallest; k <= Math.min(2 * smallest, MAX_RADIX); k += 2) {
      double uplinks = k / 2.0 / oversubscription;
      if (Math.abs(uplinks - Math.rint(uplinks)) < 1e-9) {
        return k;
      }
    }
    return smallest;
  }

  private static long capacity(int rails, int tiers, int radix) {
    if (tiers == 1) {
      return radix;
    }
    long leaves = radix * (long) Math.pow(radix / 2.0, tiers - 2);
    return leaves / rails * rails * (radix / 2);
  }

  private static ClosShape build(
      int gpus, int gpusPerNode, int rails, int tierCount, int radix, double oversubscription) {
    if (tierCount == 1) {
      return new ClosShape(gpus, gpusPerNode, 1, radix, List.of(new Tier(1, 1, 1, gpus, 1, 0)));
    }
    int half = radix / 2;
    if (oversubscription > half) {
      throw new BadValueException(
          "a leaf of "
              + radix
              + " ports has "
              + half
              + " downlinks, so its oversubscription is at most "
              + half
              + "; lower cluster.oversubscription or raise cluster.radix");
    }
    int gpusPerSet = rails * half;
    int leaves = gpus / gpusPerSet * rails + Math.min(gpus % gpusPerSet, rails);
    Tier below = new Tier(leaves, 1, 1, half, 1, (int) Math.round(half / oversubscription));
    List<Tier> tiers = new ArrayList<>(List.of(below));
    while (tiers.size() < tierCount - 1) {
      below =
          new Tier(
              (below.groups() + half - 1) / half,
              below.planes() * below.uplinks(),
              below.leavesPerGroup() * half,
              half,
              1,
              half);
      tiers.add(below);
    }
    tiers.add(top(below, radix));
    ClosShape shape = new ClosShape(gpus, gpusPerNode, rails, radix, List.copyOf(tiers));
    double ports =
        tiers.stream().mapToDouble(tier -> (double) tier.groups() * tier.planes() * radix).sum();
    if (ports > 5e7) {
      throw new BadValueException(
          tierCount
              + " tiers of "
              + radix
              + "-port switches have over the limit of 50 million ports; lower cluster.tiers or"
              + " cluster.radix");
    }
    return shape;
  }

  /** The top tier fills its ports with parallel links, so that it needs the fewest switches. */
  private static Tier top(Tier below, int radix) {
    int parallel = Math.min(below.uplinks(), radix / below.groups());
    while (below.uplinks() % parallel != 0) {
      parallel--;
    }
    return new Tier(
        1,
        below.planes() * (below.uplinks() / parallel),
        below.leavesPerGroup() * below.groups(),
        below.groups(),
        parallel,
        0);
  }

  public Tier leaves() {
    return tiers.get(0);
  }
}
