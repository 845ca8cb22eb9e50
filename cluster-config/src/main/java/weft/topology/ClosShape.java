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

  /** Leaves under one group of spines, and the ratios of down- to uplinks at both. */
  public record Pod(int leafGpus, double leafOversubscription, int gpus, double oversubscription) {}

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

  /** Three tiers with {@code pod}'s dimensions, or two if one pod holds all. */
  public static ClosShape inPods(int gpus, int gpusPerNode, int rails, Pod pod) {
    int podLeaves = pod.gpus() / pod.leafGpus();
    if (pod.gpus() % (pod.leafGpus() * rails) != 0 || podLeaves > MAX_RADIX / 2) {
      throw new BadValueException(
          "a pod must be whole sets of "
              + rails
              + " leaves of "
              + pod.leafGpus()
              + " GPUs, and at most "
              + Words.count(MAX_RADIX / 2)
              + " leaves; change cluster.pod-gpus or cluster.leaf-gpus");
    }
    Tier leaves = leaves(gpus, rails, pod.leafGpus(), pod.leafOversubscription());
    int pods = (leaves.groups() - 1) / podLeaves + 1;
    if (pods > MAX_RADIX) {
      throw new BadValueException(
          "that is over the limit of " + Words.count(MAX_RADIX) + " pods; raise cluster.pod-gpus");
    }
    Tier spines =
        new Tier(
            pods,
            leaves.uplinks(),
            podLeaves,
            podLeaves,
            1,
            pods == 1 ? 0 : uplinks(podLeaves, pod.oversubscription()));
    int radix = Math.max(pods, spines.downlinks() + spines.uplinks());
    return new ClosShape(
        gpus,
        gpusPerNode,
        rails,
        radix,
        pods == 1 ? List.of(leaves, spines) : List.of(leaves, spines, top(spines, radix)));
  }

  private static Tier leaves(int gpus, int rails, int gpusEach, double oversubscription) {
    int gpusPerSet = rails * gpusEach;
    return new Tier(
        gpus / gpusPerSet * rails + Math.min(gpus % gpusPerSet, rails),
        1,
        1,
        gpusEach,
        1,
        uplinks(gpusEach, oversubscription));
  }

  private static int uplinks(int downlinks, double oversubscription) {
    return (int) Math.max(1, Math.round(downlinks / oversubscription));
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
    Tier below = leaves(gpus, rails, half, oversubscription);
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
    if (shape.ports() > 5e7) {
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

  /** Of all its switches, in use or not. */
  public double ports() {
    return tiers.stream().mapToDouble(tier -> (double) tier.groups() * tier.planes() * radix).sum();
  }

  /** How many GPU links' worth of traffic can cross between two halves. */
  double bisectionLinks() {
    double links = Math.floorDiv(gpus, 2);
    // With a single set of leaves, halves of the nodes meet at the leaves.
    for (int t = 0; t < tiers.size() - 1 && gpus > rails * leaves().children(); t++) {
      Tier tier = tiers.get(t);
      if (tier.groups() > 1) {
        links = Math.min(links, tier.switches() * (tier.uplinks() / 2.0));
      }
    }
    return links;
  }
}
