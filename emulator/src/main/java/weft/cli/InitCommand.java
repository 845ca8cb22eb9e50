package weft.cli;

import java.nio.file.Path;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.catalogue.Presets;
import weft.cli.shared.NewFile;
import weft.cli.shared.Terminal;
import weft.input.BadInputException;
import weft.scenario.read.StarterScenario;

/** {@code weft init}. */
@Command(name = "init", description = "Writes a commented scenario for a preset.")
final class InitCommand implements Runnable {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "FILE",
      description = "A new file (default: standard output).")
  private @Nullable Path file;

  @Option(
      names = "--preset",
      paramLabel = "NAME",
      description = "The machine (default: superpod-h100).",
      completionCandidates = PresetNames.class)
  private String preset = "superpod-h100";

  @Override
  public void run() {
    if (file == null) {
      System.out.print(StarterScenario.scenario(preset));
    } else if (Presets.NAMES.contains(file.toString())) {
      throw new BadInputException(
          "weft init " + file, "that is a preset and no file name; write --preset " + file);
    } else {
      new NewFile("weft init", file).write(StarterScenario.scenario(preset));
      Terminal.log("wrote " + file + "; \"weft run\" runs it");
    }
  }

  /** For the shell's completion. */
  static final class PresetNames implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Presets.NAMES.iterator();
    }
  }
}
