package weft.input;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** The wording that messages share. */
public final class Words {
  private static final int LONGEST_QUOTE = 80;
  private static final int NAMES_SHOWN = 4;

  private Words() {}

  /**
   * A user's text in quotes: cut short, and with no control characters left to act on a terminal.
   */
  public static String quote(String text) {
    String shown = text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text;
    return '"' + shown.replaceAll("\\p{Cc}", "?") + '"';
  }

  /** A count with thousands separators. */
  public static String count(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }

  /** A share from 0 to 1, to a tenth of a percent. */
  public static String percent(double share) {
    return String.format(Locale.ROOT, "%.1f%%", 100 * share);
  }

  /** The candidate that {@code typed} is most likely a slip for, if any is close. */
  public static Optional<String> nearest(String typed, Collection<String> candidates) {
    LevenshteinDistance distance =
        new LevenshteinDistance(Math.max(2, Math.min(typed.length() / 3, 8)));
    return candidates.stream()
        .filter(candidate -> distance.apply(typed, candidate) >= 0)
        .min(Comparator.comparing(candidate -> distance.apply(typed, candidate)));
  }

  /** Says that {@code typed} is none of the choices, and which was probably meant. */
  public static String notOneOf(String typed, Collection<String> choices) {
    return quote(typed)
        + " is not one of "
        + String.join(", ", choices)
        + nearest(typed, choices).map(near -> "; did you mean " + quote(near) + "?").orElse("");
  }

  /** How users write an enum constant: {@code ALL_REDUCE} is {@code all-reduce}. */
  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** The first few names, and how many more there are. */
  public static String some(List<String> names) {
    String named = names.stream().limit(NAMES_SHOWN).collect(Collectors.joining(", "));
    return names.size() <= NAMES_SHOWN
        ? named
        : named + " and " + count(names.size() - NAMES_SHOWN) + " more";
  }
}
