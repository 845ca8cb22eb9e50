package weft.scenario;

import java.nio.file.InvalidPathException;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.settings.Key;
import weft.settings.Settings;

/** Where the files that a scenario names are found. */
interface Folder {
  TextFile open(String name, int maxMebibytes);

  /** Opens the file that a key names, and blames the key if it cannot. */
  default TextFile openFor(Settings settings, Key<String> key, int maxMebibytes) {
    String name = settings.get(key);
    try {
      return open(name, maxMebibytes);
    } catch (BadInputException | InvalidPathException e) {
      throw settings.refuse(key, e.getMessage() + " (names are relative to the scenario's folder)");
    }
  }
}
