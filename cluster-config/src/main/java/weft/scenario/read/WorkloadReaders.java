package weft.scenario.read;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;

/** The registered kinds of workload, and the key that selects one. */
public final class WorkloadReaders {
  public static final List<WorkloadReader> ALL =
      ServiceLoader.load(WorkloadReader.class, WorkloadReader.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .toList();

  public static final Key<String> TYPE =
      new Key<>(
          "workload.type",
          Values.oneOf(ALL.stream().flatMap(reader -> reader.type().stream()).toList()));

  static final Config DEFAULTS =
      ALL.stream()
          .map(reader -> ConfigFactory.parseResources(reader.getClass(), "defaults.conf"))
          .reduce(ConfigFactory.empty(), Config::withFallback);

  private WorkloadReaders() {}

  /** The reader that {@code workload.type} names; empty if that key is not given. */
  public static Optional<WorkloadReader> ofType(Settings settings) {
    return ALL.stream()
        .filter(
            reader ->
                settings.isGiven(TYPE) && reader.type().equals(Optional.of(settings.get(TYPE))))
        .findFirst();
  }

  /** The error for a block without {@code workload.type}. */
  public static BadInputException refuseMissingType(Settings settings) {
    return settings.refuse(
        TYPE,
        "missing; add \"workload { type = collective, op = all-reduce, size = 1GiB }\", or type ="
            + " flows");
  }

  /** The reader of a whole scenario's workload. */
  static Optional<WorkloadReader> of(Settings settings) {
    return ALL.stream()
        .filter(reader -> reader.replacesWorkloadBlock(settings))
        .findFirst()
        .or(() -> ofType(settings));
  }

  static Schema schema() {
    return Schema.join(
        Stream.concat(Stream.of(Schema.of(TYPE)), ALL.stream().map(WorkloadReader::keys)).toList());
  }
}
