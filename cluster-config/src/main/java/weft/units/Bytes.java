package weft.units;

import java.util.List;
import java.util.Locale;

/** A size. */
public record Bytes(long count) {
  private static final List<String> BINARY_UNITS =
      List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

  /** Reads {@code 4KiB}, {@code 2MB} (powers of ten) or a bare number of bytes. */
  public static Bytes parse(String text) {
    Quantity size = Quantity.parse(text, "4KiB or 2MB");
    String unit = size.lowerUnit().replaceFirst("bytes?$", "b");
    if (unit.matches("[kmgtp]i?")) {
      String stem = size.number().toPlainString() + unit.substring(0, 1).toUpperCase(Locale.ROOT);
      throw size.refuse(
          "has no full unit; write " + stem + "iB (powers of 1,024) or " + stem + "B (of 1,000)");
    }
    if (size.unit().matches("[KMGTP]i?b")) {
      throw size.refuse("could be bits or bytes; sizes are in bytes, written with a capital B");
    }
    long factor = Quantity.prefixFactor(unit.replaceFirst("b$", ""));
    if (factor == 0) {
      throw size.refuse("has an unknown unit; use B, KiB, MiB, GiB, TiB, kB, MB, GB or TB");
    }
    if (factor == 1 && size.number().stripTrailingZeros().scale() > 0) {
      throw size.refuse("is not a whole number of bytes; add a unit, such as MiB");
    }
    return new Bytes(size.times(factor));
  }

  @Override
  public String toString() {
    int power = Math.max(0, (63 - Long.numberOfLeadingZeros(count)) / 10);
    return Quantity.brief(count / Math.pow(1024, power)) + " " + BINARY_UNITS.get(power);
  }
}
