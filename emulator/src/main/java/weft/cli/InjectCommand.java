package weft.cli;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weft.cli.shared.ServerOptions;
import weft.input.BadInputException;
import weft.input.Words;
import weft.output.text.Json;
import weft.server.live.FaultView;
import weft.units.Time;

/** {@code weft inject}. */
@Command(
    name = "inject",
    description = "Gives a server's run a fault, or repairs one.",
    sortOptions = false)
final class InjectCommand implements Runnable {
  @Parameters(index = "0", paramLabel = "RUN", description = "The run's id.")
  private String id = "";

  @Parameters(
      index = "1..*",
      paramLabel = "FAULT",
      description =
          "A fault as in a scenario, in one argument; or TYPE TARGET [KEY=VALUE...], such as:"
              + " link-down leaf/0:spine/0 for=2ms")
  private List<String> words = new ArrayList<>();

  @Option(
      names = "--repair",
      paramLabel = "N",
      description = "Ends the fault of this number, in place of adding one.")
  private @Nullable Integer repair;

  @Mixin private ServerOptions server = new ServerOptions();

  @Option(names = "--json", description = "Prints the fault as JSON.")
  private boolean json;

  @Override
  public void run() {
    if (words.isEmpty() == (repair == null)) {
      throw new BadInputException(
          "weft inject",
          "give either a fault, such as \"link-down leaf/0:spine/0\", or --repair N");
    }
    FaultView fault =
        repair == null ? server.client().inject(id, text()) : server.client().repair(id, repair);
    Double endUs = fault.endUs();
    System.out.print(
        json
            ? Json.of(fault)
            : "fault "
                + fault.number()
                + ": "
                + fault.type()
                + " on "
                + fault.target()
                + " from "
                + Time.ofMicros(fault.atUs())
                + (endUs == null ? "" : " until " + Time.ofMicros(endUs))
                + "\n");
  }

  private String text() {
    List<String> parts =
        Pattern.compile("\\s+").splitAsStream(String.join(" ", words).strip()).toList();
    if (parts.size() < 2 || !parts.get(0).matches("[\\w-]+") || parts.get(1).matches("[=:].*")) {
      return String.join("\n", words);
    }
    Map<String, String> keys =
        new LinkedHashMap<>(Map.of("type", parts.get(0), "target", parts.get(1)));
    for (String part : parts.subList(2, parts.size())) {
      String[] pair = part.split("=", 2);
      if (pair.length < 2) {
        throw new BadInputException(
            "weft inject", "write " + Words.quote(part) + " as key=value, such as for=2ms");
      }
      keys.put(pair[0], pair[1]);
    }
    return Json.compact(keys);
  }
}
