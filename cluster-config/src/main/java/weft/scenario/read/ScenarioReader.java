package weft.scenario.read;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import weft.catalogue.Presets;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.fault.TargetResolver;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.keys.NcclVariables;
import weft.scenario.keys.RunKeys;
import weft.scenario.spec.CampaignSpec;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.EngineSpec;
import weft.scenario.spec.JobPhase;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.scenario.spec.Submission;
import weft.settings.Hocon;
import weft.settings.Key;
import weft.settings.ListOverrides;
import weft.settings.Settings;
import weft.settings.Values;

/** Turns a scenario's text into a {@link Scenario}, or refuses it. */
public final class ScenarioReader {
  private static final String MACHINE_SUFFIX = ".conf";
  private static final int MACHINE_MEBIBYTES = 4;

  /** A scenario's text, and where its files are. */
  record Draft(String name, Config text, ScenarioFolder folder) {
    static Draft of(Path file, List<String> overrides) {
      return SavedScenario.beneath(
          new Draft(file.toString(), Hocon.read(file), new ScenarioFolder.Beside(file)), overrides);
    }

    static Draft of(Submission sent, List<String> overrides) {
      return SavedScenario.beneath(
          new Draft(
              sent.name(),
              Hocon.parse(new TextFile(sent.name(), sent.text())),
              new ScenarioFolder.Attached(sent.files())),
          overrides);
    }

    Draft with(String other) {
      return new Draft(name, Hocon.parse(new TextFile(name, other)), folder);
    }
  }

  private ScenarioReader() {}

  /** Reads a scenario file, with {@code key=value} overrides. */
  public static Scenario read(Path file, List<String> overrides) {
    return read(Draft.of(file, overrides), overrides, settings -> {});
  }

  /** Reads what a server was sent. */
  public static Scenario read(Submission sent, List<String> overrides) {
    return read(Draft.of(sent, overrides), overrides, settings -> {});
  }

  /** Reads a scenario that carries its files with it. */
  public static Scenario read(ScenarioSource source, List<String> overrides) {
    return read(source, Hocon.parse(new TextFile(source.name(), source.text())), overrides);
  }

  /** Reads other text in place of a source's own. */
  public static Scenario read(ScenarioSource source, Config text, List<String> overrides) {
    return read(
        new Draft(
            source.name(),
            text,
            (name, maxMebibytes) ->
                source.files().stream()
                    .filter(file -> file.name().equals(name))
                    .findFirst()
                    .orElseThrow(
                        () ->
                            new BadInputException(
                                name, "this file did not come with the scenario"))),
        overrides,
        settings -> {});
  }

  /** Reads only the cluster of a scenario file, which then needs no workload. */
  public static ClusterSpec readCluster(
      Path file, List<String> overrides, Consumer<String> warnings) {
    Draft draft = Draft.of(file, overrides);
    Settings settings = settings(draft, overrides, warning -> {});
    ClusterSpec cluster =
        ClusterReader.read(settings, addPreset(settings, draft.folder, warnings), warnings);
    // Only a workload reads how well the GPUs and their hosts work.
    settings
        .unusedKeyWarnings(
            path ->
                path.startsWith("cluster.")
                    && !ClusterKeys.EFFICIENCY_SCHEMA.paths().contains(path)
                    && !path.startsWith("cluster.state.")
                    && !path.equals(ClusterKeys.HOST_SLOWDOWN.path()))
        .forEach(warnings);
    return cluster;
  }

  /** Lets the kind of a scenario's workload look at it, in place of reading it. */
  public static <T> T inspect(
      Path file, List<String> overrides, BiFunction<WorkloadReader, WorkloadInput, T> look) {
    return new Reading(Draft.of(file, overrides), overrides).inspect(look);
  }

  /** The same for what a server was sent. */
  public static <T> T inspect(Submission sent, BiFunction<WorkloadReader, WorkloadInput, T> look) {
    return new Reading(Draft.of(sent, List.of()), List.of()).inspect(look);
  }

  /**
   * If the preset is a file, the scenario overrides that file, and the file names the built-in
   * preset.
   */
  private static Settings withMachine(String name, List<Config> layers, ScenarioFolder folder) {
    Settings own = new Settings(ScenarioSchema.ALL, name, layers);
    Key<String> preset = new Key<>(ClusterKeys.PRESET.path(), Values.text("any text"));
    if (!own.isGiven(preset)
        || !own.get(preset).toLowerCase(Locale.ROOT).endsWith(MACHINE_SUFFIX)) {
      return own;
    }
    TextFile file = folder.openFor(own, preset, MACHINE_MEBIBYTES);
    Settings machine = new Settings(ScenarioSchema.ALL, file.name(), List.of(Hocon.parse(file)));
    if (!machine.isGiven(preset)) {
      throw machine.refuse(
          preset, "missing; name the built-in machine that this one is closest to");
    }
    return own.over(machine, preset);
  }

  private static Settings settings(Draft draft, List<String> overrides, Consumer<String> warnings) {
    List<Config> layers = new ArrayList<>(List.of(SavedScenario.migrated(draft.text)));
    overrides.forEach(override -> layers.add(ListOverrides.layerOf(override, layers)));
    layers.replaceAll(layer -> withoutIgnoredVariables(layer, warnings));
    return withMachine(draft.name, layers, draft.folder);
  }

  /**
   * People paste their whole list of NCCL's variables, so those that Weft leaves aside are no
   * error.
   */
  private static Config withoutIgnoredVariables(Config layer, Consumer<String> warnings) {
    ConfigObject kept = layer.root();
    for (Map.Entry<String, ConfigValue> entry : new TreeMap<>(layer.root()).entrySet()) {
      if (NcclVariables.isIgnored(entry.getKey())) {
        NcclVariables.warningFor(entry.getKey())
            .ifPresent(
                warning ->
                    warnings.accept(Hocon.place(entry.getValue().origin()) + ": " + warning));
        kept = kept.withoutKey(entry.getKey());
      }
    }
    return kept.toConfig();
  }

  /**
   * Adds the preset as defaults. A cluster file overrides the preset, and the scenario overrides
   * both.
   */
  private static Optional<ClusterFile> addPreset(
      Settings settings, ScenarioFolder folder, Consumer<String> warnings) {
    Optional<ClusterFile> file =
        settings.isGiven(ClusterKeys.CLUSTER_FILE)
            ? Optional.of(new ClusterFile(settings, folder, warnings))
            : Optional.empty();
    file.ifPresent(listed -> settings.addDefault(ClusterKeys.PRESET, listed.preset()));
    if (file.isEmpty() && !settings.isGiven(ClusterKeys.PRESET)) {
      throw new BadInputException(
          settings.placeOf(),
          "cluster.preset is missing; add \"cluster { preset = fat-tree }\", or another of "
              + String.join(", ", Presets.NAMES));
    }
    settings.addDefaults(WorkloadReaders.DEFAULTS);
    settings.addDefaults(Presets.settings(settings.get(ClusterKeys.PRESET)));
    if (settings.get(ClusterKeys.PRESET).equals(Presets.SITES)) {
      settings.addDefaults(Presets.settings(settings.get(ClusterKeys.SITE_PRESET)));
      settings.addDefaults(Presets.alone(Presets.SITES));
    }
    file.ifPresent(listed -> settings.addDefaults(listed.defaults()));
    WorkloadReaders.of(settings).ifPresent(workload -> Segments.choose(settings, workload));
    return file;
  }

  /** {@code afterwards} is shown the settings that were read. */
  static Scenario read(Draft draft, List<String> overrides, Consumer<Settings> afterwards) {
    Reading reading = new Reading(draft, overrides);
    Scenario scenario = reading.scenario();
    afterwards.accept(reading.settings);
    return scenario;
  }

  /** All that is read before the workload. */
  private static final class Reading {
    private final List<String> warnings = new ArrayList<>();
    private final List<Fault> faults = new ArrayList<>();
    private final List<TextFile> savedFiles = new ArrayList<>();
    private final Draft draft;
    private final Settings settings;
    private final long seed;
    private final ClusterSpec cluster;
    private final NetworkSpec network;
    private final RecoverySpec recovery;

    Reading(Draft draft, List<String> overrides) {
      this.draft = draft;
      settings = settings(draft, overrides, warnings::add);
      Optional<ClusterFile> file = addPreset(settings, draft.folder, warnings::add);
      seed = settings.get(RunKeys.SEED);
      ClusterSpec backEnd = ClusterReader.read(settings, file, warnings::add);
      Optional<WorkloadReader> reader = WorkloadReaders.of(settings);
      reader.ifPresent(kind -> kind.prepare(settings));
      cluster =
          reader.filter(kind -> kind.usesStorage(settings)).isPresent()
              ? backEnd.withFrontEnd()
              : backEnd;
      network = NetworkReader.read(settings, cluster, warnings::add);
      recovery = RecoveryReader.read(settings, cluster.topology(), network);
      file.map(ClusterFile::saved).ifPresent(savedFiles::addAll);
    }

    <T> T inspect(BiFunction<WorkloadReader, WorkloadInput, T> look) {
      TargetResolver targets = cluster.targets();
      return look.apply(
          WorkloadReaders.of(settings)
              .orElseThrow(() -> WorkloadReaders.refuseMissingType(settings)),
          new WorkloadInput(
              settings,
              settings,
              draft.folder,
              cluster,
              cluster.topology().gpus() - recovery.spares(),
              seed,
              OptionalInt.empty(),
              warnings::add,
              (spine, uplink) ->
                  faults.add(
                      Fault.fromTheStart(FaultType.LINK_DOWN, targets.uplink(spine, uplink), 0)),
              savedFiles::add));
    }

    Scenario scenario() {
      FaultReader.Listed listed = FaultReader.read(settings, cluster, network, seed);
      faults.addAll(listed.planned());
      faults.addAll(cluster.imported().faults());
      faults.addAll(
          StateReader.read(
              settings, draft.folder, cluster, network, savedFiles::add, warnings::add));
      List<JobPhase> phases = inspect(WorkloadReader::readPhases);
      // A run identifies a fault by its position, so injected faults come last.
      faults.addAll(listed.live());
      FaultReader.leaveOut(settings, faults);
      EngineSpec engine = engineOf(settings);
      Optional<CampaignSpec> campaign =
          ScenarioSchema.CAMPAIGN.read(
              settings,
              cluster,
              recovery,
              FailureLogReader.read(
                  settings, draft.folder, cluster, savedFiles::add, warnings::add),
              warnings::add);
      warnings.addAll(settings.unusedKeyWarnings());
      ScenarioSource source =
          new ScenarioSource(
              draft.name, String.join("\n", settings.render()) + "\n", List.copyOf(savedFiles));
      return new Scenario(
          seed,
          cluster,
          network,
          List.copyOf(phases),
          cluster.energy().thermal().delay(faults, cluster.topology()),
          recovery,
          engine,
          campaign,
          source,
          List.copyOf(warnings));
    }
  }

  private static EngineSpec engineOf(Settings settings) {
    return new EngineSpec(
        settings.get(RunKeys.SHORTCUTS),
        settings.get(RunKeys.PACE),
        settings.get(RunKeys.STOP_AT),
        settings.get(RunKeys.WHOLE_HOPS),
        settings.get(RunKeys.ROUND_HOPS),
        settings.get(RunKeys.EXCERPT_HOPS),
        settings.get(RunKeys.STREAM_HOPS),
        settings.get(RunKeys.STRIPE_TURNS) && settings.get(RunKeys.SHORTCUTS),
        settings.get(RunKeys.FAULT_RUNS),
        settings.get(RunKeys.PATH_ENTRIES));
  }
}
