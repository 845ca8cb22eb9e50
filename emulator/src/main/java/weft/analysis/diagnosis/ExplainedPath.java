package weft.analysis.diagnosis;

import com.google.common.collect.Maps;
import com.google.common.primitives.Doubles;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import weft.analysis.result.Result;
import weft.engine.path.Blame;
import weft.engine.path.Cause;
import weft.engine.path.CriticalPath;
import weft.engine.path.Leg;
import weft.fault.Fault;
import weft.settings.Values;
import weft.units.Time;
import weft.workload.core.Finding;

/**
 * The critical path over the whole run, with its time put down to the causes that the diagnosis has
 * found. The two differ where a fault's cost was measured, where another bottleneck lies close
 * behind the path, and where the path was not followed.
 */
public final class ExplainedPath {
  /** The device of a leg where the path was not followed. */
  public static final int NO_DEVICE = -1;

  /** A leg changes its cause in pieces, of which the run has about so many. */
  private static final int PIECES = 1000;

  private static final Blame UNKNOWN = Blame.on(Cause.UNATTRIBUTED, "?");

  private final List<Leg> pieces = new ArrayList<>();
  private final long piecePs;

  /** By cause, without its place: the time that the pieces have beyond its due. */
  private final Map<Blame, Double> excessPs = new LinkedHashMap<>();

  private ExplainedPath(long endPs) {
    piecePs = endPs / PIECES + 1;
  }

  /** The legs, in order. Nothing was due before {@code duePs}. */
  public static List<Leg> of(CriticalPath path, long duePs, Result result) {
    Double idealUs = result.idealUs();
    if (idealUs == null) {
      return List.of();
    }
    long endPs = Time.ofMicros(result.timeUs()).ps();
    ExplainedPath explained = new ExplainedPath(endPs);
    explained.extend(NO_DEVICE, duePs, Blame.on(Cause.NOT_STARTED));
    for (Leg leg : path.legs()) {
      explained.extend(NO_DEVICE, Math.min(endPs, leg.fromPs()), UNKNOWN);
      explained.extend(leg.device(), Math.min(endPs, leg.toPs()), leg.blame());
    }
    explained.extend(NO_DEVICE, endPs, UNKNOWN);
    Map<Blame, Double> duesPs = dues(path, 1e6 * idealUs - duePs, result);
    duesPs.put(Blame.on(Cause.NOT_STARTED), (double) duePs);
    duesPs.forEach((blame, ps) -> explained.excessPs.merge(keyOf(blame), -ps, Double::sum));
    for (Blame blame : duesPs.keySet()) {
      if (blame.fault() != Fault.NONE) {
        Result.FaultReport fault = result.faults().get(blame.fault());
        double fromPs = 1e6 * Objects.requireNonNullElse(fault.happenedUs(), 0.0);
        double toPs = 1e6 * Objects.requireNonNullElse(fault.recoveredUs(), result.timeUs());
        explained.handOver(
            blame, leg -> leg.toPs() > fromPs && leg.fromPs() < toPs && leg.device() == NO_DEVICE);
        explained.handOver(blame, leg -> leg.toPs() > fromPs && leg.fromPs() < toPs);
        explained.handOver(blame, leg -> leg.toPs() > fromPs);
      }
    }
    duesPs.keySet().forEach(blame -> explained.handOver(blame, leg -> true));
    return explained.joined();
  }

  /** The ideal is divided between compute and sending as the path has them. */
  private static Map<Blame, Double> dues(CriticalPath path, double idealPs, Result result) {
    Map<Blame, Double> duesPs = new LinkedHashMap<>();
    for (Finding finding : Objects.requireNonNull(result.diagnosis())) {
      Cause cause = Values.choice(Cause.class).apply(finding.cause());
      List<Integer> faults = finding.faults();
      duesPs.put(
          new Blame(
              cause,
              finding.target(),
              faults == null || faults.size() > 1 ? Fault.NONE : faults.get(0)),
          1e6 * result.timeUs() * finding.ownShare());
    }
    Map<Cause, Double> shares = new EnumMap<>(Cause.class);
    path.shares().forEach((blame, share) -> shares.merge(blame.cause(), share, Double::sum));
    double compute = shares.getOrDefault(Cause.COMPUTE, 0.0);
    double computePs =
        compute == 0 ? 0 : idealPs * compute / (compute + shares.getOrDefault(Cause.SENDING, 0.0));
    duesPs.put(Blame.on(Cause.COMPUTE), computePs);
    duesPs.put(Blame.on(Cause.SENDING), idealPs - computePs);
    return duesPs;
  }

  private void extend(int device, long toPs, Blame blame) {
    for (long atPs = pieces.isEmpty() ? 0 : pieces.get(pieces.size() - 1).toPs();
        atPs < toPs;
        atPs += piecePs) {
      Leg piece = new Leg(device, atPs, Math.min(toPs, atPs + piecePs), blame);
      pieces.add(piece);
      excessPs.merge(keyOf(blame), (double) piece.lengthPs(), Double::sum);
    }
  }

  /** Gives a cause what it lacks, evenly from among some pieces whose causes have too much. */
  private void handOver(Blame to, Predicate<Leg> among) {
    Map<Blame, Double> offeredPs = new LinkedHashMap<>();
    pieces.stream()
        .filter(among)
        .forEach(
            piece -> offeredPs.merge(keyOf(piece.blame()), (double) piece.lengthPs(), Double::sum));
    Map<Blame, Double> sparePs =
        Maps.toMap(
            offeredPs.keySet(),
            key -> Doubles.constrainToRange(excessOf(key), 0, offeredPs.getOrDefault(key, 0.0)));
    double taken =
        Math.min(
            1,
            -excessOf(keyOf(to))
                / Math.max(1, sparePs.values().stream().mapToDouble(Double::doubleValue).sum()));
    Map<Blame, Double> owedPs = new HashMap<>();
    for (int at = 0; at < pieces.size() && taken > 0; at++) {
      Leg piece = pieces.get(at);
      Blame from = keyOf(piece.blame());
      double lengthPs = (double) piece.lengthPs();
      if (among.test(piece)
          && owedPs.merge(
                  from,
                  lengthPs
                      * taken
                      * sparePs.getOrDefault(from, 0.0)
                      / offeredPs.getOrDefault(from, 1.0),
                  Double::sum)
              >= lengthPs / 2) {
        pieces.set(at, new Leg(piece.device(), piece.fromPs(), piece.toPs(), to));
        owedPs.merge(from, -lengthPs, Double::sum);
        excessPs.merge(from, -lengthPs, Double::sum);
        excessPs.merge(keyOf(to), lengthPs, Double::sum);
      }
    }
  }

  /** What rounding has left unknown goes with the leg before it. */
  private List<Leg> joined() {
    List<Leg> legs = new ArrayList<>();
    for (Leg piece : pieces) {
      Leg last = legs.isEmpty() ? null : legs.get(legs.size() - 1);
      boolean unknown = piece.blame().equals(UNKNOWN);
      if (last != null
          && (unknown || (last.device() == piece.device() && last.blame().equals(piece.blame())))) {
        legs.set(
            legs.size() - 1, new Leg(last.device(), last.fromPs(), piece.toPs(), last.blame()));
      } else if (!unknown) {
        legs.add(piece);
      }
    }
    return legs;
  }

  private double excessOf(Blame key) {
    return excessPs.getOrDefault(key, 0.0);
  }

  private static Blame keyOf(Blame blame) {
    return blame.equals(UNKNOWN) ? blame : new Blame(blame.cause(), "", blame.fault());
  }
}
