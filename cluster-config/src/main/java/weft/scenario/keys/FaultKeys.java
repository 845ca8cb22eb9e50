package weft.scenario.keys;

import static weft.settings.Values.choice;
import static weft.settings.Values.integer;
import static weft.settings.Values.number;
import static weft.settings.Values.oneOf;
import static weft.settings.Values.time;

import weft.fault.FaultType;
import weft.fault.TargetResolver;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Values;
import weft.units.Time;

/** The keys of one entry of {@code faults}. */
public final class FaultKeys {
  public static final Schema SCHEMA = new Schema();
  public static final Key<Time> AT = SCHEMA.key("at", time("0", "60d"));
  public static final Key<FaultType> TYPE = SCHEMA.key("type", choice(FaultType.class));
  public static final Key<String> TARGET = SCHEMA.key("target", Values.text("a device or link"));
  public static final Key<String> TIER = SCHEMA.key("target.tier", oneOf(TargetResolver.TIERS));
  public static final Key<Double> FRACTION = SCHEMA.key("target.fraction", number(1e-9, 1));
  public static final Key<Integer> COUNT =
      SCHEMA.key("target.count", integer(1, Integer.MAX_VALUE));
  public static final Key<Time> FOR = SCHEMA.key("for", time("1ns", "30d"));
  public static final Key<Time> PERIOD = SCHEMA.key("period", time("10ns", "1d"));
  public static final Key<String> TO = SCHEMA.key("to", Values.text("0.001 to 1, or a speed"));
  public static final Key<Double> RATE = SCHEMA.key("rate", number(0, 1));
  public static final Key<Double> BER = SCHEMA.key("ber", number(0, 0.5));
  public static final Key<Boolean> LIVE = SCHEMA.key("live", Values.onOrOff());
  public static final Key<Boolean> SETTLED = SCHEMA.key("settled", Values.onOrOff());

  private FaultKeys() {}
}
