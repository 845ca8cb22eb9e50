package weft.cli;

import picocli.CommandLine.Command;
import weft.catalogue.Presets;
import weft.output.text.LabelledLines;

/** {@code weft presets}. */
@Command(name = "presets", description = "Lists the built-in machines.")
final class PresetsCommand implements Runnable {
  @Override
  public void run() {
    LabelledLines lines = new LabelledLines();
    Presets.NAMES.forEach(name -> lines.add(name, "%s", Presets.describe(name)));
    System.out.print(lines);
  }
}
