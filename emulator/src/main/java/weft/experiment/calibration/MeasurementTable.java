package weft.experiment.calibration;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import weft.catalogue.Presets;
import weft.input.BadInputException;
import weft.input.CsvTable;
import weft.input.TextFile;
import weft.settings.Values;
import weft.traffic.Operation;

/**
 * Reads measurements from CSV with the columns preset, gpus, op, bytes and time_us, and perhaps
 * algorithm, gpus_per_node and source.
 */
public final class MeasurementTable {
  private static final List<String> COLUMNS = List.of("preset", "gpus", "op", "bytes", "time_us");
  private static final int MOST_ROWS = 10_000;

  private MeasurementTable() {}

  public static List<Measurement> read(TextFile file, Consumer<String> warnings) {
    List<Measurement> rows =
        CsvTable.read(file, COLUMNS, MOST_ROWS, warnings).stream()
            .map(MeasurementTable::measurement)
            .toList();
    if (rows.isEmpty()) {
      throw new BadInputException(file.name(), "it has no rows under its header");
    }
    return rows;
  }

  private static Measurement measurement(CsvTable.Row row) {
    List<String> settings = new ArrayList<>();
    if (!row.text("algorithm").isEmpty()) {
      settings.add("workload.algorithm=" + row.text("algorithm"));
    }
    if (!row.text("gpus_per_node").isEmpty()) {
      settings.add("cluster.gpus-per-node=" + row.whole("gpus_per_node", Values.integer(1, 1024)));
    }
    return new Measurement(
        new CollectiveCase(
            row.value("preset", Values.oneOf(Presets.NAMES)),
            row.whole("gpus", Values.integer(1, 1 << 20)),
            row.value("op", Operation::named),
            row.whole("bytes", Values.whole(1, 1L << 40)),
            settings),
        row.figure("time_us", Values.number(1e-3, 1e12)),
        row.text("source"));
  }
}
