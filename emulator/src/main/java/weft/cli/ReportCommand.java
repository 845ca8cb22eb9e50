package weft.cli;

import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.cli.shared.NewFile;
import weft.output.report.HtmlReport;
import weft.output.report.Perfetto;
import weft.output.report.StoredRun;

/** {@code weft report}. */
@Command(name = "report", description = "Writes report.html for a run folder.")
final class ReportCommand implements Runnable {
  @Parameters(paramLabel = "RUN", description = "A folder that weft run --out wrote.")
  private Path folder = Path.of("");

  @Option(
      names = "--perfetto",
      paramLabel = "FILE",
      description = "Writes a trace for ui.perfetto.dev into a new file too.")
  private @Nullable Path perfetto;

  @Override
  public void run() {
    Optional<NewFile> trace =
        Optional.ofNullable(perfetto).map(path -> new NewFile("--perfetto", path));
    StoredRun run = StoredRun.open(folder);
    System.out.println(HtmlReport.write(run));
    trace.ifPresent(file -> file.write(Perfetto.of(run)));
  }
}
