package weft.scenario.read;

import static weft.settings.Values.choice;
import static weft.settings.Values.integer;
import static weft.settings.Values.number;
import static weft.settings.Values.oneOf;
import static weft.settings.Values.time;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.fault.Target;
import weft.fault.TargetResolver;
import weft.input.BadValueException;
import weft.input.Words;
import weft.scenario.keys.Keys;
import weft.scenario.spec.NetworkSpec;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;
import weft.units.Time;

/** Reads the {@code faults} list, and checks that every target exists. */
final class FaultReader {
  static final Schema SCHEMA = new Schema();

  static final Key<Time> AT = SCHEMA.key("at", time("0", "60d"));
  private static final Key<FaultType> TYPE = SCHEMA.key("type", choice(FaultType.class));
  private static final Key<String> TARGET = SCHEMA.key("target", Values.text("a device or link"));
  private static final Key<String> TIER = SCHEMA.key("target.tier", oneOf(TargetResolver.TIERS));
  private static final Key<Double> FRACTION = SCHEMA.key("target.fraction", number(1e-9, 1));
  private static final Key<Integer> COUNT =
      SCHEMA.key("target.count", integer(1, Integer.MAX_VALUE));
  static final Key<Time> FOR = SCHEMA.key("for", time("1ns", "30d"));
  private static final Key<Time> PERIOD = SCHEMA.key("period", time("10ns", "1d"));
  private static final Key<Double> TO = SCHEMA.key("to", number(0.001, 1));
  private static final Key<Double> RATE = SCHEMA.key("rate", number(0, 1));
  static final Key<Boolean> LIVE = SCHEMA.key("live", Values.onOrOff());
  static final Key<Boolean> SETTLED = SCHEMA.key("settled", Values.onOrOff());

  static final int MOST_FAULTS = 10_000;
  private static final int MOST_FLAPS = 100_000;
  private static final int MOST_CABLES = 4_000_000;
  private static final int FLAPS_BY_DEFAULT = 10;

  private FaultReader() {}

  /** The faults in the order of the list, with those injected into a live run apart. */
  record Listed(List<Fault> planned, List<Fault> live) {}

  static Listed read(Settings settings, TargetResolver targets, NetworkSpec network, long seed) {
    Listed listed = new Listed(new ArrayList<>(), new ArrayList<>());
    long position = 0;
    long cables = 0;
    for (Settings entry : settings.blocks(Keys.FAULTS, SCHEMA, MOST_FAULTS)) {
      Fault fault =
          readOne(entry, targets, new SplittableRandom(seed ^ ++position << 32).nextLong());
      if (fault.type() == FaultType.PAUSE_STORM
          && network.flowControl() == NetworkSpec.FlowControlMode.NONE) {
        throw entry.refuse(TYPE, "a lossy fabric ignores pauses; set network.flow-control = pfc");
      }
      cables += fault.target().cables().size();
      if (cables > MOST_CABLES) {
        throw entry.refuse(
            TARGET,
            "the faults strike over the limit of " + Words.count(MOST_CABLES) + " links in all");
      }
      (isLive(entry) ? listed.live() : listed.planned())
          .add(isSettled(entry) ? settled(entry, fault) : fault);
    }
    return listed;
  }

  static boolean isLive(Settings entry) {
    return entry.isGiven(LIVE) && entry.get(LIVE);
  }

  static boolean isSettled(Settings entry) {
    return entry.isGiven(SETTLED) && entry.get(SETTLED);
  }

  private static Fault settled(Settings entry, Fault fault) {
    if (fault.atPs() > 0
        || fault.endPs() != Time.NEVER_PS
        || isLive(entry)
        || fault.type() == FaultType.COOLING_DOWN) {
      throw entry.refuse(
          SETTLED,
          "it is for a fault that is listed with at = 0 and never ends, and not for link-flap or"
              + " cooling-down");
    }
    return fault.settled();
  }

  private static Fault readOne(Settings entry, TargetResolver targets, long seed) {
    FaultType type = entry.get(TYPE);
    long atPs = entry.get(AT).ps();
    Target target = target(entry, type, targets, seed);
    long endPs = entry.isGiven(FOR) ? atPs + entry.get(FOR).ps() : Time.NEVER_PS;
    if (type == FaultType.COOLING_DOWN) {
      entry.addDefault(TO, "0.5");
    }
    double level =
        type.slowsLinks() ? entry.get(TO) : type == FaultType.LINK_ERRORS ? entry.get(RATE) : 0;
    if (type != FaultType.LINK_FLAP) {
      return new Fault(type, target, atPs, endPs, 0, level);
    }
    entry.addDefault(
        PERIOD,
        endPs == Time.NEVER_PS
            ? "4ms"
            : Math.max(10_000, Math.min((endPs - atPs) / FLAPS_BY_DEFAULT, 86_400_000_000_000_000L))
                + "ps");
    long periodPs = entry.get(PERIOD).ps();
    endPs = endPs == Time.NEVER_PS ? atPs + FLAPS_BY_DEFAULT * periodPs : endPs;
    if ((endPs - atPs) / periodPs > MOST_FLAPS) {
      throw entry.refuse(
          PERIOD,
          "the link would flap over the limit of "
              + Words.count(MOST_FLAPS)
              + " times; lengthen the period or shorten \"for\"");
    }
    return new Fault(type, target, atPs, endPs, periodPs, level);
  }

  private static Target target(Settings entry, FaultType type, TargetResolver targets, long seed) {
    try {
      if (Stream.of(TIER, FRACTION, COUNT).noneMatch(entry::isGiven)) {
        return targets.named(type, entry.get(TARGET));
      }
      if (entry.isGiven(FRACTION) == entry.isGiven(COUNT)) {
        throw entry.refuse(TIER, "a drawn target needs either a fraction or a count");
      }
      return targets.drawn(
          type,
          entry.get(TIER),
          size ->
              entry.isGiven(COUNT)
                  ? entry.get(COUNT)
                  : (int) Math.max(1, Math.round(entry.get(FRACTION) * size)),
          seed);
    } catch (BadValueException e) {
      throw e.at(entry.placeOf(TARGET, TIER), "target");
    }
  }
}
