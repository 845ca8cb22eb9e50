package weft.scenario.read;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.input.BadInputException;
import weft.scenario.keys.WorkloadKeys;
import weft.scenario.spec.JobPhase;
import weft.scenario.spec.WorkloadSpec;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;

/**
 * Reads one kind of workload from a scenario. Kinds live in a higher module, so each is a service:
 * one line in {@code META-INF/services} registers it. A file {@code defaults.conf} in its package
 * gives its keys their defaults.
 */
public interface WorkloadReader {
  /**
   * The value of {@code workload.type} that selects it; empty if {@link #replacesWorkloadBlock}
   * does.
   */
  Optional<String> type();

  /** The keys that it reads. */
  Schema keys();

  /** The keys of the entries of its lists, each under a heading for the reference of keys. */
  default Map<String, Schema> listKeys() {
    return Map.of();
  }

  /** Whether the scenario has this kind's own block in place of {@code workload}. */
  default boolean replacesWorkloadBlock(Settings settings) {
    return false;
  }

  /** Its keys that choose what runs and how often, and change no operation. */
  default List<Key<?>> schedulingKeys() {
    return List.of();
  }

  /**
   * The sizes of its groups of consecutive ranks, such as tensor groups, that a scheduler would
   * keep within a node.
   */
  default List<Long> groupSizes(Settings settings) {
    return List.of();
  }

  /** The key that says how often its step is repeated, and takes {@code forever}. */
  default Optional<Key<?>> repeatKey() {
    return Optional.empty();
  }

  /** The models that its scenarios can name. */
  default List<String> models() {
    return List.of();
  }

  /** Checks and sets defaults of other blocks, before those are read. */
  default void prepare(Settings settings) {}

  /** Whether the workload sends to storage, so that the run needs the front-end network. */
  default boolean usesStorage(Settings settings) {
    return false;
  }

  WorkloadSpec read(WorkloadInput input);

  /** Reads the workload and those that follow it. */
  default List<JobPhase> readPhases(WorkloadInput input) {
    WorkloadSpec workload = read(input);
    if (input.settings().isGiven(WorkloadKeys.THEN)) {
      throw refuseLaterPhases(input.settings());
    }
    return List.of(new JobPhase(workload, input.topology().slice()));
  }

  /** The error for a workload that nothing can follow. */
  static BadInputException refuseLaterPhases(Settings settings) {
    return settings.refuse(
        WorkloadKeys.THEN, "only a collective that ends can be followed by others");
  }
}
