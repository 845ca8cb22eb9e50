package weft.experiment.sweep;

import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.file.PathUtils;
import weft.input.BadInputException;
import weft.output.report.DraftFolder;
import weft.scenario.spec.ScenarioSource;

/**
 * Where a sweep keeps its runs. Each is named by its scenario and by the build that made it, so
 * none is made twice and none is stale.
 */
public final class SweepFolder {
  private static final String MARK = ".weft-sweep";
  private static final int NAME_LENGTH = 12;

  private final Path folder;
  private final String build;

  /** Takes a new or empty folder, or that of an earlier sweep. */
  public SweepFolder(Path folder, String build) {
    this.build = build;
    this.folder = folder;
    try {
      if (!Files.exists(folder.resolve(MARK))) {
        if (Files.exists(folder)
            && !(Files.isDirectory(folder) && PathUtils.isEmptyDirectory(folder))) {
          throw new BadInputException(
              "--out " + folder, "this exists and is not a sweep's; name a new folder");
        }
        Files.createFile(Files.createDirectories(folder).resolve(MARK));
      }
    } catch (IOException e) {
      throw unwritable(e);
    }
    DraftFolder.removeAbandoned(folder.resolve("runs"));
  }

  /** The run folder that this scenario has, or will have. */
  public Path runOf(ScenarioSource source) {
    return folder
        .resolve("runs")
        .resolve(
            Hashing.sha256()
                .hashString(build + source.text() + source.files(), StandardCharsets.UTF_8)
                .toString()
                .substring(0, NAME_LENGTH));
  }

  /** Writes the table and the plot, in place of the last sweep's. */
  public void write(Designs designs) {
    try {
      Files.writeString(folder.resolve("sweep.csv"), new DesignCsv(designs).text());
      Files.writeString(folder.resolve("sweep.svg"), new DesignPlot(designs).svg());
    } catch (IOException e) {
      throw unwritable(e);
    }
  }

  private BadInputException unwritable(IOException e) {
    return new BadInputException(
        "--out " + folder, "the folder could not be written: " + e.getMessage());
  }
}
