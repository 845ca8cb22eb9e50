package weft.server;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.base.Ascii;
import java.util.List;
import java.util.function.Function;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.output.text.Json;
import weft.scenario.spec.Submission;
import weft.server.http.RouteCall;

/** Reads the body of a request that brings a scenario. */
final class Submissions {
  /** A {@link Submission} as JSON. */
  static final String TYPE = "application/vnd.weft.submission+json";

  static final int MEBIBYTES = 160;

  /** Bodies are large, so they are read one at a time. */
  static final Object LOCK = new Object();

  private static final int SCENARIO_MEBIBYTES = 4;
  private static final int LONGEST_NAME = 120;

  private Submissions() {}

  static Submission in(RouteCall call) {
    String name = plain(call.query("name", Function.identity(), "scenario"));
    return call.hasType(TYPE)
        ? unpack(call.body(name, MEBIBYTES))
        : new Submission(name, call.body(name, SCENARIO_MEBIBYTES).text(), List.of());
  }

  /** Removes control characters from a name, which also goes into logs and terminals. */
  static String plain(String name) {
    return Ascii.truncate(name.replaceAll("\\p{Cc}", " "), LONGEST_NAME, "...");
  }

  private static Submission unpack(TextFile body) {
    BadInputException malformed =
        new BadInputException(
            body.name(),
            "a submission is JSON of the form {\"name\", \"text\", \"files\": [{\"name\", \"text\""
                + " or \"base64\"}]}");
    try {
      Submission sent = Json.readWhole(body.text(), Submission.class);
      if (sent == null
          || sent.files().stream()
              .anyMatch(file -> (file.text() == null) == (file.base64() == null))) {
        throw malformed;
      }
      return new Submission(plain(sent.name()), sent.text(), sent.files());
    } catch (JsonProcessingException e) {
      throw malformed;
    }
  }
}
