package weft.cli.shared;

import com.google.common.base.Suppliers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import weft.catalogue.Presets;
import weft.experiment.calibration.Measurement;
import weft.experiment.calibration.MeasurementTable;
import weft.experiment.calibration.NcclLog;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.TextFile;
import weft.scenario.keys.NcclVariables;
import weft.settings.Values;
import weft.traffic.Operation;

/** The options that tell {@code weft nccl} and {@code weft calibrate} their machine. */
public final class MachineOptions {
  private static final int LOG_MEBIBYTES = 64;

  @Option(
      names = "--preset",
      paramLabel = "NAME",
      description = "The machine (default: the log's GPUs, or superpod-h100).")
  private @Nullable String preset;

  @Option(
      names = "--gpus",
      paramLabel = "N",
      description = "The ranks in all (default: the log's, or one node).")
  private @Nullable Integer gpus;

  @Option(
      names = "--gpus-per-node",
      paramLabel = "N",
      description = "The GPUs and NICs of each node that take part (default: the log's, or all).")
  private @Nullable Integer gpusPerNode;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "Overrides a key of the scenario. Repeatable.")
  private List<String> overrides = new ArrayList<>();

  /** Worked out once, so that each warning is given once. */
  private final Supplier<List<String>> settings = Suppliers.memoize(this::readSettings);

  public Optional<String> preset() {
    return Optional.ofNullable(preset)
        .map(name -> parse("--preset", name, Values.oneOf(Presets.NAMES)));
  }

  public Optional<Integer> gpus() {
    return Optional.ofNullable(gpus)
        .map(count -> parse("--gpus", count.toString(), Values.integer(1, 1 << 20)));
  }

  /**
   * NCCL's variables from the environment, as nccl-tests would see them, and then {@code --set}.
   */
  public List<String> settings() {
    return settings.get();
  }

  /** The tests in a log of nccl-tests, or the rows of a CSV table as one. */
  public List<List<Measurement>> read(Path file, Optional<Operation> op) {
    TextFile text = TextFile.read(file, LOG_MEBIBYTES);
    if (!file.toString().toLowerCase(Locale.ROOT).endsWith(".csv")) {
      return NcclLog.read(text, new NcclLog.Hints(preset(), gpus(), op), Terminal::warn).stream()
          .map(this::withSettings)
          .toList();
    }
    Map<List<Object>, List<Measurement>> tests =
        MeasurementTable.read(text, Terminal::warn).stream()
            .filter(
                row ->
                    preset().orElse(row.collective().preset()).equals(row.collective().preset())
                        && gpus().orElse(row.collective().gpus()) == row.collective().gpus()
                        && op.orElse(row.collective().op()) == row.collective().op())
            .collect(
                Collectors.groupingBy(
                    row -> List.of(row.collective().test(), row.source()),
                    LinkedHashMap::new,
                    Collectors.toList()));
    if (tests.isEmpty()) {
      throw new BadInputException(
          text.name(), "none of its rows is of the preset, GPUs and operation that were asked for");
    }
    return tests.values().stream().map(this::withSettings).toList();
  }

  public static <T> T parse(String option, String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (BadValueException e) {
      throw new BadInputException(option, String.valueOf(e.getMessage()));
    }
  }

  private List<Measurement> withSettings(List<Measurement> rows) {
    return rows.stream()
        .map(row -> new Measurement(row.collective().with(settings()), row.timeUs(), row.source()))
        .toList();
  }

  private List<String> readSettings() {
    List<String> all = NcclVariables.settingsOf(System.getenv(), Terminal::warn);
    if (gpusPerNode != null) {
      Terminal.requireRange("--gpus-per-node", gpusPerNode, 1, 1024);
      all.add("cluster.gpus-per-node=" + gpusPerNode);
    }
    all.addAll(overrides);
    return all;
  }
}
