package weft.scenario.read;

import java.util.OptionalInt;
import java.util.function.Consumer;
import weft.formats.traffic.HtsimFlowReader;
import weft.input.TextFile;
import weft.scenario.keys.RunKeys;
import weft.scenario.spec.ClusterSpec;
import weft.settings.Key;
import weft.settings.Settings;
import weft.topology.Topology;

/**
 * What a {@link WorkloadReader} reads from.
 *
 * @param settings the scenario, or one entry of its list of jobs
 * @param scenario the whole scenario
 * @param gpus how many the workload may use
 * @param job the position of that entry; empty if the workload has the cluster to itself
 * @param failedLinks takes the links that a file of flows declares dead
 * @param savedFiles takes the files that must travel with the scenario
 */
public record WorkloadInput(
    Settings settings,
    Settings scenario,
    ScenarioFolder folder,
    ClusterSpec cluster,
    int gpus,
    long seed,
    OptionalInt job,
    Consumer<String> warnings,
    HtsimFlowReader.FailedLinks failedLinks,
    Consumer<TextFile> savedFiles) {
  public Topology topology() {
    return cluster.topology();
  }

  /** The input of one of several jobs. */
  public WorkloadInput forJob(Settings entry, int position, int jobGpus) {
    return new WorkloadInput(
        entry,
        scenario,
        folder,
        cluster,
        jobGpus,
        seed + position,
        OptionalInt.of(position),
        warnings,
        failedLinks,
        savedFiles);
  }

  /** Keeps a file with the scenario, and makes the saved scenario's key name that copy. */
  public void save(Key<String> key, String name, String text) {
    String savedName = job.isPresent() ? "job" + (job.getAsInt() + 1) + "-" + name : name;
    settings.saveAs(key, savedName);
    savedFiles.accept(new TextFile(savedName, text));
  }

  /** Refuses the policy {@code shrink}, for a workload that cannot go on with fewer GPUs. */
  public void refuseShrink(String why) {
    if (scenario.get(RunKeys.POLICY).shrinks()) {
      throw scenario.refuse(RunKeys.POLICY, why + "; use spare or abort");
    }
  }

  /** The same, with another taker of the files that travel with the scenario. */
  public WorkloadInput savingTo(Consumer<TextFile> taker) {
    return new WorkloadInput(
        settings, scenario, folder, cluster, gpus, seed, job, warnings, failedLinks, taker);
  }
}
