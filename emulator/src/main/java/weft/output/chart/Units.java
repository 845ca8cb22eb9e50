package weft.output.chart;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.function.DoubleFunction;
import java.util.stream.DoubleStream;
import weft.units.Time;

/** Figures as short text with a unit, for axes and summaries. */
public final class Units {
  public static final DoubleFunction<String> MICROS = new Micros();
  public static final DoubleFunction<String> KILOWATTS = kw -> scaled(kw, "kW", "MW", "GW");
  public static final DoubleFunction<String> JOULES =
      joules -> scaled(joules, "J", "kJ", "MJ", "GJ", "TJ");
  public static final DoubleFunction<String> DOLLARS =
      usd -> "$" + scaled(usd, "", "k", "M", "B").strip();
  public static final DoubleFunction<String> PERCENT = share -> threeDigits(100 * share) + "%";
  public static final DoubleFunction<String> BYTES =
      bytes -> scaled(bytes, "B", "kB", "MB", "GB", "TB");

  /** Times, whose larger units are not powers of ten. */
  record Micros() implements DoubleFunction<String> {
    @Override
    public String apply(double micros) {
      return Time.ofMicros(micros).toString();
    }

    /** The day, hour or minute that a time is at least two of; otherwise a microsecond. */
    double unitOf(double micros) {
      return DoubleStream.of(86_400e6, 3600e6, 60e6)
          .filter(unit -> micros >= 2 * unit)
          .findFirst()
          .orElse(1);
    }
  }

  private Units() {}

  private static String scaled(double value, String... units) {
    int power = (int) Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(value) / 3)));
    return threeDigits(value / Math.pow(1000, power)) + " " + units[power];
  }

  private static String threeDigits(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }
}
