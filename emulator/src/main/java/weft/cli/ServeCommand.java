package weft.cli;

import java.net.URI;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.cli.shared.ListenOptions;
import weft.cli.shared.MemberOptions;
import weft.cli.shared.Terminal;
import weft.runtime.membership.ShardPlacement;
import weft.server.Server;
import weft.server.http.ListenAddress;

/** {@code weft serve}. */
@Command(
    name = "serve",
    description = "Queues and runs scenarios, with an API, a live page and metrics.",
    sortOptions = false)
final class ServeCommand implements Callable<Integer> {
  private static final int MOST_GPUS = 1 << 20;

  @Mixin private ListenOptions listen = new ListenOptions();

  @Option(
      names = "--data",
      paramLabel = "DIR",
      description = "Where runs are kept (default: weft-data).")
  private Path data = Path.of("weft-data");

  @Mixin private MemberOptions member = new MemberOptions();

  @Option(
      names = "--min-workers",
      paramLabel = "N",
      description = "Starts no run until this many workers are up (default: 0).")
  private int fewestWorkers;

  @Option(
      names = "--max-gpus",
      paramLabel = "N",
      description = "Refuses larger runs (default: 1048576).")
  private int mostGpus = MOST_GPUS;

  @Override
  public Integer call() throws InterruptedException {
    Terminal.requireRange("--min-workers", fewestWorkers, 0, ShardPlacement.MOST_SHARDS);
    Terminal.requireRange("--max-gpus", mostGpus, 1, MOST_GPUS);
    ListenAddress address = listen.address();
    Server server =
        new Server(
            address,
            Server.membership(
                address,
                member.advertised(),
                member.clusterPort(),
                member.threads(),
                OptionalInt.empty()),
            data,
            new Server.Limits(mostGpus, fewestWorkers),
            Terminal::log);
    Terminal.log("serving on " + server.url());
    Terminal.log("add a JVM with: weft worker --join " + URI.create(server.url()).getAuthority());
    server.work();
    return Weft.COMPLETED;
  }
}
