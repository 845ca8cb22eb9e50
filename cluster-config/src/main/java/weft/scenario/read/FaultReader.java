package weft.scenario.read;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.stream.Stream;
import weft.fault.BitErrors;
import weft.fault.Cable;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.fault.Target;
import weft.fault.TargetResolver;
import weft.input.BadValueException;
import weft.input.Words;
import weft.scenario.keys.FaultKeys;
import weft.scenario.keys.RunKeys;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.NetworkSpec;
import weft.settings.Settings;
import weft.settings.Values;
import weft.units.Bandwidth;
import weft.units.Time;

/** Reads the {@code faults} list, and checks that every target exists. */
final class FaultReader {

  static final int MOST_FAULTS = 10_000;
  private static final int MOST_FLAPS = 100_000;
  private static final int MOST_CABLES = 4_000_000;
  private static final int FLAPS_BY_DEFAULT = 10;
  static final double LEAST_SPEED = 0.001;

  private FaultReader() {}

  /** The faults in the order of the list, with those injected into a live run apart. */
  record Listed(List<Fault> planned, List<Fault> live) {}

  static Listed read(Settings settings, ClusterSpec cluster, NetworkSpec network, long seed) {
    TargetResolver targets = cluster.targets();
    Listed listed = new Listed(new ArrayList<>(), new ArrayList<>());
    long position = 0;
    long cables = 0;
    for (Settings entry : settings.blocks(RunKeys.FAULTS, FaultKeys.SCHEMA, MOST_FAULTS)) {
      Fault fault =
          readOne(
              entry,
              target(
                  entry,
                  entry.get(FaultKeys.TYPE),
                  targets,
                  new SplittableRandom(seed ^ ++position << 32).nextLong()),
              cluster,
              network);
      if (fault.type() == FaultType.PAUSE_STORM && !network.flowControl().isLossless()) {
        throw entry.refuse(
            FaultKeys.TYPE, "a lossy fabric ignores pauses; set network.flow-control = pfc");
      }
      cables += fault.target().cables().size();
      if (cables > MOST_CABLES) {
        throw entry.refuse(
            FaultKeys.TARGET,
            "the faults strike over the limit of " + Words.count(MOST_CABLES) + " links in all");
      }
      (isLive(entry) ? listed.live() : listed.planned())
          .add(isSettled(entry) ? settled(entry, fault) : fault);
    }
    return listed;
  }

  /**
   * Takes out those that {@code without-faults} names. The others keep the targets that were drawn
   * for them.
   */
  static void leaveOut(Settings settings, List<Fault> faults) {
    for (int position :
        new TreeSet<>(settings.given(RunKeys.WITHOUT_FAULTS).orElse(List.of())).descendingSet()) {
      if (position >= faults.size()) {
        throw settings.refuse(
            RunKeys.WITHOUT_FAULTS,
            "there is no fault "
                + position
                + "; the scenario has "
                + faults.size()
                + ", and they count from 0");
      }
      faults.remove(position);
    }
  }

  static boolean isLive(Settings entry) {
    return entry.isGiven(FaultKeys.LIVE) && entry.get(FaultKeys.LIVE);
  }

  static boolean isSettled(Settings entry) {
    return entry.isGiven(FaultKeys.SETTLED) && entry.get(FaultKeys.SETTLED);
  }

  private static Fault settled(Settings entry, Fault fault) {
    if (fault.atPs() > 0
        || fault.endPs() != Time.NEVER_PS
        || isLive(entry)
        || fault.type() == FaultType.COOLING_DOWN) {
      throw entry.refuse(
          FaultKeys.SETTLED,
          "it is for a fault that is listed with at = 0 and never ends, and not for link-flap or"
              + " cooling-down");
    }
    return fault.settled();
  }

  private static Fault readOne(
      Settings entry, Target target, ClusterSpec cluster, NetworkSpec network) {
    FaultType type = entry.get(FaultKeys.TYPE);
    long atPs = entry.get(FaultKeys.AT).ps();

    long endPs =
        entry.isGiven(FaultKeys.FOR) ? atPs + entry.get(FaultKeys.FOR).ps() : Time.NEVER_PS;
    if (type == FaultType.COOLING_DOWN) {
      entry.addDefault(FaultKeys.TO, "0.5");
    }
    double level =
        type.slowsLinks()
            ? speedLeft(entry, target, cluster)
            : type == FaultType.LINK_ERRORS ? lossRate(entry, network) : 0;
    if (type != FaultType.LINK_FLAP) {
      return new Fault(type, target, atPs, endPs, 0, level);
    }
    entry.addDefault(
        FaultKeys.PERIOD,
        endPs == Time.NEVER_PS
            ? "4ms"
            : Math.max(10_000, Math.min((endPs - atPs) / FLAPS_BY_DEFAULT, 86_400_000_000_000_000L))
                + "ps");
    long periodPs = entry.get(FaultKeys.PERIOD).ps();
    endPs = endPs == Time.NEVER_PS ? atPs + FLAPS_BY_DEFAULT * periodPs : endPs;
    if ((endPs - atPs) / periodPs > MOST_FLAPS) {
      throw entry.refuse(
          FaultKeys.PERIOD,
          "the link would flap over the limit of "
              + Words.count(MOST_FLAPS)
              + " times; lengthen the period or shorten \"for\"");
    }
    return new Fault(type, target, atPs, endPs, periodPs, level);
  }

  private static double speedLeft(Settings entry, Target target, ClusterSpec cluster) {
    String text = entry.get(FaultKeys.TO);
    try {
      if (entry.get(FaultKeys.TYPE) != FaultType.LINK_DEGRADE
          || !text.matches("(?i).*(bps|/s)\\h*")) {
        return Values.number(LEAST_SPEED, 1).apply(text);
      }
      List<Bandwidth> speeds =
          target.cables().stream()
              .map(
                  cable ->
                      cluster
                          .speedAt(cable.device(), cable.port())
                          .times(
                              cable.member() == Cable.WHOLE
                                  ? 1
                                  : 1.0
                                      / cluster
                                          .topology()
                                          .plugged(cable.device(), cable.port())
                                          .width()))
              .distinct()
              .toList();
      if (speeds.size() != 1) {
        throw new BadValueException(
            "the target's links differ in speed; give a share, such as 0.5");
      }
      double share = (double) Bandwidth.parse(text).bitsPerSecond() / speeds.get(0).bitsPerSecond();
      if (share < LEAST_SPEED || share > 1) {
        throw new BadValueException(
            "the link has "
                + speeds.get(0)
                + "; give at most that, and at least a thousandth of it");
      }
      return share;
    } catch (BadValueException e) {
      throw entry.refuse(FaultKeys.TO, String.valueOf(e.getMessage()));
    }
  }

  private static double lossRate(Settings entry, NetworkSpec network) {
    if (entry.isGiven(FaultKeys.BER) && entry.isGiven(FaultKeys.RATE)) {
      throw entry.refuse(FaultKeys.BER, "give either this or rate, and not both");
    }
    return entry
        .given(FaultKeys.BER)
        .map(ber -> BitErrors.packetLoss(ber, network.mtu().count() + network.header().count()))
        .orElseGet(() -> entry.get(FaultKeys.RATE));
  }

  private static Target target(Settings entry, FaultType type, TargetResolver targets, long seed) {
    try {
      if (Stream.of(FaultKeys.TIER, FaultKeys.FRACTION, FaultKeys.COUNT)
          .noneMatch(entry::isGiven)) {
        return targets.named(type, entry.get(FaultKeys.TARGET));
      }
      if (entry.isGiven(FaultKeys.FRACTION) == entry.isGiven(FaultKeys.COUNT)) {
        throw entry.refuse(FaultKeys.TIER, "a drawn target needs either a fraction or a count");
      }
      return targets.drawn(
          type,
          entry.get(FaultKeys.TIER),
          size ->
              entry.isGiven(FaultKeys.COUNT)
                  ? entry.get(FaultKeys.COUNT)
                  : (int) Math.max(1, Math.round(entry.get(FaultKeys.FRACTION) * size)),
          seed);
    } catch (BadValueException e) {
      throw e.at(entry.placeOf(FaultKeys.TARGET, FaultKeys.TIER), "target");
    }
  }
}
