package weft.cli;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import weft.cluster.Crew;

/** How a server or a worker takes part in its cluster. */
final class MemberOptions {
  @Option(
      names = "--cluster-port",
      paramLabel = "N",
      description = "The port on which members talk to each other (default: any free one).")
  private int clusterPort;

  @Option(
      names = "--advertise",
      paramLabel = "HOST",
      description = "The name or address by which other members reach this one (default: --host).")
  private @Nullable String advertised;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "The most threads that a run gets in this JVM (default: the cores).")
  private int threads = Math.min(Crew.MOST_SHARDS, Runtime.getRuntime().availableProcessors());

  int clusterPort() {
    Weft.requireRange("--cluster-port", clusterPort, 0, ListenOptions.HIGHEST_PORT);
    return clusterPort;
  }

  Optional<String> advertised() {
    return Optional.ofNullable(advertised);
  }

  int threads() {
    Weft.requireRange("--threads", threads, 1, Crew.MOST_SHARDS);
    return threads;
  }
}
