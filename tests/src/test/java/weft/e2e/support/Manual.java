package weft.e2e.support;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;

/** Reads the manual's pages. */
public final class Manual {
  private static final Pattern SHELL = Pattern.compile("(?s)```sh\n(.*?)```");

  /** A command that takes long, or waits for a person, says so in its comment. */
  private static final Pattern NOT_QUICK = Pattern.compile("#.*(minute|Ctrl-C|every test)");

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
}
