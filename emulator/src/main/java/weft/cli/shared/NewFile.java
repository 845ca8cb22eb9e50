package weft.cli.shared;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import weft.input.BadInputException;

/**
 * A file that a command is to write. It is checked before the work, and never written over another.
 */
public record NewFile(String option, Path path) {
  public NewFile {
    Path folder = path.toAbsolutePath().getParent();
    if (Files.exists(path, LinkOption.NOFOLLOW_LINKS)
        || folder == null
        || !Files.isDirectory(folder)) {
      throw new BadInputException(
          option + " " + path, "name a new file in a folder that exists; Weft writes over nothing");
    }
  }

  public void write(String text) {
    try {
      Files.writeString(path, text, StandardOpenOption.CREATE_NEW);
    } catch (IOException e) {
      throw new BadInputException(
          option + " " + path, "the file could not be written: " + e.getMessage());
    }
  }
}
