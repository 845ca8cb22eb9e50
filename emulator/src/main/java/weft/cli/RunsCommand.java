package weft.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import weft.cli.shared.ServerOptions;
import weft.input.BadInputException;
import weft.server.ServerClient;
import weft.server.live.RunStatus;
import weft.units.Time;

/** {@code weft runs}. */
@Command(
    name = "runs",
    description = "Lists a server's runs, or pauses, resumes or cancels one.",
    sortOptions = false)
final class RunsCommand implements Runnable {
  private static final List<String> VERBS = List.of("pause", "resume", "cancel");

  @Parameters(
      arity = "0..2",
      paramLabel = "ACTION RUN",
      description = "pause, resume or cancel, and a run's id.")
  private List<String> words = new ArrayList<>();

  @Mixin private ServerOptions server = new ServerOptions();

  @Override
  public void run() {
    if (!words.isEmpty() && (words.size() != 2 || !VERBS.contains(words.get(0)))) {
      throw new BadInputException(
          "weft runs",
          "write nothing more for the list, or pause, resume or cancel and a run's id");
    }
    ServerClient client = server.client();
    for (RunStatus run :
        words.isEmpty() ? client.list() : List.of(client.steer(words.get(1), words.get(0)))) {
      System.out.printf(
          Locale.ROOT,
          "%-5s %-10s %4.0f%% %10s %,10d GPUs  %s%n",
          run.id(),
          run.status(),
          Math.floor(run.progress() * 100),
          Time.ofMicros(run.timeUs()),
          run.gpus(),
          run.name());
    }
  }
}
