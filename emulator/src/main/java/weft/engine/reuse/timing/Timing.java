package weft.engine.reuse.timing;

import com.google.common.primitives.Doubles;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import weft.engine.path.Blame;
import weft.engine.reuse.excerpt.Excerpt;
import weft.engine.reuse.route.FabricState;
import weft.engine.reuse.route.Footprint;
import weft.engine.reuse.route.PortIndex;

/** How long an operation takes while no fault comes or goes, and how other operations slow it. */
public final class Timing {
  private final double[] takenPs;
  private final double longestPs;
  private final double leadPs;
  private final long progressPs;
  private final Occurrence occurrence;
  private final int blamed;
  private final Map<Blame, Double> shares;
  private final PortIndex index;

  /** For each port of the footprint, the share of the operation's time that it is busy. */
  private final float[] busy;

  private final double busiest;
  private final IdentityHashMap<Timing, Drag> drags = new IdentityHashMap<>();

  /** For each {@link PortIndex#kindOf kind of port}, the greatest of those shares. */
  private final double[] busiestOfKind = new double[PortIndex.KINDS];

  /**
   * What another operation adds to the busiest port of each kind, as a share of this operation's
   * time.
   */
  private record Drag(double[] ofKind, boolean any) {}

  /** {@code blamed} is the position of the fault that slows it most, if there is one. */
  Timing(
      double[] takenPs,
      Excerpt.Outcome outcome,
      Occurrence occurrence,
      int blamed,
      FabricState state,
      Map<Blame, Double> shares) {
    this.shares = shares;
    this.takenPs = takenPs;
    this.occurrence = occurrence;
    this.blamed = blamed;
    leadPs = outcome.leadPs();
    progressPs = outcome.progressPs();
    index = state.index();
    longestPs = Doubles.max(takenPs);
    Footprint footprint = occurrence.footprint();
    busy = new float[footprint.ports().length];
    for (int i = 0; i < busy.length; i++) {
      busy[i] =
          (float)
              Math.min(
                  1, state.boundPs(footprint.ports()[i], footprint.wireBytes()[i]) / longestPs);
      int kind = index.kindOf(footprint.ports()[i]);
      busiestOfKind[kind] = Math.max(busiestOfKind[kind], busy[i]);
    }
    busiest = Doubles.max(busiestOfKind);
  }

  /** The time of the slowest of some parts; infinite if it never ends. */
  public double takenPs(int[] parts) {
    double most = 0;
    for (int part : parts) {
      most = Math.max(most, takenPs[part]);
    }
    return most;
  }

  public double longestPs() {
    return longestPs;
  }

  /** How long before a message has arrived its sender is done. */
  public double leadPs() {
    return leadPs;
  }

  /** If it never ends, how long it goes on moving. */
  public long progressPs() {
    return progressPs;
  }

  public Occurrence occurrence() {
    return occurrence;
  }

  /** What its time is due to on a healthy cluster. */
  public Map<Blame, Double> shares() {
    return shares;
  }

  public int blamed() {
    return blamed;
  }

  public boolean sharesPortsWith(Timing other) {
    return dragBy(other).any;
  }

  /**
   * How many times as long it takes while others run. At a GPU's own link their drags add up; in
   * the fabric they rarely meet at one port.
   */
  public double stretchBy(List<Timing> others) {
    double[] extra = new double[PortIndex.KINDS];
    for (Timing other : others) {
      double[] own = dragBy(other).ofKind;
      Arrays.setAll(
          extra,
          kind ->
              kind == PortIndex.IN_FABRIC
                  ? Math.max(extra[kind], own[kind])
                  : extra[kind] + own[kind]);
    }
    double worst = busiest;
    for (int kind = 0; kind < extra.length; kind++) {
      worst = Math.max(worst, busiestOfKind[kind] + extra[kind]);
    }
    return 1 + worst - busiest;
  }

  private Drag dragBy(Timing other) {
    return drags.computeIfAbsent(other, this::measure);
  }

  double partPs(int part) {
    return takenPs[part];
  }

  /** While the other operation uses a port, this one gets half of it. */
  private Drag measure(Timing other) {
    int[] own = occurrence.footprint().ports();
    int[] theirs = other.occurrence.footprint().ports();
    double[] ofKind = new double[PortIndex.KINDS];
    for (int i = 0, j = 0; i < own.length && j < theirs.length; ) {
      if (own[i] == theirs[j]) {
        int kind = index.kindOf(own[i]);
        ofKind[kind] = Math.max(ofKind[kind], busy[i] * (1 + other.busy[j]) - busiestOfKind[kind]);
      }
      if (own[i] <= theirs[j]) {
        i++;
      } else {
        j++;
      }
    }
    return new Drag(ofKind, Doubles.max(ofKind) > 0);
  }
}
