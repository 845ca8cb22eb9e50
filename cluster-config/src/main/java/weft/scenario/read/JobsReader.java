package weft.scenario.read;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import weft.input.BadValueException;
import weft.input.Words;
import weft.scenario.keys.Keys;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.WorkloadSpec;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;
import weft.topology.Topology;
import weft.units.Time;

/** Reads {@code jobs}: several workloads, each on GPUs of its own. */
final class JobsReader {
  static final Schema SCHEMA = new Schema();
  private static final int MOST_JOBS = 256;

  private static final Key<String> NAME = SCHEMA.key("name", Values.text("any text"));
  private static final Key<Integer> GPUS = SCHEMA.key("gpus", Values.integer(1, Keys.MOST_GPUS));
  private static final Key<Time> START = SCHEMA.key("start", Values.time("0", "1d"));
  private static final Key<String> PLACEMENT =
      SCHEMA.key("placement", Values.text("packed, random, topology-aware, or a list of GPUs"));

  static {
    Keys.SCHEMA.paths().stream()
        .filter(path -> path.startsWith("workload.") && !path.equals(Keys.THEN.path()))
        .forEach(path -> SCHEMA.key(path, Values.text(Keys.SCHEMA.takes(path))));
  }

  /** Reads the workload of the job at a position. */
  interface Workloads {
    WorkloadSpec read(Settings job, int position, int gpus);
  }

  private JobsReader() {}

  /** None, if the scenario has a workload instead. */
  static List<Settings> entries(Settings settings) {
    if (!settings.isGiven(Keys.JOBS)) {
      return List.of();
    }
    List<Settings> entries = settings.blocks(Keys.JOBS, SCHEMA, MOST_JOBS);
    if (entries.isEmpty() || settings.isGiven(Keys.TYPE)) {
      throw settings.refuse(
          Keys.JOBS, "give either a workload or a list of at least one job, and not both");
    }
    settings.addDefault(Keys.POLICY, "abort");
    if (settings.get(Keys.POLICY) != RecoverySpec.Policy.ABORT) {
      throw settings.refuse(Keys.POLICY, "several jobs are not restarted; use abort");
    }
    return entries;
  }

  static WorkloadSpec read(
      Settings settings, List<Settings> entries, Topology topology, int gpus, Workloads workloads) {
    FreeGpus free = new FreeGpus(topology, gpus, settings.get(Keys.SEED));
    entries.forEach(entry -> entry.addDefault(PLACEMENT, "packed"));
    // Those that name their GPUs get them before any are picked.
    Map<Settings, List<Integer>> places = new HashMap<>();
    entries.stream()
        .sorted(Comparator.comparing(entry -> !isListed(entry)))
        .forEach(entry -> places.put(entry, place(entry, free, topology.gpusPerNode())));
    Map<String, WorkloadSpec.Tenant> byName = new LinkedHashMap<>();
    for (Settings entry : entries) {
      entry.addDefault(NAME, "job" + (byName.size() + 1));
      entry.addDefault(START, "0");
      String name = entry.get(NAME);
      if (byName.containsKey(name) || !name.matches("\\P{Cntrl}{1,80}")) {
        throw entry.refuse(NAME, "give each job a name of its own, of up to 80 characters");
      }
      WorkloadSpec workload = workloads.read(entry, byName.size(), entry.get(GPUS));
      if (workload instanceof WorkloadSpec.Collective collective
          && collective.aggregation().isPresent()) {
        throw entry.refuse(
            Keys.ALGORITHM, "several jobs do not share switches that sum; use another algorithm");
      }
      byName.put(
          name,
          new WorkloadSpec.Tenant(
              name, entry.get(START), Objects.requireNonNull(places.get(entry)), workload));
    }
    Optional<String> only =
        settings.isGiven(Keys.ONLY_JOB)
            ? Optional.of(settings.get(Keys.ONLY_JOB))
            : Optional.empty();
    if (only.isPresent() && !byName.containsKey(only.get())) {
      throw settings.refuse(Keys.ONLY_JOB, "no job is named " + Words.quote(only.get()));
    }
    return new WorkloadSpec.Jobs(List.copyOf(byName.values()), only);
  }

  private static boolean isListed(Settings entry) {
    return entry.get(PLACEMENT).startsWith("[");
  }

  private static List<Integer> place(Settings entry, FreeGpus free, int gpusPerNode) {
    int count = entry.get(GPUS);
    try {
      if (!isListed(entry)) {
        return free.take(
            count, Values.choice(FreeGpus.Placement.class).apply(entry.get(PLACEMENT)));
      }
      List<Integer> listed =
          Values.listOf(Values.integer(0, Keys.MOST_GPUS), Keys.MOST_GPUS)
              .apply(entry.get(PLACEMENT));
      int width = listed.size() == count ? 1 : gpusPerNode;
      if ((long) listed.size() * width != count) {
        throw new BadValueException(
            "list the job's " + count + " GPUs, or the nodes that they fill");
      }
      return free.take(
          listed.stream()
              .flatMap(each -> IntStream.range(each * width, (each + 1) * width).boxed())
              .toList());
    } catch (BadValueException e) {
      throw e.at(entry.placeOf(PLACEMENT, GPUS), PLACEMENT.path());
    }
  }
}
