package weft.scenario.spec;

import com.typesafe.config.ConfigRenderOptions;
import com.typesafe.config.ConfigValueFactory;
import java.util.List;
import java.util.Optional;
import weft.fault.Fault;
import weft.input.TextFile;
import weft.scenario.keys.Keys;
import weft.scenario.read.ScenarioReader;
import weft.settings.Hocon;

/**
 * Everything that fixes a run's result.
 *
 * @param phases the parts of the job; most have one
 * @param source the same scenario as text, which reads back to an equal run
 * @param warnings what the user should know about how the input was read
 */
public record Scenario(
    long seed,
    ClusterSpec cluster,
    NetworkSpec network,
    List<JobPhase> phases,
    List<Fault> faults,
    RecoverySpec recovery,
    EngineSpec engine,
    Optional<CampaignSpec> campaign,
    ScenarioSource source,
    List<String> warnings) {
  /** That of the first phase. */
  public WorkloadSpec workload() {
    return phases.get(0).workload();
  }

  /** The GPUs that the job starts on: all but the spares. */
  public int ranks() {
    return cluster.topology().gpus() - recovery.spares();
  }

  /** The same scenario with an empty list of faults. */
  public Scenario withoutFaults() {
    return ScenarioReader.read(source, List.of("faults=[]"));
  }

  /** Its text, less what a live run changes. */
  public ScenarioSource sourceWithoutFaults() {
    return new ScenarioSource(
        source.name(),
        Hocon.parse(new TextFile(source.name(), source.text()))
            .withoutPath(Keys.FAULTS.path())
            .withoutPath(Keys.STOP_AT.path())
            .root()
            .render(ConfigRenderOptions.concise()),
        source.files());
  }

  /** The same scenario with all jobs idle but one. */
  public Scenario withOnlyJob(String name) {
    return ScenarioReader.read(
        source,
        Hocon.parse(new TextFile(source.name(), source.text()))
            .withValue(Keys.ONLY_JOB.path(), ConfigValueFactory.fromAnyRef(name)),
        List.of());
  }
}
