package weft.scenario.spec;

import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.input.BadInputException;

/** A scenario as its user wrote it, with the files that it names. This is what a server is sent. */
public record Submission(String name, String text, List<Attachment> files) {
  /** A file, with either its text or its bytes. */
  public record Attachment(String name, @Nullable String text, @Nullable String base64) {
    public byte[] bytes() {
      try {
        return text != null
            ? text.getBytes(StandardCharsets.UTF_8)
            : Base64.getDecoder().decode(Objects.requireNonNull(base64));
      } catch (IllegalArgumentException e) {
        throw new BadInputException(name, "its base64 is damaged; attach the file again");
      }
    }
  }

  public static Submission of(ScenarioSource source) {
    return new Submission(
        source.name(),
        source.text(),
        source.files().stream()
            .map(file -> new Attachment(file.name(), file.text(), null))
            .toList());
  }
}
