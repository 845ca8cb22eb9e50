package weft.formats.log;

import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weft.input.BadValueException;
import weft.input.Words;

/** Reads the times of a log, as seconds. */
final class Timestamps {
  private static final Pattern ISO =
      Pattern.compile(
          "(?i)(\\d{4}[-/]\\d\\d[-/]\\d\\d)(?:[T"
              + " ](\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d{1,9})?)?)\\h?(Z|UTC|[+-]\\d\\d(?::?\\d\\d)?)?)?");

  private Timestamps() {}

  /** ISO 8601, in which a time without a zone is UTC; or the seconds since 1970. */
  static double seconds(String text) {
    if (text.matches("\\d{1,11}(\\.\\d{1,9})?")) {
      return Double.parseDouble(text);
    }
    Matcher iso = ISO.matcher(text);
    try {
      if (iso.matches()) {
        String zone = Objects.requireNonNullElse(iso.group(3), "Z");
        LocalDateTime time =
            LocalDateTime.parse(
                iso.group(1).replace('/', '-')
                    + "T"
                    + Objects.requireNonNullElse(iso.group(2), "00:00"));
        return time.toInstant(zone.matches("[+-].*") ? ZoneOffset.of(zone) : ZoneOffset.UTC)
                .toEpochMilli()
            / 1e3;
      }
    } catch (DateTimeException e) {
      throw new BadValueException(Words.quote(text) + " is no day and time that there is");
    }
    throw new BadValueException(Words.quote(text) + " is not a time such as 2025-03-01T14:05:00");
  }
}
