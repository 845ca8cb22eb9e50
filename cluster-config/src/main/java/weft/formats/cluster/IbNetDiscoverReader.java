package weft.formats.cluster;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.settings.Values;
import weft.units.Bandwidth;

/** Reads the output of {@code ibnetdiscover}. Each host adapter is one GPU's NIC. */
final class IbNetDiscoverReader {
  private static final Pattern DEVICE =
      Pattern.compile("(?i)(switch|ca|rt) \\d+ \"([a-z]-([0-9a-f]{16}))\"(?: ?# ?\"(.*)\".*)?");
  private static final Pattern PORT =
      Pattern.compile("(?i)\\[(\\d{1,4})][^\"]*\"([a-z]-[0-9a-f]{16})\" ?\\[(\\d{1,4})](.*)");
  private static final Pattern RATE =
      Pattern.compile("(?i).* (\\d{1,2})x([a-z]{3}(?:10)?)(?: [^\"]*)?");
  private static final Pattern ADAPTER = Pattern.compile("(?i)(\\S+) (?:mlx\\d_|hca-)(\\d{1,4})");

  /** As Mellanox's switches describe themselves: {@code MF0;NAME:MODEL/U1}. */
  private static final Pattern MANAGED = Pattern.compile("[^;]*;([^:]+):.*");

  /** The data rate of one lane, in Gb/s. */
  private static final Map<String, Double> LANE_GBPS =
      Map.of(
          "sdr", 2.0, "ddr", 4.0, "qdr", 8.0, "fdr10", 10.0, "fdr", 13.64, "edr", 25.0, "hdr", 50.0,
          "ndr", 100.0, "xdr", 200.0);

  private final Netlist netlist;
  private final Map<String, Netlist.Part> parts = new HashMap<>();
  private final List<AdapterHosts.Adapter> adapters = new ArrayList<>();
  private final Map<String, PortLine> cables = new LinkedHashMap<>();

  private record PortLine(
      InputLine line, String from, String to, Optional<Bandwidth> speed, List<Integer> ports) {}

  private IbNetDiscoverReader(TextFile file) {
    netlist = new Netlist(file);
  }

  static Netlist read(TextFile file, HostLayout layout, Consumer<String> warnings) {
    IbNetDiscoverReader reader = new IbNetDiscoverReader(file);
    String current = "";
    for (InputLine line : InputLine.of(file, false).toList()) {
      Matcher device = DEVICE.matcher(line.text());
      Matcher port = PORT.matcher(line.text());
      if (device.matches()) {
        current = device.group(2).toLowerCase(Locale.ROOT);
        reader.addDevice(line, device, current);
      } else if (port.matches() && !current.isEmpty()) {
        reader.addPort(line, current, port);
      } else if (line.text().matches("(?i)(\\[|(switch|ca|rt) \\d).*")) {
        throw line.isNot(
            "a device, or a port of one, as ibnetdiscover prints them; is the line cut short?");
      }
    }
    reader.finish();
    new AdapterHosts(reader.netlist, reader.adapters).add(layout, warnings);
    return reader.netlist;
  }

  private void addDevice(InputLine line, Matcher device, String id) {
    if (parts.containsKey(id)) {
      throw line.refuse(device.group(2) + " is listed twice; keep the output of one run");
    }
    String description = Objects.requireNonNullElse(device.group(4), id);
    String guid = "0x" + device.group(3);
    Matcher managed = MANAGED.matcher(description);
    Matcher adapter = ADAPTER.matcher(description);
    if (device.group(1).equalsIgnoreCase("switch")) {
      parts.put(
          id,
          netlist.addSwitch(
              line, managed.matches() ? managed.group(1) : description, description, guid, id));
    } else if (device.group(1).equalsIgnoreCase("rt")
        || description.toLowerCase(Locale.ROOT).contains("aggregation node")) {
      parts.put(id, new Netlist.Part(line, description, guid, id));
      netlist.others.add(parts.get(id));
    } else {
      Netlist.Part gpu = new Netlist.Part(line, description, guid, id);
      parts.put(id, gpu);
      adapters.add(
          new AdapterHosts.Adapter(
              gpu,
              adapter.matches() ? adapter.group(1) : "",
              adapter.matches() ? Integer.parseInt(adapter.group(2)) : 0));
    }
  }

  private void addPort(InputLine line, String from, Matcher port) {
    String to = port.group(2).toLowerCase(Locale.ROOT);
    Matcher rate = RATE.matcher(port.group(4));
    Optional<Bandwidth> speed = Optional.empty();
    if (rate.matches()) {
      String lane =
          line.value(
              "the speed",
              rate.group(2),
              Values.oneOf(LANE_GBPS.keySet().stream().sorted().toList()));
      speed =
          Optional.of(
              new Bandwidth(
                  Math.round(
                      line.value("the width", rate.group(1), Values.integer(1, 12))
                          * LANE_GBPS.getOrDefault(lane, 0.0)
                          * 1e9)));
    }
    // Both ends list a link. This gives it the same name from either end.
    cables.putIfAbsent(
        Stream.of(from + port.group(1), to + port.group(3))
            .sorted()
            .collect(Collectors.joining(" ")),
        new PortLine(
            line,
            from,
            to,
            speed,
            List.of(Integer.parseInt(port.group(1)), Integer.parseInt(port.group(3)))));
  }

  private void finish() {
    for (PortLine cable : cables.values()) {
      Netlist.Part from = parts.get(cable.from());
      Netlist.Part to = parts.get(cable.to());
      if (from != null && to != null) {
        netlist.addEdge(
            new Netlist.Edge(
                cable.line(), from, to, cable.speed(), Optional.empty(), 0, cable.ports()));
      } else {
        throw cable
            .line()
            .refuse(
                "this leads to "
                    + cable.to()
                    + ", which the file does not describe; is it cut short?");
      }
    }
    netlist.switches.sort(
        Comparator.comparing(
            part -> part.names.get(0).toLowerCase(Locale.ROOT) + part.names.get(2)));
    netlist.hasNames = true;
  }
}
