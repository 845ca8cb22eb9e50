package weft.cli.shared;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import weft.runtime.membership.ShardPlacement;

/** How a server or a worker takes part in its cluster. */
public final class MemberOptions {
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
  private int threads =
      Math.min(ShardPlacement.MOST_SHARDS, Runtime.getRuntime().availableProcessors());

  public int clusterPort() {
    Terminal.requireRange("--cluster-port", clusterPort, 0, ListenOptions.HIGHEST_PORT);
    return clusterPort;
  }

  public Optional<String> advertised() {
    return Optional.ofNullable(advertised);
  }

  public int threads() {
    Terminal.requireRange("--threads", threads, 1, ShardPlacement.MOST_SHARDS);
    return threads;
  }
}
