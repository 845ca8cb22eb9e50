package weft.units;

import java.util.List;

/** An emulated instant or duration, in picoseconds. */
public record Time(long ps) {
  /** Later than any event. */
  public static final long NEVER_PS = Long.MAX_VALUE;

  public static final long SECOND_PS = 1_000_000_000_000L;
  private static final List<String> SHOWN_UNITS =
      List.of("d", "h", "min", "s", "ms", "us", "ns", "ps");

  /** Reads {@code 500ns}, {@code 1us} or {@code 54d}. Only zero may go without a unit. */
  public static Time parse(String text) {
    Quantity time = Quantity.parse(text, "500ns, 1us or 2ms");
    return new Time(time.times(psInUnitOf(time)));
  }

  /** As {@link #parse}, for a duration that may be too long for picoseconds. */
  public static double parseSeconds(String text) {
    Quantity time = Quantity.parse(text, "30s, 15min or 54d");
    return time.number().doubleValue() * psInUnitOf(time) / SECOND_PS;
  }

  /** As {@link #toString}, for any span. */
  public static String describeSeconds(double seconds) {
    return describe(seconds * SECOND_PS);
  }

  private static long psInUnitOf(Quantity time) {
    long factor = psIn(time.lowerUnit());
    if (factor == 0 && !(time.unit().isEmpty() && time.number().signum() == 0)) {
      String cause = time.unit().isEmpty() ? "has no unit" : "has an unknown unit";
      throw time.refuse(cause + "; use ps, ns, us, ms, s, min, h or d");
    }
    return factor;
  }

  private static long psIn(String unit) {
    return switch (unit) {
      case "ps" -> 1;
      case "ns" -> 1_000;
      case "us", "\u00b5s", "\u03bcs" -> 1_000_000;
      case "ms" -> 1_000_000_000;
      case "s", "sec", "second", "seconds" -> SECOND_PS;
      case "m", "min", "minute", "minutes" -> 60 * SECOND_PS;
      case "h", "hour", "hours" -> 3_600 * SECOND_PS;
      case "d", "day", "days" -> 86_400 * SECOND_PS;
      default -> 0;
    };
  }

  public static Time ofMicros(double micros) {
    return new Time(Math.round(micros * 1e6));
  }

  public static Time ofSeconds(double seconds) {
    return ofMicros(seconds * 1e6);
  }

  public double micros() {
    return ps / 1e6;
  }

  /** Converts a time that need not be whole, such as a mean. */
  public static double seconds(double ps) {
    return ps / SECOND_PS;
  }

  @Override
  public String toString() {
    return describe((double) ps);
  }

  private static String describe(double ps) {
    String unit = SHOWN_UNITS.stream().filter(shown -> ps >= psIn(shown)).findFirst().orElse("s");
    return Quantity.brief(ps / psIn(unit)) + " " + unit;
  }
}
