package weft.scenario.read;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.catalogue.Presets;
import weft.scenario.keys.FaultKeys;
import weft.settings.Schema;

/** The reference of scenario keys, made from the schemas that read them. */
public final class KeyReference {
  private static final String HEAD =
      """
      # Scenario keys

      `weft keys` prints this page. [Scenarios](scenarios.md) says what the keys mean, or leads to the page
      that does. A preset may have a default of its own: `weft run --out` saves the values that a run used.
      """;

  private KeyReference() {}

  /** As Markdown. */
  public static String page() {
    Config defaults = Presets.common().withFallback(WorkloadReaders.DEFAULTS);
    return HEAD
        + Stream.of(
                "cluster", "network", "nccl", "workload", "jobs", "recovery", "campaign", "engine")
            .map(
                block ->
                    table(
                        "`" + block + "`",
                        ScenarioSchema.ALL,
                        path -> path.startsWith(block + "."),
                        defaults))
            .collect(Collectors.joining())
        + table("Outside any block", ScenarioSchema.ALL, path -> !path.contains("."), defaults)
        + table("In an entry of `faults`", FaultKeys.SCHEMA, path -> true, ConfigFactory.empty())
        + WorkloadReaders.ALL.stream()
            .flatMap(reader -> reader.listKeys().entrySet().stream())
            .map(list -> table(list.getKey(), list.getValue(), path -> true, ConfigFactory.empty()))
            .collect(Collectors.joining());
  }

  private static String table(
      String heading, Schema schema, Predicate<String> listed, Config defaults) {
    return "\n## "
        + heading
        + "\n\n| key | takes | default |\n| --- | --- | --- |\n"
        + schema.paths().stream()
            .filter(listed)
            .map(
                path ->
                    "| `"
                        + path
                        + "` | "
                        + schema.takes(path)
                        + " | "
                        + defaultOf(path, defaults)
                        + " |\n")
            .collect(Collectors.joining());
  }

  private static String defaultOf(String path, Config defaults) {
    if (!defaults.hasPath(path) || defaults.getValue(path) instanceof ConfigObject) {
      return "";
    }
    return defaults.getValue(path) instanceof ConfigList list
        ? list.unwrapped().toString()
        : defaults.getString(path);
  }
}
