package weft.cli.shared;

import weft.input.BadInputException;
import weft.scenario.spec.Scenario;

/** What commands say on standard error, and how they refuse an option. */
public final class Terminal {
  private Terminal() {}

  public static void warn(String warning) {
    System.err.println("warning: " + warning);
  }

  /** Gives the warnings of a scenario, for a command that runs no campaign. */
  public static void warnOf(Scenario scenario, String command) {
    scenario.warnings().forEach(Terminal::warn);
    scenario
        .campaign()
        .ifPresent(
            unused ->
                warn(
                    scenario.source().name()
                        + ": the campaign block has no effect on "
                        + command
                        + "; weft campaign and weft sweep follow it"));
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
