package weft.output.report;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.io.function.IORunnable;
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

  /**
   * Writes the result, the scenario with its files, the detail tables and the report. A table or a
   * report that cannot be made is left out, with a warning.
   */
  public void write(FinishedRun run, Result result, Consumer<String> warnings) {
    write(
        run.plan().scenario().source(),
        Json.of(result),
        draft -> new DetailTables(draft, run, result).writers(),
        warnings);
  }

  /**
   * Writes the result of a run that was made elsewhere, with its scenario and the text of further
   * files.
   */
  public void write(
      ScenarioSource source, String result, Map<String, String> files, Consumer<String> warnings) {
    write(
        source,
        result,
        draft ->
            files.entrySet().stream()
                .<IORunnable>map(
                    file -> () -> Files.writeString(draft.resolve(file.getKey()), file.getValue()))
                .toList(),
        warnings);
  }

  /** The folder that it will be in. */
  public Path parent() {
    return Objects.requireNonNull(folder.getParent());
  }

  private void write(
      ScenarioSource source,
      String result,
      Function<Path, List<IORunnable>> details,
      Consumer<String> warnings) {
    try (DraftFolder hidden = DraftFolder.in(parent())) {
      Path draft = hidden.path();
      Files.writeString(draft.resolve(StoredRun.RESULT), result);
      Files.writeString(draft.resolve(StoredRun.SCENARIO), source.text());
      for (TextFile file : source.files()) {
        Files.writeString(draft.resolve(file.name()), file.text());
      }
      for (IORunnable table : details.apply(draft)) {
        attempt(table, "a table", warnings);
      }
      attempt(
          () ->
              Files.writeString(
                  draft.resolve(HtmlReport.FILE), HtmlReport.of(StoredRun.open(draft))),
          "its report",
          warnings);
      // A rename replaces an empty folder, and fails on any other.
      Files.move(draft, folder, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new BadInputException(
          "--out " + folder, "the run folder could not be written: " + e.getMessage());
    }
  }

  /** A fault of Weft's own in what is derived from a run must not lose the run. */
  private void attempt(IORunnable part, String what, Consumer<String> warnings) throws IOException {
    try {
      part.run();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } catch (RuntimeException | OutOfMemoryError e) {
      warnings.accept(folder + " is saved without " + what + ", which Weft failed to make: " + e);
    }
  }

  private BadInputException taken() {
    return new BadInputException(
        "--out " + folder, "this already exists, and Weft writes over nothing; name a new folder");
  }
}
