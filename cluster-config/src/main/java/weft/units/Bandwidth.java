package weft.units;

import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A rate in one direction. */
public record Bandwidth(long bitsPerSecond) {
  private static final Pattern UNIT = Pattern.compile("(?i)([kmgtp]i?)?(b|bits?|bytes?)(/s|ps)");

  /** Reads {@code 400Gbps}, {@code 400Gb/s} or {@code 50GB/s}. */
  public static Bandwidth parse(String text) {
    Quantity rate = Quantity.parse(text, "400Gbps or 50GB/s");
    Matcher unit = UNIT.matcher(rate.unit());
    if (!unit.matches()) {
      String cause = rate.unit().isEmpty() ? "has no unit" : "has an unknown unit";
      throw rate.refuse(cause + "; write Gbps for bits or GB/s for bytes");
    }
    String prefix = Objects.requireNonNullElse(unit.group(1), "");
    String base = unit.group(2);
    // The b tells bits from bytes only in mixed case; "gbps" is bits by custom.
    boolean lowerSlash = rate.unit().matches("[kmgtp]i?b/s");
    if (lowerSlash || (base.equals("B") && unit.group(3).equals("PS"))) {
      throw rate.refuse("could be bits or bytes; write Gbps for bits or GB/s for bytes");
    }
    boolean bytes = base.equals("B") || base.toLowerCase(Locale.ROOT).startsWith("byte");
    return new Bandwidth(
        rate.times(Quantity.prefixFactor(prefix.toLowerCase(Locale.ROOT)) * (bytes ? 8 : 1)));
  }

  public double psPerByte() {
    return 8e12 / bitsPerSecond;
  }

  public double gigabytesPerSecond() {
    return bitsPerSecond / 8e9;
  }

  /** This rate multiplied by {@code factor}. */
  public Bandwidth times(double factor) {
    return new Bandwidth(Math.round(bitsPerSecond * factor));
  }

  /** The bytes that pass in the given time. */
  public long bytesIn(long durationPs) {
    return (long) Math.ceil(durationPs / psPerByte());
  }

  @Override
  public String toString() {
    return Quantity.brief(bitsPerSecond / 1e9) + " Gb/s";
  }
}
