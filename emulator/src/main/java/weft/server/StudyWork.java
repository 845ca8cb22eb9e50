package weft.server;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import weft.experiment.campaign.Campaign;
import weft.experiment.campaign.CampaignResult;
import weft.experiment.layout.LayoutSearch;
import weft.experiment.layout.RankedLayouts;
import weft.experiment.run.ScenarioPool;
import weft.experiment.sweep.DesignPlot;
import weft.experiment.sweep.DesignTable;
import weft.experiment.sweep.Designs;
import weft.experiment.sweep.Sweep;
import weft.input.BadInputException;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.Submission;
import weft.workload.core.WorkloadKind;

/**
 * Does what {@code weft sweep}, {@code weft plan} and {@code weft campaign} do, for a scenario that
 * a server was sent.
 */
record StudyWork(Submission sent, Server.Limits limits) {
  /**
   * Checks all that can be checked at once, and returns the rest of the work. A sweep keeps its
   * runs in a folder.
   */
  Function<ScenarioPool, StudyView.Found> prepare(
      StudyView.Kind kind, List<String> axes, Path folder) {
    return switch (kind) {
      case SWEEP -> sweep(axes, folder);
      case PLAN -> this::plan;
      case CAMPAIGN -> campaign();
    };
  }

  private Function<ScenarioPool, StudyView.Found> sweep(List<String> axes, Path folder) {
    if (axes.isEmpty()) {
      throw new BadInputException(
          sent.name(), "there is nothing to sweep; vary a key, as in cluster.gpus=64,128");
    }
    Sweep sweep = new Sweep(this::read, axes, 1, List.of(), (plan, forecast) -> {});
    return pool -> {
      List<String> warnings = new CopyOnWriteArrayList<>(sweep.warnings());
      Designs designs = sweep.run(folder, pool, List.of(), warnings::add);
      DesignTable table = new DesignTable(designs);
      return new StudyView.Found(
          warnings, table.cells(), table.notes(), new DesignPlot(designs).svg());
    };
  }

  private StudyView.Found plan(ScenarioPool pool) {
    RankedLayouts best =
        ScenarioReader.inspect(
            sent,
            (reader, input) ->
                LayoutSearch.of(
                    (WorkloadKind) reader,
                    input,
                    this::read,
                    () -> pool,
                    LayoutSearch.USUAL_TOP,
                    false));
    return new StudyView.Found(List.of(), best.table().cells(), best.advice(), best.svg());
  }

  private Function<ScenarioPool, StudyView.Found> campaign() {
    Scenario scenario = read(List.of());
    Campaign.specOf(scenario);
    return pool -> {
      long startedNanos = System.nanoTime();
      CampaignResult result =
          Campaign.run(scenario, pool, () -> (System.nanoTime() - startedNanos) / 1e9);
      return new StudyView.Found(
          scenario.warnings(), result.lossTable().cells(), result.describe(), result.svg());
    };
  }

  private Scenario read(List<String> overrides) {
    Scenario scenario = ScenarioReader.read(sent, overrides);
    limits.requireAllows(scenario);
    return scenario;
  }
}
