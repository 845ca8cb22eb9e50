package weft.output.report;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.io.function.IOConsumer;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.output.text.Json;
import weft.scenario.spec.ScenarioSource;

/** The folder that {@code --out} names. It appears whole or not at all, and never over another. */
public final class RunFolder {

  private final Path folder;

  /** Checks, before any time is spent on the run, that the folder can be made. */
  public RunFolder(Path folder) {
    this.folder = folder.toAbsolutePath().normalize();
    try {
      if (Files.exists(folder, LinkOption.NOFOLLOW_LINKS) && !PathUtils.isEmptyDirectory(folder)) {
        throw taken();
      }
    } catch (IOException e) {
      throw taken();
    }
    Path existing = this.folder.getParent();
    while (existing != null && !Files.exists(existing)) {
      existing = existing.getParent();
    }
    if (existing == null || !Files.isDirectory(existing) || !Files.isWritable(existing)) {
      throw new BadInputException(
          "--out " + folder, existing + " is not a folder that can be written to");
    }
  }

  /** Writes the result, the scenario with its files, the detail tables and the report. */
  public void write(FinishedRun run, Result result) {
    write(
        run.plan().scenario().source(),
        Json.of(result),
        draft -> new DetailTables(draft, run, result).write());
  }

  /** Writes the result of a run that was made elsewhere, with its scenario. */
  public void write(ScenarioSource source, String result) {
    write(source, result, draft -> {});
  }

  private void write(ScenarioSource source, String result, IOConsumer<Path> details) {
    Path draft = folder.resolveSibling("." + UUID.randomUUID() + ".weft");
    try {
      try {
        Files.createDirectories(draft);
        Files.writeString(draft.resolve(StoredRun.RESULT), result);
        Files.writeString(draft.resolve(StoredRun.SCENARIO), source.text());
        for (TextFile file : source.files()) {
          Files.writeString(draft.resolve(file.name()), file.text());
        }
        details.accept(draft);
        Files.writeString(draft.resolve(HtmlReport.FILE), HtmlReport.of(StoredRun.open(draft)));
        // A rename replaces an empty folder, and fails on any other.
        Files.move(draft, folder, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        if (Files.exists(draft)) {
          PathUtils.deleteDirectory(draft);
        }
      }
    } catch (IOException e) {
      throw new BadInputException(
          "--out " + folder, "the run folder could not be written: " + e.getMessage());
    }
  }

  private BadInputException taken() {
    return new BadInputException(
        "--out " + folder, "this already exists, and Weft writes over nothing; name a new folder");
  }
}
