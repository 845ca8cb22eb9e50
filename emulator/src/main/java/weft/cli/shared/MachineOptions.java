package weft.cli.shared;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import weft.catalogue.Presets;
import weft.experiment.calibration.Measurement;
import weft.experiment.calibration.MeasurementTable;
import weft.experiment.calibration.NcclLog;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.TextFile;
import weft.settings.Values;
import weft.traffic.Operation;

/** The options that tell {@code weft nccl} and {@code weft calibrate} their machine. */
public final class MachineOptions {
  private static final int LOG_MEBIBYTES = 64;

  /** Those of NCCL's variables that Weft models. */
  private static final List<String> VARIABLES =
      List.of(
          "NCCL_ALGO",
          "NCCL_PROTO",
          "NCCL_NVLS_ENABLE",
          "NCCL_COLLNET_ENABLE",
          "NCCL_PXN_DISABLE",
          "NCCL_IB_QPS_PER_CONNECTION");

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
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "Overrides a key of the scenario. Repeatable.")
  private List<String> overrides = new ArrayList<>();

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
    Stream<String> inherited =
        VARIABLES.stream()
            .filter(name -> !System.getenv().getOrDefault(name, "").isBlank())
            .map(name -> name + "=" + System.getenv(name));
    return Stream.concat(inherited, overrides.stream()).toList();
  }

  /** The tests in a log of nccl-tests, or the rows of a CSV table as one. */
  public List<List<Measurement>> read(Path file, Optional<Operation> op) {
    TextFile text = TextFile.read(file, LOG_MEBIBYTES);
    if (!file.toString().toLowerCase(Locale.ROOT).endsWith(".csv")) {
      return NcclLog.read(text, new NcclLog.Hints(preset(), gpus(), op)).stream()
          .map(this::withSettings)
          .toList();
    }
    Map<List<Object>, List<Measurement>> tests =
        MeasurementTable.read(text).stream()
            .filter(
                row ->
                    preset().orElse(row.collective().preset()).equals(row.collective().preset())
                        && gpus().orElse(row.collective().gpus()) == row.collective().gpus()
                        && op.orElse(row.collective().op()) == row.collective().op())
            .collect(
                Collectors.groupingBy(
                    row ->
                        List.of(
                            row.collective().preset(),
                            row.collective().gpus(),
                            row.collective().op()),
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
        .map(row -> new Measurement(row.collective().with(settings()), row.timeUs()))
        .toList();
  }
}
