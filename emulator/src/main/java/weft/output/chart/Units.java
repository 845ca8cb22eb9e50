package weft.output.chart;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.function.DoubleFunction;
import weft.units.Time;

/** Figures as short text with a unit, for axes and summaries. */
public final class Units {
  public static final DoubleFunction<String> MICROS = micros -> Time.ofMicros(micros).toString();
  public static final DoubleFunction<String> KILOWATTS = kw -> scaled(kw, "kW", "MW", "GW");
  public static final DoubleFunction<String> JOULES =
      joules -> scaled(joules, "J", "kJ", "MJ", "GJ", "TJ");
  public static final DoubleFunction<String> DOLLARS =
      usd -> "$" + scaled(usd, "", "k", "M", "B").strip();
  public static final DoubleFunction<String> BYTES =
      bytes -> scaled(bytes, "B", "kB", "MB", "GB", "TB");

  private Units() {}

  private static String scaled(double value, String... units) {
    int power = (int) Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(value) / 3)));
    return BigDecimal.valueOf(value / Math.pow(1000, power))
            .round(new MathContext(3))
            .stripTrailingZeros()
            .toPlainString()
        + " "
        + units[power];
  }
}
