package weft.input;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A line of a user's file that is neither blank nor a comment, with its spaces evened out. */
public record InputLine(TextFile file, int number, String text) {
  private static final Pattern SPACES = Pattern.compile("\\h+");

  /** With {@code comments}, a # begins a comment. */
  public static Stream<InputLine> of(TextFile file, boolean comments) {
    AtomicInteger number = new AtomicInteger();
    return file.text()
        .lines()
        .map(
            raw ->
                new InputLine(
                    file,
                    number.incrementAndGet(),
                    SPACES
                        .matcher(
                            comments && raw.contains("#")
                                ? raw.substring(0, raw.indexOf('#'))
                                : raw)
                        .replaceAll(" ")
                        .strip()))
        .filter(line -> !line.text.isEmpty());
  }

  public List<String> words() {
    return List.of(text.split(" "));
  }

  public String place() {
    return file.name() + ":" + number;
  }

  /** Parses a part of the line. An error names this line as its place. */
  public <T> T value(String name, String part, Function<String, T> parser) {
    try {
      return parser.apply(part);
    } catch (BadValueException e) {
      throw e.at(place(), name);
    }
  }

  public BadInputException refuse(String cause) {
    return new BadInputException(place(), cause);
  }

  /** The error for a line that is not of the expected form. */
  public BadInputException isNot(String expected) {
    return refuse(Words.quote(text) + " is not " + expected);
  }

  /** The warning for a line that stands before the file's content. */
  public String asTitle() {
    return place() + ": skipped " + Words.quote(text) + " as a title";
  }
}
