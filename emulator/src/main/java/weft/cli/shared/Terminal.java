package weft.cli.shared;

import weft.input.BadInputException;

/** What commands say on standard error, and how they refuse an option. */
public final class Terminal {
  private Terminal() {}

  public static void warn(String warning) {
    System.err.println("warning: " + warning);
  }

  public static void log(String line) {
    System.err.println("weft: " + line);
  }

  public static void requireRange(String option, int value, int least, int most) {
    if (value < least || value > most) {
      throw new BadInputException(option + " " + value, "it must be from " + least + " to " + most);
    }
  }
}
