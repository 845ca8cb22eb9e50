package weft.fault;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import weft.topology.Link;
import weft.topology.OpticalTier;
import weft.topology.Topology;
import weft.units.Time;

/**
 * The circuits between pods at any time. Like {@link HealthTimeline}, it follows from the faults
 * alone.
 */
public final class CircuitTimeline {
  private static final long ALWAYS_PS = Long.MIN_VALUE / 4;

  private final OpticalTier tier;
  private final NavigableMap<Long, int[]> mirrors = new TreeMap<>();

  /**
   * The circuits that routes use. They leave one before it moves, and take a new one once it is up.
   */
  private final NavigableMap<Long, int[]> routed = new TreeMap<>();

  private final List<Change> changes = new ArrayList<>();

  /** Some circuits are set anew, from when their mirrors move. */
  public record Change(long atPs, long settledPs, long readyPs, int circuits, String cause) {}

  CircuitTimeline(Topology topology, OpticalTier tier, List<Fault> faults) {
    this.tier = tier;
    OpticalTier.Engineering how = tier.engineering();
    // A link that flaps is back before its circuit could have moved.
    Map<Fault, BitSet> cuts =
        Maps.filterValues(
            Maps.toMap(
                faults.stream()
                    .filter(
                        fault -> fault.type().cutsLinks() && fault.type() != FaultType.LINK_FLAP)
                    .toList(),
                fault -> fibresOf(topology, fault)),
            fibres -> !fibres.isEmpty());
    LongFunction<int[]> settingAt =
        ps -> {
          BitSet dead = new BitSet();
          cuts.forEach((fault, fibres) -> dead.or(fault.activeAt(ps) ? fibres : new BitSet()));
          return how.planner().settingWithout(dead);
        };
    mirrors.put(ALWAYS_PS, settingAt.apply(-1));
    routed.putAll(mirrors);
    NavigableMap<Long, String> causes = new TreeMap<>();
    for (Fault fault : cuts.keySet()) {
      causes.put(fault.atPs(), "after the loss of " + fault.target().name());
      causes.put(fault.endPs(), "after the repair of " + fault.target().name());
    }
    causes
        .subMap(0L, Time.NEVER_PS)
        .forEach(
            (ps, cause) ->
                move(
                    settingAt.apply(ps),
                    Math.max(ps + how.decisionPs(), routed.lastKey() + 1),
                    how,
                    cause));
  }

  public OpticalTier tier() {
    return tier;
  }

  public List<Change> changes() {
    return changes;
  }

  /** The times at which routes change, from the beginning of time. */
  public LongStream changesPs() {
    return routed.keySet().stream().mapToLong(Long::longValue);
  }

  /** The first time after {@code ps} at which mirrors move; never, if they do not. */
  public long nextMovePs(long ps) {
    return Objects.requireNonNullElse(mirrors.higherKey(ps), Time.NEVER_PS);
  }

  /** As {@link OpticalTier#mirrors}. */
  public int[] mirrorsAt(int ocs, long ps) {
    return tier.mirrors(ocs, mirrors.floorEntry(ps).getValue());
  }

  /** The uplink that the mirrors join one to. */
  public @Nullable Link litAt(int device, int port, long ps) {
    return tier.farEnd(device, port, mirrors.floorEntry(ps).getValue());
  }

  /** The same, if routes may use that circuit. */
  public @Nullable Link routedAt(int device, int port, long ps) {
    return tier.farEnd(device, port, routed.floorEntry(Math.max(ps, ALWAYS_PS)).getValue());
  }

  private void move(int[] to, long decidedPs, OpticalTier.Engineering how, String cause) {
    int[] from = mirrors.lastEntry().getValue();
    int moved =
        (int)
                IntStream.range(0, to.length)
                    .filter(fibre -> to[fibre] != from[fibre] && to[fibre] != OpticalTier.DARK)
                    .count()
            / 2;
    if (moved > 0) {
      long movePs = decidedPs + how.drainPs();
      Change change =
          new Change(
              movePs,
              movePs + how.mirrorPs(),
              movePs + how.mirrorPs() + Math.max(how.linkUpPs(), how.drainPs()),
              moved,
              cause);
      routed.put(
          decidedPs,
          IntStream.range(0, to.length)
              .map(fibre -> to[fibre] == from[fibre] ? to[fibre] : OpticalTier.DARK)
              .toArray());
      mirrors.put(movePs, to);
      routed.put(change.readyPs, to);
      changes.add(change);
    }
  }

  private BitSet fibresOf(Topology topology, Fault fault) {
    BitSet fibres = new BitSet();
    for (Cable cable : fault.target().cables()) {
      Link link = topology.plugged(cable.device(), cable.port());
      if (tier.isUplink(cable.device(), cable.port())) {
        fibres.set(tier.fibreOf(cable.device(), cable.port()));
      } else if (tier.isUplink(link.peer(), link.peerPort())) {
        fibres.set(tier.fibreOf(link.peer(), link.peerPort()));
      }
    }
    return fibres;
  }
}
