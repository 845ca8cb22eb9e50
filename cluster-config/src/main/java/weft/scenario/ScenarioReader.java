package weft.scenario;

import com.typesafe.config.Config;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import weft.fault.Fault;
import weft.fault.Targets;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.settings.Hocon;
import weft.settings.Settings;

/** Turns a scenario's text into a {@link Scenario}, or refuses it. */
public final class ScenarioReader {
  private ScenarioReader() {}

  /** Reads a scenario file, with {@code key=value} overrides. */
  public static Scenario read(Path file, List<String> overrides) {
    return read(
        file.toString(),
        Hocon.read(file),
        overrides,
        (name, maxMebibytes) -> TextFile.read(file.resolveSibling(name), maxMebibytes));
  }

  /** Reads a scenario that carries its files with it. */
  public static Scenario read(ScenarioSource source, List<String> overrides) {
    return read(source, Hocon.parse(new TextFile(source.name(), source.text())), overrides);
  }

  /** Reads other text in place of a source's own. */
  static Scenario read(ScenarioSource source, Config text, List<String> overrides) {
    return read(
        source.name(),
        text,
        overrides,
        (name, maxMebibytes) ->
            source.files().stream()
                .filter(file -> file.name().equals(name))
                .findFirst()
                .orElseThrow(
                    () -> new BadInputException(name, "this file did not come with the scenario")));
  }

  /** Reads only the cluster of a scenario file, which then needs no workload. */
  public static ClusterSpec readCluster(
      Path file, List<String> overrides, Consumer<String> warnings) {
    return ClusterReader.read(settings(file.toString(), Hocon.read(file), overrides), warnings);
  }

  private static Settings settings(String name, Config text, List<String> overrides) {
    List<Config> layers = new ArrayList<>(List.of(text));
    overrides.forEach(override -> layers.add(Hocon.assignment(override)));
    Settings settings = new Settings(Keys.SCHEMA, name, layers);
    if (!settings.isGiven(Keys.PRESET)) {
      throw new BadInputException(
          name,
          "cluster.preset is missing; add \"cluster { preset = fat-tree }\", or another of "
              + String.join(", ", Presets.NAMES));
    }
    settings.addDefaults(Presets.settings(settings.get(Keys.PRESET)));
    return settings;
  }

  private static Scenario read(
      String name, Config text, List<String> overrides, WorkloadReader.Folder folder) {
    Settings settings = settings(name, text, overrides);
    List<String> warnings = new ArrayList<>();
    long seed = settings.get(Keys.SEED);
    ClusterSpec cluster = ClusterReader.read(settings, warnings::add);
    NetworkSpec network = NetworkReader.read(settings, cluster.linkSpeed(), warnings::add);
    RecoverySpec recovery = RecoveryReader.read(settings, cluster.topology(), network);
    Targets targets = new Targets(cluster.topology(), cluster.nodesPerRack());
    FaultReader.Listed listed = FaultReader.read(settings, targets, network, seed);
    List<Fault> faults = new ArrayList<>(listed.planned());
    WorkloadReader workloads =
        new WorkloadReader(
            settings,
            folder,
            warnings::add,
            (spine, uplink) -> faults.add(Fault.fromTheStart(targets.uplink(spine, uplink))));
    WorkloadSpec workload = workloads.read(cluster.topology().gpus() - recovery.spares(), seed);
    // A run knows a fault by its position, so those that join it on the way come last.
    faults.addAll(listed.live());
    EngineSpec engine =
        new EngineSpec(
            settings.get(Keys.SHORTCUTS), settings.get(Keys.PACE), settings.get(Keys.STOP_AT));
    warnings.addAll(settings.unusedKeyWarnings());

    ScenarioSource source =
        new ScenarioSource(name, String.join("\n", settings.render()) + "\n", workloads.files());
    return new Scenario(
        seed,
        cluster,
        network,
        workload,
        List.copyOf(faults),
        recovery,
        engine,
        source,
        List.copyOf(warnings));
  }
}
