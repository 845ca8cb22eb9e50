package weft.settings;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import weft.input.BadValueException;
import weft.input.Words;
import weft.units.Bandwidth;
import weft.units.Bytes;
import weft.units.Time;

/** Parsers for the kinds of value that keys take. Each refuses what lies outside its range. */
public final class Values {
  private Values() {}

  /** Any text, which its reader makes sense of. */
  public static Parser<String> text(String takes) {
    return new Parser<>(takes, Function.identity());
  }

  /** A whole number; {@code 100_000} and {@code 1e5} are accepted. */
  public static Parser<Long> whole(long min, long max) {
    return new Parser<>(
        min == Long.MIN_VALUE
            ? "any whole number"
            : Words.count(min) + (max == Long.MAX_VALUE ? " or more" : " to " + Words.count(max)),
        text -> {
          BigDecimal number = decimal(text);
          if (number.stripTrailingZeros().scale() > 0 || text.strip().matches("\\d+\\.\\d{3}")) {
            throw new BadValueException(
                Words.quote(text) + " is not a whole number; write digits alone");
          }
          if (number.compareTo(BigDecimal.valueOf(min)) < 0
              || number.compareTo(BigDecimal.valueOf(max)) > 0) {
            throw outside(text, Words.count(min), Words.count(max));
          }
          return number.longValueExact();
        });
  }

  public static Parser<Integer> integer(int min, int max) {
    return whole(min, max).then(Long::intValue);
  }

  public static Parser<Double> number(double min, double max) {
    return new Parser<>(
        plain(min) + " to " + plain(max),
        text -> {
          double number = decimal(text).doubleValue();
          if (number < min || number > max) {
            throw outside(text, plain(min), plain(max));
          }
          return number;
        });
  }

  public static Parser<Bytes> size(String min, String max) {
    return ranged(Bytes::parse, Bytes::count, min, max);
  }

  public static Parser<Time> time(String min, String max) {
    return ranged(Time::parse, Time::ps, min, max);
  }

  /** A time that may run to years. */
  public static Parser<Double> seconds(String min, String max) {
    return ranged(Time::parseSeconds, seconds -> Math.round(seconds * 1e3), min, max);
  }

  public static Parser<Bandwidth> bandwidth(String min, String max) {
    return ranged(Bandwidth::parse, Bandwidth::bitsPerSecond, min, max);
  }

  /** One of an enum's constants, in any letter case. */
  public static <E extends Enum<E>> Parser<E> choice(Class<E> type) {
    List<E> constants = List.of(type.getEnumConstants());
    List<String> names = constants.stream().map(Words::of).toList();
    return oneOf(names).then(name -> constants.get(names.indexOf(name)));
  }

  /** One of some names, in any letter case. */
  public static Parser<String> oneOf(List<String> names) {
    return new Parser<>(
        String.join(", ", names),
        text -> {
          String name = spelling(text);
          if (!names.contains(name)) {
            throw new BadValueException(Words.notOneOf(name, names));
          }
          return name;
        });
  }

  /** A name as Weft spells it. */
  public static String spelling(String text) {
    return text.strip().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public static Parser<Boolean> onOrOff() {
    return new Parser<>(
        "on, off",
        oneOf(List.of("on", "off", "true", "false")).then(Set.of("on", "true")::contains));
  }

  /** A value, or a word such as {@code auto} that stands for none. */
  public static <T> Parser<Optional<T>> orWord(String word, Parser<T> parser) {
    return new Parser<>(
        word + ", or " + parser.takes(),
        text -> {
          try {
            return text.strip().equalsIgnoreCase(word)
                ? Optional.empty()
                : Optional.of(parser.apply(text));
          } catch (BadValueException e) {
            throw new BadValueException(e.getMessage() + " (or write " + word + ")");
          }
        });
  }

  /** A list such as {@code [4, 4, 5, 5]}. */
  public static <T> Parser<List<T>> listOf(Parser<T> parser, int maxLength) {
    return new Parser<>(
        "a list of up to " + Words.count(maxLength) + ": " + parser.takes(),
        text -> {
          if (!text.startsWith("[") || !text.endsWith("]")) {
            throw new BadValueException(Words.quote(text) + " is not a list; put it in [ ]");
          }
          List<T> list =
              Pattern.compile(",")
                  .splitAsStream(text.replaceAll("[\\[\\]\"]", ""))
                  .filter(item -> !item.isBlank())
                  .map(parser)
                  .toList();
          if (list.size() > maxLength) {
            throw new BadValueException("the list is over the limit of " + maxLength + " entries");
          }
          return list;
        });
  }

  private static <T> Parser<T> ranged(
      Function<String, T> parser, ToLongFunction<T> magnitude, String min, String max) {
    return new Parser<>(
        min + " to " + max,
        text -> {
          T value = parser.apply(text);
          long amount = magnitude.applyAsLong(value);
          if (amount < magnitude.applyAsLong(parser.apply(min))
              || amount > magnitude.applyAsLong(parser.apply(max))) {
            throw outside(text, min, max);
          }
          return value;
        });
  }

  private static BigDecimal decimal(String text) {
    String digits = text.strip().replace("_", "");
    if (!digits.matches("[+-]?(\\d{1,30}(\\.\\d{0,30})?|\\.\\d{1,30})([eE][+-]?\\d{1,2})?")) {
      throw new BadValueException(Words.quote(text) + " is not a number");
    }
    return new BigDecimal(digits);
  }

  private static String plain(double number) {
    return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
  }

  private static BadValueException outside(String text, String min, String max) {
    return new BadValueException(Words.quote(text) + " is outside the range " + min + " to " + max);
  }
}
