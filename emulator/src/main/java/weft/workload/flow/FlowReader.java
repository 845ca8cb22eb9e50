package weft.workload.flow;

import java.util.Locale;
import java.util.Map;
import weft.fault.DeviceAliases;
import weft.formats.traffic.FlowTableReader;
import weft.formats.traffic.HtsimFlowReader;
import weft.formats.traffic.SizeDistribution;
import weft.input.BadValueException;
import weft.input.TextFile;
import weft.input.Words;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.read.WorkloadInput;
import weft.scenario.read.WorkloadReaders;
import weft.scenario.spec.ClusterSpec;
import weft.settings.Settings;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.traffic.Traffic;
import weft.traffic.TrafficPattern;
import weft.units.Time;

/** Reads a workload of flows, and the file that it names. */
final class FlowReader {
  private static final int MAX_FLOW_FILE_MEBIBYTES = 128;
  private static final int MOST_DRAWN_FLOWS = 4_000_000;
  private static final Map<String, String> ENDINGS =
      Map.of("htsim", ".cm", "hpcc", ".txt", "csv", ".csv");

  private final WorkloadInput input;
  private final Settings settings;

  FlowReader(WorkloadInput input) {
    this.input = input;
    this.settings = input.settings();
  }

  FlowSpec read() {
    if (settings.isGiven(FlowKeys.DISTRIBUTION)) {
      return fromDistribution(input.cluster(), input.gpus(), input.seed());
    }
    if (settings.isGiven(FlowKeys.FILE) == settings.isGiven(FlowKeys.PATTERN)) {
      throw settings.refuse(
          WorkloadReaders.TYPE,
          "flows need either workload.pattern with workload.size, or workload.file, and not both;"
              + " or workload.distribution");
    }
    return settings.isGiven(FlowKeys.FILE)
        ? fromFile(input.cluster().imported().aliases(), input.gpus())
        : fromPattern(input.topology(), input.gpus(), input.seed());
  }

  private FlowSpec fromPattern(Topology topology, int gpus, long seed) {
    TrafficPattern pattern = settings.get(FlowKeys.PATTERN);
    long bytes = settings.get(FlowKeys.SIZE).count();
    if (pattern == TrafficPattern.CHECKPOINT) {
      int servers = topology.count(DeviceKind.STORAGE);
      if (servers == 0 || topology.devices() > Topology.MOST_ENDPOINTS) {
        throw settings.refuse(
            FlowKeys.PATTERN,
            servers == 0
                ? "this cluster has no storage; use colossus, or set"
                    + " cluster.front-end.nodes-per-storage"
                : "the cluster has too many devices to address its storage; use fewer GPUs");
      }
      return new FlowSpec(
          Words.of(pattern),
          ranks ->
              TrafficPattern.toStorage(ranks, bytes, topology.first(DeviceKind.STORAGE), servers));
    }
    if (gpus < 2) {
      throw settings.refuse(ClusterKeys.GPUS, "flows need at least 2 GPUs");
    }
    return new FlowSpec(Words.of(pattern), ranks -> pattern.among(ranks, bytes, seed));
  }

  private FlowSpec fromFile(DeviceAliases aliases, int gpus) {
    String name = settings.get(FlowKeys.FILE);
    if (name.toLowerCase(Locale.ROOT).endsWith(".csv")) {
      settings.addDefault(FlowKeys.FORMAT, "csv");
    } else if (!settings.isGiven(FlowKeys.FORMAT)
        && !name.toLowerCase(Locale.ROOT).endsWith(".cm")) {
      throw settings.refuse(
          FlowKeys.FILE,
          "the format of "
              + Words.quote(name)
              + " is not clear from its name; set workload.format to htsim, hpcc or csv");
    }
    String format = settings.get(FlowKeys.FORMAT);
    if (!ENDINGS.containsKey(format)) {
      throw settings.refuse(
          FlowKeys.FORMAT, format + " is a format of traces; set workload.type = trace");
    }
    input.refuseShrink("the flows of a file need all of their GPUs");
    TextFile file = input.folder().openFor(settings, FlowKeys.FILE, MAX_FLOW_FILE_MEBIBYTES);
    input.save(FlowKeys.FILE, "traffic" + ENDINGS.get(format), file.text());
    Traffic traffic =
        switch (format) {
          case "hpcc" ->
              FlowTableReader.readHpcc(file, id -> gpu(aliases.device(id), gpus), input.warnings());
          case "csv" ->
              FlowTableReader.readCsv(
                  file,
                  cell -> gpu(cell.matches("\\d+") ? cell : aliases.device(cell), gpus),
                  input.warnings());
          default -> HtsimFlowReader.read(file, gpus, input.warnings(), input.failedLinks());
        };
    return new FlowSpec(Words.quote(name), ranks -> traffic);
  }

  private FlowSpec fromDistribution(ClusterSpec cluster, int gpus, long seed) {
    TextFile file = input.folder().openFor(settings, FlowKeys.DISTRIBUTION, 1);
    SizeDistribution sizes = SizeDistribution.read(file, input.warnings());
    long durationPs = settings.get(FlowKeys.DURATION).ps();
    double bytesPerPs =
        settings.get(FlowKeys.LOAD) * cluster.linkSpeed().bytesIn(Time.SECOND_PS) / Time.SECOND_PS;
    if (gpus < 2) {
      throw settings.refuse(ClusterKeys.GPUS, "flows need at least 2 GPUs");
    }
    if (bytesPerPs * durationPs * gpus / sizes.meanBytes() > MOST_DRAWN_FLOWS) {
      throw settings.refuse(
          FlowKeys.DURATION,
          "this makes over the limit of "
              + Words.count(MOST_DRAWN_FLOWS)
              + " flows; shorten it, or lower workload.load");
    }
    String label = Words.quote(settings.get(FlowKeys.DISTRIBUTION));
    input.save(FlowKeys.DISTRIBUTION, "sizes.txt", file.text());
    return new FlowSpec(label, ranks -> sizes.among(ranks, bytesPerPs, durationPs, seed));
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
