package weft.workload.job;

import java.util.List;
import java.util.Optional;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.keys.WorkloadKeys;
import weft.scenario.read.ScenarioSchema;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Values;
import weft.units.Time;
import weft.workload.placement.FreeGpus;

/** The keys of {@code jobs}. */
final class JobKeys {
  static final Schema SCHEMA = new Schema();

  static final Key<String> JOBS = SCHEMA.key("jobs", Values.text("a list of blocks"));
  static final Key<String> ONLY_JOB = SCHEMA.key("only-job", Values.text("a job's name"));

  static final Key<Boolean> WELL_PLACED = SCHEMA.key("well-placed", Values.onOrOff());
  static final Key<String> LOG_FILE = SCHEMA.key("jobs.file", Values.text("a file name"));
  static final Key<String> LOG_FORMAT = SCHEMA.key("jobs.format", Values.oneOf(List.of("sacct")));
  static final Key<Optional<FreeGpus.Strategy>> LOG_PLACEMENT =
      SCHEMA.key(
          "jobs.placement", Values.orWord("as-logged", Values.choice(FreeGpus.Strategy.class)));
  static final Key<String> PATTERNS = SCHEMA.key("jobs.workloads", Values.text("a list of blocks"));

  /** The keys of an entry of that list, beside its {@code workload} block. */
  static final Schema PATTERN = new Schema();

  static final Key<Integer> MIN_GPUS =
      PATTERN.key("min-gpus", Values.integer(0, ClusterKeys.MOST_GPUS));

  /** The keys of one entry of the list, beside its {@code workload} block. */
  static final Schema ENTRY = new Schema();

  static final Key<String> NAME = ENTRY.key("name", Values.text("any text"));
  static final Key<Integer> GPUS = ENTRY.key("gpus", Values.integer(1, ClusterKeys.MOST_GPUS));
  static final Key<Integer> GPUS_PER_NODE = ENTRY.key("gpus-per-node", Values.integer(1, 256));
  static final Key<Time> START = ENTRY.key("start", Values.time("0", "30d"));
  static final Key<Time> DURATION = ENTRY.key("duration", Values.time("1ns", "30d"));
  static final Key<String> PLACEMENT =
      ENTRY.key(
          "placement",
          Values.text("packed, random, topology-aware, a list of GPUs, or a list of hosts"));

  private JobKeys() {}

  /** An entry of a list has its own keys, and those of a workload. */
  static Schema withWorkload(Schema own) {
    Schema schema = Schema.join(List.of(own));
    ScenarioSchema.ALL.paths().stream()
        .filter(path -> path.startsWith("workload.") && !path.equals(WorkloadKeys.THEN.path()))
        .forEach(path -> schema.key(path, Values.text(ScenarioSchema.ALL.takes(path))));
    return schema;
  }
}
