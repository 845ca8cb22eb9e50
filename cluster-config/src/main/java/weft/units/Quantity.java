package weft.units;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weft.input.BadValueException;
import weft.input.Words;

/** A non-negative number and the unit written after it. */
record Quantity(String text, BigDecimal number, String unit) {
  private static final Pattern FORM =
      Pattern.compile(
          "(\\d{1,30}(?:\\.\\d{0,30})?|\\.\\d{1,30})([eE][+-]?\\d{1,2})?\\h*([\\p{L}/]*)");

  static Quantity parse(String text, String example) {
    Matcher form = FORM.matcher(text.strip());
    if (!form.matches()) {
      String cause = text.strip().startsWith("-") ? " is negative" : " is not a number with a unit";
      throw new BadValueException(Words.quote(text) + cause + "; write it like " + example);
    }
    String exponent = Objects.requireNonNullElse(form.group(2), "");
    return new Quantity(text, new BigDecimal(form.group(1) + exponent), form.group(3));
  }

  String lowerUnit() {
    return unit.toLowerCase(Locale.ROOT);
  }

  /** The number of base units, of which the written unit holds {@code factor}. */
  long times(long factor) {
    BigDecimal product =
        number.multiply(BigDecimal.valueOf(factor)).setScale(0, RoundingMode.HALF_UP);
    if (product.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
      throw refuse("is too large");
    }
    return product.longValueExact();
  }

  BadValueException refuse(String cause) {
    return new BadValueException(Words.quote(text) + " " + cause);
  }

  /** The factor of a prefix such as {@code g} or {@code gi}, in lower case; 0 for anything else. */
  static long prefixFactor(String prefix) {
    if (prefix.isEmpty()) {
      return 1;
    }
    if (!prefix.matches("[kmgtp]i?")) {
      return 0;
    }
    int power = "kmgtp".indexOf(prefix.charAt(0)) + 1;
    return (long) Math.pow(prefix.length() == 2 ? 1024 : 1000, power);
  }

  /** A figure to four significant digits, with no trailing zeros. */
  static String brief(double figure) {
    return BigDecimal.valueOf(figure)
        .round(new MathContext(4))
        .stripTrailingZeros()
        .toPlainString();
  }
}
