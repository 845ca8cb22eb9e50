package weft.formats.cluster;

import com.google.common.collect.Streams;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;
import weft.input.BadInputException;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.settings.Values;
import weft.units.Bandwidth;
import weft.units.Time;

/**
 * Reads the topologies of HPCC, ASTRA-sim's ns-3 back end and SimAI. Devices are named by their
 * numbers.
 */
final class Ns3Reader {
  private static final Function<String, Integer> COUNT = Values.integer(0, Netlist.MOST_LINKS);
  private static final Pattern HPCC_HEADER = Pattern.compile("\\d+ \\d+ \\d+");
  private static final Pattern SIMAI_HEADER = Pattern.compile("(\\d+ ){5}\\w+");
  private static final Pattern LINK = Pattern.compile("\\d+ \\d+ \\S+ \\S+ \\S+");

  private final Netlist netlist;
  private final Iterator<InputLine> lines;
  private final InputLine header;
  private final int nodes;
  private final Map<Integer, Netlist.Part> switches = new HashMap<>();
  private final Set<Integer> nvSwitches = new HashSet<>();
  private final Map<Integer, Netlist.Part> gpus = new TreeMap<>();

  /** For each GPU, its links to NVSwitches. */
  private final Map<Integer, List<NvLink>> nvlinks = new TreeMap<>();

  private record NvLink(int nvSwitch, Bandwidth speed, Time latency, double errorRate) {}

  private Ns3Reader(TextFile file, boolean simAi, Consumer<String> warnings) {
    netlist = new Netlist(file);
    lines = InputLine.of(file, true).iterator();
    String form =
        simAi
            ? "\"NODES GPUS-PER-SERVER NVSWITCHES SWITCHES LINKS GPU-TYPE\""
            : "\"NODES SWITCHES LINKS\"";
    InputLine first = next("the counts, " + form);
    if (!first.text().matches("[\\d ]+|(\\d+ ){2}.*")) {
      warnings.accept(first.asTitle());
      first = next("the counts, " + form);
    }
    if (!(simAi ? SIMAI_HEADER : HPCC_HEADER).matcher(first.text()).matches()) {
      boolean other = (simAi ? HPCC_HEADER : SIMAI_HEADER).matcher(first.text()).matches();
      throw first.isNot(
          form + (other ? "; set cluster.format = " + (simAi ? "hpcc" : "simai") : ""));
    }
    header = first;
    nodes = header.value("nodes", header.words().get(0), COUNT);
  }

  static Netlist read(TextFile file, boolean simAi, Consumer<String> warnings) {
    Ns3Reader reader = new Ns3Reader(file, simAi, warnings);
    IntUnaryOperator count =
        position -> reader.header.value("a count", reader.header.words().get(position), COUNT);
    reader.readSwitches(simAi ? count.applyAsInt(2) : 0, count.applyAsInt(simAi ? 3 : 1));
    int links = count.applyAsInt(simAi ? 4 : 2);
    for (int read = 0; read < links; read++) {
      reader.readLink(
          reader.next(
              "link "
                  + (read + 1)
                  + " of the "
                  + links
                  + " that line "
                  + reader.header.number()
                  + " counts"));
    }
    long more =
        Streams.stream(reader.lines).filter(line -> LINK.matcher(line.text()).matches()).count();
    if (more > 0) {
      warnings.accept(
          reader.header.place()
              + ": as in ns-3, only the "
              + links
              + " links that are counted here are read; "
              + more
              + " more follow");
    }
    reader.addGpus(warnings);
    if (simAi) {
      reader.addServers(count.applyAsInt(1), reader.header.words().get(5));
    }
    return reader.netlist;
  }

  private void readSwitches(int nvCount, int otherCount) {
    while (nvSwitches.size() + switches.size() < nvCount + otherCount) {
      InputLine line = next("the numbers of the switches");
      if (!line.text().matches("[\\d ]+")
          || nvSwitches.size() + switches.size() + line.words().size() > nvCount + otherCount) {
        throw line.isNot(
            "a list of the "
                + (nvCount + otherCount)
                + " switches that line "
                + header.number()
                + " counts");
      }
      for (String word : line.words()) {
        int id = id(line, word);
        if (nvSwitches.contains(id) || switches.containsKey(id)) {
          throw line.refuse("switch " + id + " is listed twice");
        }
        if (nvSwitches.size() < nvCount) {
          nvSwitches.add(id);
        } else {
          switches.put(id, netlist.addSwitch(line, Integer.toString(id)));
        }
      }
    }
  }

  private void readLink(InputLine line) {
    if (!LINK.matcher(line.text()).matches()) {
      throw line.isNot(
          "a link such as \"0 8 100Gbps 0.001ms 0\"; does line "
              + header.number()
              + " count too many?");
    }
    List<String> words = line.words();
    int one = id(line, words.get(0));
    int other = id(line, words.get(1));
    // ns-3 writes bits as bps or b/s, so the letter case of the prefix does not matter.
    Bandwidth speed =
        line.value(
            "the rate",
            words
                .get(2)
                .replaceFirst(
                    "(?i)(?<=\\d[kmgt])BPS$", words.get(2).endsWith("Bps") ? "B/s" : "bps"),
            Values.bandwidth("1Mbps", "100Tbps"));
    Time latency =
        new Time(
            Math.max(1000, line.value("the delay", words.get(3), Values.time("0", "100ms")).ps()));
    double errorRate = line.value("the error rate", words.get(4), Values.number(0, 1));
    if (!nvSwitches.contains(one) && !nvSwitches.contains(other)) {
      netlist.addEdge(
          new Netlist.Edge(
              line,
              part(line, one),
              part(line, other),
              Optional.of(speed),
              Optional.of(latency),
              errorRate));
      return;
    }
    int gpu = nvSwitches.contains(one) ? other : one;
    if (nvSwitches.contains(gpu) || switches.containsKey(gpu)) {
      throw line.refuse("an NVSwitch can be joined only to GPUs");
    }
    part(line, gpu);
    nvlinks
        .computeIfAbsent(gpu, key -> new ArrayList<>())
        .add(new NvLink(one + other - gpu, speed, latency, errorRate));
  }

  private void addGpus(Consumer<String> warnings) {
    gpus.values()
        .forEach(gpu -> netlist.addHost(gpu.line, new Netlist.Host(List.of(), List.of(gpu))));
    int unlinked = nodes - gpus.size() - switches.size() - nvSwitches.size();
    if (unlinked > 0) {
      warnings.accept(
          header.place() + ": " + unlinked + " of the hosts have no link, and are left out");
    }
  }

  /** The file's NVLinks become the keys of one node's wiring, so all nodes must be alike. */
  private void addServers(int gpusPerServer, String type) {
    netlist.suggest(
        type.toUpperCase(Locale.ROOT).startsWith("A") ? "superpod-a100" : "superpod-h100",
        "network { flow-control = pfc, routing = ecmp, header = 82 }",
        "cluster.switch-latency = 0",
        "cluster.gpus-per-node = " + (nvlinks.isEmpty() ? 1 : gpusPerServer));
    if (nvlinks.isEmpty()) {
      return;
    }
    List<Integer> ids = List.copyOf(gpus.keySet());
    NvLink usual = nvlinks.values().iterator().next().get(0);
    int each = nvlinks.values().iterator().next().size();
    for (int rank = 0; rank < ids.size(); rank++) {
      List<NvLink> own = nvlinks.getOrDefault(ids.get(rank), List.of());
      List<NvLink> firstInServer =
          nvlinks.getOrDefault(ids.get(rank - rank % Math.max(1, gpusPerServer)), List.of());
      if (own.size() != each
          || !Set.copyOf(own).equals(Set.copyOf(firstInServer))
          || own.stream()
              .anyMatch(
                  link ->
                      !link.equals(
                          new NvLink(link.nvSwitch(), usual.speed(), usual.latency(), 0)))) {
        throw Objects.requireNonNull(gpus.get(ids.get(rank)))
            .line
            .refuse(
                "GPU "
                    + ids.get(rank)
                    + " differs from the others: each "
                    + gpusPerServer
                    + " in a row must share their NVSwitches, over links that are all alike and"
                    + " free of errors");
      }
    }
    netlist.suggest(
        netlist.preset(),
        "cluster.nvlink { wiring = switched, efficiency = 1, links = "
            + Collections.nCopies(each, 1)
            + ", link-speed = "
            + usual.speed().bitsPerSecond()
            + "bps, latency = "
            + usual.latency().ps()
            + "ps }");
  }

  private Netlist.Part part(InputLine line, int id) {
    Netlist.Part known = switches.get(id);
    return known != null
        ? known
        : gpus.computeIfAbsent(id, key -> new Netlist.Part(line, Integer.toString(id)));
  }

  private int id(InputLine line, String word) {
    return line.value("a node", word, Values.integer(0, Math.max(0, nodes - 1)));
  }

  private InputLine next(String expected) {
    if (!lines.hasNext()) {
      throw new BadInputException(
          netlist.file.name(), "the file ends before " + expected + "; is it cut short?");
    }
    return lines.next();
  }
}
