package weft.formats.state;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.input.Words;
import weft.units.Bandwidth;

/** Reads the output of {@code iblinkinfo}, with or without {@code --line}. */
final class IbLinkInfoReader {
  private static final Pattern HEADER =
      Pattern.compile("(?i)(?:switch|ca|router): ?(0x[0-9a-f]+)? ?(.*):");
  private static final Pattern PORT =
      Pattern.compile(
          "(?i)(0x[0-9a-f]+)? ?(?:\" ?([^\"]*)\")? ?\\d+ (\\d{1,4}) ?\\[[ \\d]*]"
              + " ?==\\(([^/]*)/.*\\)==>.*");
  private static final Pattern RATE =
      Pattern.compile("(?i) ?(\\d{1,2})X (\\d{1,3}(?:\\.\\d{1,6})?) Gbps.*");

  /**
   * From the signalling rate of a lane, which the tool prints, to its data rate. Both are in Gb/s.
   */
  private static final Map<Double, Double> DATA_GBPS =
      Map.of(
          2.5, 2.0, 5.0, 4.0, 10.0, 8.0, 14.0625, 13.64, 25.78125, 25.0, 53.125, 50.0, 106.25,
          100.0, 212.5, 200.0);

  private IbLinkInfoReader() {}

  static List<PortReading> read(TextFile file) {
    List<PortReading> readings = new ArrayList<>();
    List<String> device = List.of();
    for (InputLine line : InputLine.of(file, false).toList()) {
      Matcher header = HEADER.matcher(line.text());
      Matcher port = PORT.matcher(line.text());
      if (header.matches()) {
        device = namesIn(header);
      } else if (port.matches() && !(device.isEmpty() && port.group(1) == null)) {
        readings.add(
            readingOf(line, Stream.concat(namesIn(port).stream(), device.stream()).toList(), port));
      } else if (line.text().contains("==")
          || line.text().matches("(?i)(0x[0-9a-f]+ |\\d+ \\d+|(switch|ca|router):).*")) {
        throw line.isNot(
            "a device, or a port of one, as iblinkinfo prints them; is the line cut short?");
      }
    }
    if (readings.isEmpty()) {
      throw new BadInputException(
          file.name(),
          "no ports were found; is it the whole output of iblinkinfo? For a healthy fabric, leave"
              + " cluster.state out");
    }
    return readings;
  }

  private static List<String> namesIn(Matcher found) {
    return Stream.of(found.group(1), found.group(2))
        .filter(name -> name != null && !name.isBlank())
        .map(PortReading::guidOf)
        .toList();
  }

  private static PortReading readingOf(InputLine line, List<String> names, Matcher port) {
    String state = port.group(4).toLowerCase(Locale.ROOT);
    // A port that has trained, and that no subnet manager has made active, carries no data.
    boolean down = !state.strip().endsWith("active");
    Matcher rate = RATE.matcher(state);
    Double laneGbps = null;
    if (rate.matches()) {
      laneGbps =
          state.contains("fdr10")
              ? Double.valueOf(10)
              : DATA_GBPS.get(Double.valueOf(rate.group(2)));
    }
    if (!down && (laneGbps == null || Integer.parseInt(rate.group(1)) == 0)) {
      throw line.refuse(
          Words.quote(state.strip())
              + " has no width and speed of InfiniBand's, such as \"4X 106.25 Gbps\"; a newer"
              + " iblinkinfo may know them");
    }
    return new PortReading(
        line,
        names,
        Integer.parseInt(port.group(3)),
        down,
        Optional.ofNullable(laneGbps)
            .filter(any -> !down)
            .map(gbps -> new Bandwidth(Math.round(1e9 * gbps * Integer.parseInt(rate.group(1))))),
        0,
        0,
        true);
  }
}
