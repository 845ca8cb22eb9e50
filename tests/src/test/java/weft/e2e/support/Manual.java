package weft.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the manual's pages. */
public final class Manual {
  private static final Pattern SHELL = Pattern.compile("(?s)```sh\n(.*?)```");

  /** A command that takes long, or waits for a person, says so in its comment. */
  private static final Pattern NOT_QUICK = Pattern.compile("#.*(minute|Ctrl-C|kill it|every test)");

  private static final Pattern OPENING =
      Pattern.compile(
          "(?s)# [^\n]+\n\n\\*\\*[^\n]+\\?\\*\\*\n.*?```sh\n(.*?)\n```\n\n```text\n(.*?)```");

  /** The command that a how-to opens with, and the lines that the page shows of its output. */
  public record Opening(String command, List<String> output) {
    public boolean isQuick() {
      return !NOT_QUICK.matcher(command).find();
    }
  }

  private Manual() {}

  /** The quick commands of a page. */
  public static List<String> commands(String page) throws IOException {
    return SHELL
        .matcher(Files.readString(Runs.ROOT.resolve(page)))
        .results()
        .flatMap(block -> block.group(1).replace("\\\n", "").lines())
        .filter(line -> !NOT_QUICK.matcher(line).find())
        .toList();
  }

  public static Opening opening(String page) throws IOException {
    Matcher opening = OPENING.matcher(Files.readString(Runs.ROOT.resolve(page)));
    assertThat(opening.lookingAt())
        .as("%s opens with a question, a command and its output", page)
        .isTrue();
    return new Opening(
        opening.group(1), opening.group(2).lines().filter(line -> !line.equals("…")).toList());
  }
}
