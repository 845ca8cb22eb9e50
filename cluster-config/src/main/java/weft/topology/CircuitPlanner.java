package weft.topology;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Shares the circuits of an {@link OpticalTier} among the pairs of pods, in proportion to their
 * traffic. Every pair gets at least one.
 */
public final class CircuitPlanner {
  private static final int DARK = OpticalTier.DARK;

  /** What a pair without traffic weighs, beside the heaviest. */
  private static final double IDLE = 1e-6;

  /** A circuit moves only for a gain of this factor. */
  private static final double WORTH_MOVING = 1.02;

  private final int pods;
  private final int planes;
  private final int groups;
  private final double[][] weights;
  private final int[] healthy;

  /**
   * Each pod has {@code planes} switches with {@code uplinks} each. A circuit carries both
   * directions, so the heavier one counts.
   */
  CircuitPlanner(double[][] bytes, int planes, int uplinks) {
    this.planes = planes;
    pods = bytes.length;
    groups = planes * uplinks;
    double most =
        pairs()
            .mapToDouble(pair -> Math.max(bytes[pair[0]][pair[1]], bytes[pair[1]][pair[0]]))
            .reduce(1, Math::max);
    weights = new double[pods][pods];
    for (int pod = 0; pod < pods; pod++) {
      int own = pod;
      Arrays.setAll(
          weights[pod], other -> IDLE + Math.max(bytes[own][other], bytes[other][own]) / most);
    }
    Setting setting = new Setting();
    int rounds = groupsToJoinAll(pods);
    for (int round = 0; round < rounds; round++) {
      setting.joinInTurn(groupAt((int) ((long) round * groups / rounds)), round);
    }
    IntStream.range(0, groups).forEach(at -> setting.joinFree(groupAt(at)));
    setting.balance();
    healthy = setting.partners;
  }

  /** The rounds of a tournament among so many pods. */
  static int groupsToJoinAll(int pods) {
    return pods - 1 + pods % 2;
  }

  /**
   * The setting while some fibres are dead. It keeps as much of the healthy one as it can. Do not
   * change the array.
   */
  public int[] settingWithout(BitSet dead) {
    if (dead.isEmpty()) {
      return healthy;
    }
    Setting setting = new Setting();
    setting.dead.or(dead);
    for (int fibre = 0; fibre < healthy.length; fibre++) {
      int pod = fibre % pods;
      if (healthy[fibre] > pod && !dead.get(fibre) && !dead.get(fibre - pod + healthy[fibre])) {
        setting.join(fibre / pods, pod, healthy[fibre]);
      }
    }
    IntStream.range(0, groups).forEach(at -> setting.joinFree(groupAt(at)));
    setting.balance();
    return setting.partners;
  }

  /** Plane by plane, so that each plane gets its share of every pair's circuits. */
  private int groupAt(int position) {
    int uplinks = groups / planes;
    return position % uplinks * planes + position / uplinks;
  }

  private Stream<int[]> pairs() {
    return IntStream.range(0, pods)
        .boxed()
        .flatMap(one -> IntStream.range(one + 1, pods).mapToObj(other -> new int[] {one, other}));
  }

  private final class Setting {
    final int[] partners = new int[groups * pods];
    final int[][] circuits = new int[pods][pods];
    final BitSet dead = new BitSet();
    private int moves;

    Setting() {
      Arrays.fill(partners, DARK);
    }

    /** One round of a tournament. */
    void joinInTurn(int group, int round) {
      int circle = groupsToJoinAll(pods);
      for (int pod = 0; pod < circle; pod++) {
        int other = pod == round ? circle : Math.floorMod(2 * round - pod, circle);
        if (pod < other && other < pods) {
          join(group, pod, other);
        }
      }
    }

    /** Joins a group's free fibres, those of the neediest pair first. */
    void joinFree(int group) {
      if (IntStream.range(0, pods).filter(pod -> isFree(group, pod)).count() < 2) {
        return;
      }
      for (int[] pair :
          pairs()
              .sorted(
                  Comparator.comparingDouble(
                      pair -> -weights[pair[0]][pair[1]] / (circuits[pair[0]][pair[1]] + 0.5)))
              .toList()) {
        if (isFree(group, pair[0]) && isFree(group, pair[1])) {
          join(group, pair[0], pair[1]);
        }
      }
    }

    /**
     * Gives the pairs whose circuits are fullest some of others, for as long as those stay less
     * full.
     */
    void balance() {
      for (int before = -1; before < moves && moves < partners.length; ) {
        before = moves;
        pairs()
            .sorted(Comparator.comparingDouble(pair -> -load(pair[0], pair[1], 0)))
            .toList()
            .forEach(pair -> takeOneFor(pair[0], pair[1]));
      }
    }

    private void takeOneFor(int one, int other) {
      int best = -1;
      double bestLoad = load(one, other, 0) / WORTH_MOVING;
      for (int at = 0; at < groups; at++) {
        // Each search begins at another plane.
        int group = (at + moves) % groups;
        double load = Math.max(loadWithout(group, one), loadWithout(group, other));
        if (load < bestLoad && partners[group * pods + one] != other) {
          best = group;
          bestLoad = load;
        }
      }
      if (best >= 0) {
        part(best, one);
        part(best, other);
        join(best, one, other);
        joinFree(best);
        moves++;
      }
    }

    /** How full the other circuits of a fibre's pair would be without it. */
    private double loadWithout(int group, int pod) {
      int fibre = group * pods + pod;
      return dead.get(fibre)
          ? Double.POSITIVE_INFINITY
          : partners[fibre] == DARK ? 0 : load(pod, partners[fibre], 1);
    }

    private double load(int one, int other, int fewer) {
      return weights[one][other] / (circuits[one][other] - fewer);
    }

    private boolean isFree(int group, int pod) {
      return partners[group * pods + pod] == DARK && !dead.get(group * pods + pod);
    }

    void join(int group, int one, int other) {
      partners[group * pods + one] = other;
      partners[group * pods + other] = one;
      circuits[one][other]++;
      circuits[other][one]++;
    }

    private void part(int group, int pod) {
      int other = partners[group * pods + pod];
      if (other != DARK) {
        partners[group * pods + pod] = DARK;
        partners[group * pods + other] = DARK;
        circuits[pod][other]--;
        circuits[other][pod]--;
      }
    }
  }
}
