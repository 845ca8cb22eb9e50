package weft.cli;

import picocli.CommandLine.Command;
import weft.result.Lines;
import weft.scenario.Presets;

/** {@code weft presets}. */
@Command(name = "presets", description = "Lists the built-in machines.")
final class PresetsCommand implements Runnable {
  @Override
  public void run() {
    Lines lines = new Lines();
    Presets.NAMES.forEach(name -> lines.add(name, "%s", Presets.describe(name)));
    System.out.print(lines);
  }
}
