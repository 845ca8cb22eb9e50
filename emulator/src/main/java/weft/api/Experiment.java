package weft.api;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;

/**
 * A scenario, with any of its keys overridden. It cannot be changed, and is read when it is run.
 */
public final class Experiment {
  private final Function<List<String>, Scenario> reader;
  private final List<String> overrides;

  private Experiment(Function<List<String>, Scenario> reader, List<String> overrides) {
    this.reader = reader;
    this.overrides = overrides;
  }

  /**
   * Takes a scenario file.
   *
   * @param file in HOCON or JSON; the files that it names are relative to it
   * @return the experiment
   */
  public static Experiment ofFile(Path file) {
    return new Experiment(keys -> ScenarioReader.read(file, keys), List.of());
  }

  /**
   * Takes the text of a scenario.
   *
   * @param text in HOCON or JSON; it can name no files
   * @return the experiment
   */
  public static Experiment ofText(String text) {
    return new Experiment(
        keys -> ScenarioReader.read(new ScenarioSource("scenario", text, List.of()), keys),
        List.of());
  }

  /**
   * Overrides a key, as {@code --set} does.
   *
   * @param key such as {@code cluster.gpus}
   * @param value plain text, unless it begins with a bracket, a brace or a quote
   * @return a new experiment
   */
  public Experiment with(String key, String value) {
    return new Experiment(
        reader, Stream.concat(overrides.stream(), Stream.of(key + "=" + value)).toList());
  }

  Scenario read() {
    return reader.apply(overrides);
  }
}
