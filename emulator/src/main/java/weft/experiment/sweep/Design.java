package weft.experiment.sweep;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import weft.analysis.result.Result;
import weft.inventory.Inventory;
import weft.output.report.StoredRun;
import weft.scenario.read.ScenarioReader;
import weft.settings.Hocon;
import weft.workload.core.WorkloadReport;

/**
 * A finished run, with the rated power and the price of its cluster.
 *
 * @param run its folder
 * @param settings what sets it apart from the others
 */
public record Design(
    String run, Map<String, String> settings, Result result, double powerKw, long capexUsd) {

  /** Reads a run folder. The design's settings are all keys of its scenario. */
  public static Design read(Path folder) {
    Result result = StoredRun.open(folder).result();
    Path scenario = folder.resolve(StoredRun.SCENARIO);
    Inventory.Item total =
        Inventory.of(ScenarioReader.readCluster(scenario, List.of(), warning -> {})).total();
    return new Design(
        folder.toString(),
        Hocon.values(scenario),
        result,
        total.watts() / 1e3,
        Math.round(total.usd()));
  }

  public Design with(Map<String, String> otherSettings) {
    return new Design(run, otherSettings, result, powerKw, capexUsd);
  }

  /** Whether the run is one collective over and over, with nothing else in its time. */
  boolean isOneCollective() {
    return operationMeans().isPresent()
        && result.phases() == null
        && usdPerExaflop().isEmpty()
        && Objects.requireNonNullElse(result.restarts(), List.of()).isEmpty();
  }

  /** The time of one collective, or of the whole run; empty if the run gives none. */
  Optional<Double> timeUs(boolean ofOne) {
    boolean completed = result.status().equals(Result.COMPLETED);
    return ofOne
        ? operationMeans()
            .map(WorkloadReport.OperationMeans::timeUs)
            .filter(time -> completed || result.status().equals(Result.CANCELLED))
        : Optional.of(result.timeUs()).filter(time -> completed);
  }

  Optional<Double> busbwGbs() {
    return timeUs(true)
        .filter(time -> isOneCollective())
        .flatMap(time -> operationMeans())
        .map(WorkloadReport.OperationMeans::busbwGbs);
  }

  Optional<Double> usdPerExaflop() {
    return Optional.ofNullable(result.energy()).map(Result.Energy::usdPerExaflop);
  }

  Optional<Double> joules() {
    return Optional.ofNullable(result.energy()).map(Result.Energy::joules);
  }

  private Optional<WorkloadReport.OperationMeans> operationMeans() {
    return result.workload().report().flatMap(WorkloadReport::operationMeans);
  }
}
