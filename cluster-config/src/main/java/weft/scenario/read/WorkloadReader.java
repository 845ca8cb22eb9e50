package weft.scenario.read;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import weft.fault.DeviceAliases;
import weft.formats.traffic.FlowTableReader;
import weft.formats.traffic.HtsimFlowReader;
import weft.formats.traffic.SizeDistribution;
import weft.input.BadValueException;
import weft.input.TextFile;
import weft.input.Words;
import weft.scenario.keys.Keys;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.WorkloadSpec;
import weft.settings.Key;
import weft.settings.Settings;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.traffic.Traffic;
import weft.traffic.TrafficPattern;
import weft.units.Time;

/** Reads the {@code workload} block, and the file it names. */
final class WorkloadReader {
  private static final int MAX_FLOW_FILE_MEBIBYTES = 128;
  private static final int MOST_DRAWN_FLOWS = 4_000_000;

  private static final Map<String, String> ENDINGS =
      Map.of("htsim", ".cm", "hpcc", ".txt", "csv", ".csv");

  private final Settings settings;
  private final ScenarioFolder folder;
  private final Consumer<String> warnings;
  private final HtsimFlowReader.FailedLinks failedLinks;
  private final List<TextFile> files;
  private final String filePrefix;

  WorkloadReader(
      Settings settings,
      ScenarioFolder folder,
      Consumer<String> warnings,
      HtsimFlowReader.FailedLinks failedLinks) {
    this(settings, folder, warnings, failedLinks, new ArrayList<>(), "");
  }

  private WorkloadReader(
      Settings settings,
      ScenarioFolder folder,
      Consumer<String> warnings,
      HtsimFlowReader.FailedLinks failedLinks,
      List<TextFile> files,
      String filePrefix) {
    this.files = files;
    this.filePrefix = filePrefix;
    this.failedLinks = failedLinks;
    this.settings = settings;
    this.folder = folder;
    this.warnings = warnings;
  }

  /** The reader of one of several jobs, whose files are saved with these. */
  WorkloadReader forJob(Settings job, int position) {
    return new WorkloadReader(
        job, folder, warnings, failedLinks, files, "job" + (position + 1) + "-");
  }

  WorkloadSpec read(ClusterSpec cluster, int gpus, long seed) {
    Topology topology = cluster.topology();
    if (!settings.isGiven(Keys.TYPE)) {
      throw settings.refuse(
          Keys.TYPE,
          "missing; add \"workload { type = collective, op = all-reduce, size = 1GiB }\", or type ="
              + " flows");
    }
    if (settings.get(Keys.TYPE).equals("collective")) {
      return CollectiveReader.read(settings, topology);
    }
    if (settings.get(Keys.TYPE).equals("training")) {
      return Keys.TRAINING.read(settings, folder, cluster, gpus, warnings);
    }
    if (settings.get(Keys.TYPE).equals("trace")) {
      return TraceReader.read(
          settings, folder, cluster, gpus, text -> save(Keys.FILE, "trace.goal", text), warnings);
    }
    if (settings.isGiven(Keys.DISTRIBUTION)) {
      return fromDistribution(cluster, gpus, seed);
    }
    if (settings.isGiven(Keys.FILE) == settings.isGiven(Keys.PATTERN)) {
      throw settings.refuse(
          Keys.TYPE,
          "flows need either workload.pattern with workload.size, or workload.file, and not both;"
              + " or workload.distribution");
    }
    return settings.isGiven(Keys.FILE)
        ? fromFile(cluster.outskirts().aliases(), gpus)
        : fromPattern(topology, gpus, seed);
  }

  /** Whether the workload has traffic for the front-end network. */
  static boolean usesStorage(Settings settings) {
    return settings.isGiven(Keys.TYPE)
        && settings.get(Keys.TYPE).equals("flows")
        && settings.isGiven(Keys.PATTERN)
        && settings.get(Keys.PATTERN) == TrafficPattern.CHECKPOINT;
  }

  /** The files that were read, under the names that the saved scenario gives them. */
  List<TextFile> files() {
    return List.copyOf(files);
  }

  private WorkloadSpec fromPattern(Topology topology, int gpus, long seed) {
    TrafficPattern pattern = settings.get(Keys.PATTERN);
    long bytes = settings.get(Keys.SIZE).count();
    if (pattern == TrafficPattern.CHECKPOINT) {
      int servers = topology.count(DeviceKind.STORAGE);
      if (servers == 0 || topology.devices() > Topology.MOST_ENDPOINTS) {
        throw settings.refuse(
            Keys.PATTERN,
            servers == 0
                ? "this cluster has no storage; use colossus, or set"
                    + " cluster.front-end.nodes-per-storage"
                : "the cluster has too many devices to address its storage; use fewer GPUs");
      }
      return new WorkloadSpec.Flows(
          Words.of(pattern),
          ranks ->
              TrafficPattern.toStorage(ranks, bytes, topology.first(DeviceKind.STORAGE), servers));
    }
    if (gpus < 2) {
      throw settings.refuse(Keys.GPUS, "flows need at least 2 GPUs");
    }
    return new WorkloadSpec.Flows(Words.of(pattern), ranks -> pattern.among(ranks, bytes, seed));
  }

  private WorkloadSpec fromFile(DeviceAliases aliases, int gpus) {
    String name = settings.get(Keys.FILE);
    if (name.toLowerCase(Locale.ROOT).endsWith(".csv")) {
      settings.addDefault(Keys.FORMAT, "csv");
    } else if (!settings.isGiven(Keys.FORMAT) && !name.toLowerCase(Locale.ROOT).endsWith(".cm")) {
      throw settings.refuse(
          Keys.FILE,
          "the format of "
              + Words.quote(name)
              + " is not clear from its name; set workload.format to htsim, hpcc or csv");
    }
    String format = settings.get(Keys.FORMAT);
    if (!ENDINGS.containsKey(format)) {
      throw settings.refuse(
          Keys.FORMAT, format + " is a format of traces; set workload.type = trace");
    }
    RecoveryReader.refuseShrink(settings, "the flows of a file need all of their GPUs");
    TextFile file = folder.openFor(settings, Keys.FILE, MAX_FLOW_FILE_MEBIBYTES);
    save(Keys.FILE, "traffic" + ENDINGS.get(format), file.text());
    Traffic traffic =
        switch (format) {
          case "hpcc" ->
              FlowTableReader.readHpcc(file, id -> gpu(aliases.device(id), gpus), warnings);
          case "csv" ->
              FlowTableReader.readCsv(
                  file,
                  cell -> gpu(cell.matches("\\d+") ? cell : aliases.device(cell), gpus),
                  warnings);
          default -> HtsimFlowReader.read(file, gpus, warnings, failedLinks);
        };
    return new WorkloadSpec.Flows(Words.quote(name), ranks -> traffic);
  }

  private WorkloadSpec fromDistribution(ClusterSpec cluster, int gpus, long seed) {
    TextFile file = folder.openFor(settings, Keys.DISTRIBUTION, 1);
    SizeDistribution sizes = SizeDistribution.read(file, warnings);
    long durationPs = settings.get(Keys.DURATION).ps();
    double bytesPerPs =
        settings.get(Keys.LOAD) * cluster.linkSpeed().bytesIn(Time.SECOND_PS) / Time.SECOND_PS;
    if (gpus < 2) {
      throw settings.refuse(Keys.GPUS, "flows need at least 2 GPUs");
    }
    if (bytesPerPs * durationPs * gpus / sizes.meanBytes() > MOST_DRAWN_FLOWS) {
      throw settings.refuse(
          Keys.DURATION,
          "this makes over the limit of "
              + Words.count(MOST_DRAWN_FLOWS)
              + " flows; shorten it, or lower workload.load");
    }
    String label = Words.quote(settings.get(Keys.DISTRIBUTION));
    save(Keys.DISTRIBUTION, "sizes.txt", file.text());
    return new WorkloadSpec.Flows(label, ranks -> sizes.among(ranks, bytesPerPs, durationPs, seed));
  }

  private void save(Key<String> key, String name, String text) {
    settings.saveAs(key, filePrefix + name);
    files.add(new TextFile(filePrefix + name, text));
  }

  /** Reads {@code 3} or {@code gpu/3}. */
  private static int gpu(String name, int gpus) {
    String number = name.replaceFirst("^gpu/", "");
    if (!number.matches("\\d{1,9}") || Integer.parseInt(number) >= gpus) {
      throw new BadValueException(
          Words.quote(name) + " is not one of the job's GPUs, 0 to " + (gpus - 1));
    }
    return Integer.parseInt(number);
  }
}
