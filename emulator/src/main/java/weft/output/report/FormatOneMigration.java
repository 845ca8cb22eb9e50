package weft.output.report;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Preconditions;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import weft.fault.TargetResolver;
import weft.output.text.Json;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.ClusterSpec;

/**
 * Adds what the first folders of format 1 lack, as they are opened, so that no other code knows of
 * them.
 */
final class FormatOneMigration {
  private static final String BUSY = "busy_us";

  private FormatOneMigration() {}

  /**
   * Those training jobs had no checkpoints and had completed, and their goodput counts only
   * restarts.
   */
  static String result(String json) throws JsonProcessingException {
    JsonNode result = Json.read(json, JsonNode.class);
    List<JsonNode> jobs =
        result.findParents("training").stream()
            .filter(
                job ->
                    job.get("training").has("step_time_s")
                        && !job.get("training").has("steps_done"))
            .toList();
    for (JsonNode job : jobs) {
      ObjectNode training = (ObjectNode) job.get("training");
      double stepS = training.path("step_time_s").asDouble();
      double healthyS = stepS - training.path("restart_s").asDouble();
      double firstFaultS =
          result.path("restarts").isEmpty()
              ? 0
              : result.at("/faults/0/happened_us").asDouble() / 1e6;
      training
          .put("checkpoint_s", 0.0)
          .put("healthy_step_time_s", healthyS)
          .put("steps_done", Math.round(job.path("time_us").asDouble() / 1e6 / stepS))
          .put("steps_lost", (long) (Math.max(0, firstFaultS) / healthyS))
          .put("goodput", healthyS / stepS)
          .put("steps_per_s", 1 / stepS);
    }
    List<JsonNode> unnamed =
        result.findValues("training").stream()
            .filter(training -> training.has("step_time_s") && !training.has("flop_convention"))
            .toList();
    unnamed.forEach(training -> ((ObjectNode) training).put("flop_convention", "unmasked"));
    // The text itself keeps its line numbers, for messages.
    return unnamed.isEmpty() ? json : Json.compact(result);
  }

  /**
   * What completes a row of a table with these columns. A port's busy time follows from its bytes
   * and its speed.
   */
  static UnaryOperator<TableRow> rows(Path folder, String table, List<String> columns) {
    if (!table.equals("ports.csv") || columns.stream().anyMatch(BUSY::equalsIgnoreCase)) {
      return row -> row;
    }
    ClusterSpec cluster =
        ScenarioReader.read(folder.resolve(StoredRun.SCENARIO), List.of()).cluster();
    TargetResolver targets = cluster.targets();
    return row -> {
      int device = targets.end(row.get("device"));
      int port = Integer.parseUnsignedInt(row.get("port"));
      Preconditions.checkArgument(
          port >= 0
              && port < cluster.topology().ports(device)
              && cluster.topology().link(device, port) != null);
      double busyUs = row.number("wire_bytes") * cluster.speedAt(device, port).psPerByte() / 1e6;
      return column -> column.equals(BUSY) ? Double.toString(busyUs) : row.get(column);
    };
  }
}
