package weft.scenario.read;

import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.io.FilenameUtils;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.scenario.spec.Submission;
import weft.settings.Key;
import weft.settings.Settings;

/** Where the files that a scenario names are found. */
public interface ScenarioFolder {
  TextFile open(String name, int maxMebibytes);

  /** True if the file exists. A saved scenario has only text files. */
  default boolean has(String binaryName) {
    return false;
  }

  default byte[] bytes(String name, int maxMebibytes) {
    throw new BadInputException(name, "this file did not come with the scenario");
  }

  /** The same folder, of whose large files only so many lines are read. */
  default ScenarioFolder startOf(int lines) {
    return this;
  }

  /** Opens the file that a key names, and blames the key if it cannot. */
  default TextFile openFor(Settings settings, Key<String> key, int maxMebibytes) {
    String name = settings.get(key);
    try {
      return open(name, maxMebibytes);
    } catch (BadInputException | InvalidPathException e) {
      throw settings.refuse(key, e.getMessage() + " (names are relative to the scenario's folder)");
    }
  }

  /** The folder that a scenario file is in. */
  record Beside(Path scenario) implements ScenarioFolder {
    @Override
    public TextFile open(String name, int maxMebibytes) {
      return TextFile.read(scenario.resolveSibling(name), maxMebibytes);
    }

    @Override
    public ScenarioFolder startOf(int lines) {
      return (name, maxMebibytes) ->
          TextFile.readStart(scenario.resolveSibling(name), lines, maxMebibytes);
    }

    @Override
    public boolean has(String binaryName) {
      return binaryName.indexOf('\0') < 0 && Files.exists(scenario.resolveSibling(binaryName));
    }

    @Override
    public byte[] bytes(String name, int maxMebibytes) {
      return TextFile.bytesOf(scenario.resolveSibling(name), maxMebibytes);
    }
  }

  /**
   * The files that came with a scenario. A browser sends no folders, so a name also finds the one
   * file that has its last part.
   */
  final class Attached implements ScenarioFolder {
    private final List<Submission.Attachment> files;

    /** For each file that was read, the path by which the scenario named it. */
    private final Map<String, String> namedAs = new HashMap<>();

    Attached(List<Submission.Attachment> files) {
      this.files = files;
    }

    @Override
    public TextFile open(String name, int maxMebibytes) {
      return TextFile.of(name, bytes(name, maxMebibytes));
    }

    @Override
    public boolean has(String binaryName) {
      return find(binaryName).isPresent();
    }

    @Override
    public byte[] bytes(String name, int maxMebibytes) {
      Submission.Attachment file =
          find(name)
              .orElseThrow(
                  () -> new BadInputException(name, "this file did not come with the scenario"));
      String path = Objects.requireNonNullElse(FilenameUtils.normalize(name), name);
      if (!namedAs.computeIfAbsent(file.name(), any -> path).equals(path)) {
        throw new BadInputException(
            name,
            "the scenario also names another file called "
                + file.name()
                + ", and only one is attached; give them different names");
      }
      return file.bytes();
    }

    private Optional<Submission.Attachment> find(String name) {
      return files.stream()
          .filter(file -> file.name().equals(name))
          .findFirst()
          .or(() -> files.stream().filter(file -> name.endsWith("/" + file.name())).findFirst());
    }
  }
}
