package weft.input;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * A user's text file.
 *
 * @param name how messages refer to it
 */
public record TextFile(String name, String text) {
  /** Decodes UTF-8, without its byte-order mark. */
  public static TextFile of(String name, byte[] bytes) {
    String text = new String(bytes, StandardCharsets.UTF_8);
    if (text.indexOf('\0') >= 0) {
      throw new BadInputException(name, "this is not UTF-8 text; save the file as UTF-8");
    }
    return new TextFile(name, text.replace("\uFEFF", ""));
  }

  /** Reads a UTF-8 file of at most {@code maxMebibytes}, without its byte-order mark. */
  public static TextFile read(Path path, int maxMebibytes) {
    return of(path.toString(), bytesOf(path, maxMebibytes));
  }

  /** Reads any file of at most {@code maxMebibytes}. */
  public static byte[] bytesOf(Path path, int maxMebibytes) {
    String name = path.toString();
    int maxBytes = maxMebibytes << 20;
    try (InputStream in = Files.newInputStream(path)) {
      byte[] bytes = in.readNBytes(maxBytes + 1);
      if (bytes.length > maxBytes) {
        throw new BadInputException(name, "the file is over the limit of " + maxMebibytes + " MiB");
      }
      return bytes;
    } catch (NoSuchFileException e) {
      throw new BadInputException(name, "no such file");
    } catch (AccessDeniedException e) {
      throw new BadInputException(name, "permission to read the file was denied");
    } catch (IOException e) {
      throw new BadInputException(name, "cannot read the file: " + e.getMessage());
    }
  }
}
