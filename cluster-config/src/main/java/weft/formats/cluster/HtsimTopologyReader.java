package weft.formats.cluster;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import weft.input.BadInputException;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.input.Words;
import weft.settings.Values;
import weft.topology.ClosShape;
import weft.units.Bandwidth;
import weft.units.Time;

/** Reads htsim's fat trees ({@code .topo}), and wires and numbers them as it does. */
final class HtsimTopologyReader {
  private static final List<String> HEAD_KEYS = List.of("nodes", "tiers", "podsize");
  private static final List<String> TIER_KEYS =
      List.of(
          "downlink_speed_gbps",
          "radix_down",
          "radix_up",
          "oversubscribed",
          "bundle",
          "downlink_latency_ns",
          "switch_latency_ns",
          "queue_up",
          "queue_down");
  private static final int HEAD = -1;

  private final Netlist netlist;
  private final Map<Integer, Map<String, InputLine>> blocks = new HashMap<>();

  private HtsimTopologyReader(TextFile file) {
    netlist = new Netlist(file);
  }

  static Netlist read(TextFile file, Consumer<String> warnings) {
    HtsimTopologyReader reader = new HtsimTopologyReader(file);
    int tier = HEAD;
    for (InputLine line : InputLine.of(file, true).toList()) {
      String key = line.words().get(0).toLowerCase(Locale.ROOT);
      List<String> known = tier == HEAD ? HEAD_KEYS : TIER_KEYS;
      boolean pair = line.words().size() == 2;
      if (pair && key.equals("tier")) {
        tier = line.value(key, line.words().get(1), Values.integer(0, 2));
      } else if (pair && known.contains(key)) {
        if (reader.blocks.computeIfAbsent(tier, block -> new HashMap<>()).put(key, line) != null) {
          throw line.refuse(key + " is given twice; keep one");
        }
        if (key.startsWith("queue")) {
          warnings.accept(line.place() + ": queue sizes are not read; network.buffer sets them");
        }
      } else if (reader.blocks.isEmpty()) {
        warnings.accept(line.asTitle());
      } else {
        throw pair
            ? line.refuse(Words.notOneOf(key, known))
            : line.isNot("a name and its number, such as \"Radix_Down 8\"");
      }
    }
    reader.build();
    return reader.netlist;
  }

  private void build() {
    int tiers =
        line(HEAD, "tiers")
            .value("tiers", line(HEAD, "tiers").words().get(1), Values.integer(2, 3));
    InputLine nodes = line(HEAD, "nodes");
    int pods = quotient(HEAD, "nodes", HEAD, "podsize");
    int torsPerPod = quotient(HEAD, "podsize", 0, "radix_down");
    int aggsPerPod = quotient(0, "radix_up", 1, "bundle");
    require(
        1,
        "radix_down",
        torsPerPod * number(1, "bundle"),
        "links from the pod's " + torsPerPod + " ToRs");
    if (tiers == 2) {
      require(HEAD, "podsize", number(HEAD, "nodes"), "nodes, as two tiers make one pod");
    }
    List<Netlist.Part> tors = addSwitches(0, (long) pods * torsPerPod);
    List<Netlist.Part> aggs = addSwitches(1, (long) pods * aggsPerPod);
    for (int host = 0; host < number(HEAD, "nodes"); host++) {
      Netlist.Part gpu = new Netlist.Part(nodes);
      netlist.addHost(nodes, new Netlist.Host(List.of(), List.of(gpu)));
      join(0, gpu, tors.get(host / number(0, "radix_down")));
    }
    for (int tor = 0; tor < tors.size(); tor++) {
      for (int agg = 0; agg < aggsPerPod; agg++) {
        join(1, tors.get(tor), aggs.get(tor / torsPerPod * aggsPerPod + agg));
      }
    }
    if (tiers == 3) {
      require(2, "radix_down", pods * number(2, "bundle"), "links from the " + pods + " pods");
      List<Netlist.Part> cores =
          addSwitches(2, (long) aggsPerPod * quotient(1, "radix_up", 2, "bundle"));
      for (int agg = 0; agg < aggs.size(); agg++) {
        for (int core = agg % aggsPerPod; core < cores.size(); core += aggsPerPod) {
          join(2, aggs.get(agg), cores.get(core));
        }
      }
    }
  }

  private List<Netlist.Part> addSwitches(int tier, long count) {
    List<Netlist.Part> added =
        LongStream.range(0, count)
            .mapToObj(i -> netlist.addSwitch(line(tier, "radix_down")))
            .toList();
    added.forEach(part -> part.latencyPs = 1000L * number(tier, "switch_latency_ns"));
    return added;
  }

  private void join(int tier, Netlist.Part lower, Netlist.Part upper) {
    Netlist.Edge edge =
        new Netlist.Edge(
            line(tier, "radix_down"),
            lower,
            upper,
            Optional.of(new Bandwidth(1_000_000_000L * number(tier, "downlink_speed_gbps"))),
            Optional.of(new Time(1000L * number(tier, "downlink_latency_ns"))),
            0);
    IntStream.range(0, number(tier, "bundle")).forEach(link -> netlist.addEdge(edge));
  }

  private int quotient(int block, String key, int otherBlock, String otherKey) {
    if (number(block, key) % number(otherBlock, otherKey) != 0) {
      throw line(block, key)
          .refuse(
              key
                  + " must be a multiple of "
                  + otherKey
                  + ", which is "
                  + number(otherBlock, otherKey));
    }
    return number(block, key) / number(otherBlock, otherKey);
  }

  private void require(int block, String key, int expected, String what) {
    if (number(block, key) != expected) {
      throw line(block, key).refuse(key + " must be " + expected + ": the " + what);
    }
  }

  private int number(int block, String key) {
    boolean latency = key.equals("switch_latency_ns");
    if ((latency || key.equals("bundle"))
        && !blocks.getOrDefault(block, Map.of()).containsKey(key)) {
      return latency ? 0 : 1;
    }
    InputLine line = line(block, key);
    return line.value(
        key,
        line.words().get(1),
        Values.integer(
            latency ? 0 : 1,
            key.equals("bundle")
                ? ClosShape.MAX_RADIX
                : key.endsWith("_ns") ? 100_000_000 : Netlist.MOST_GPUS));
  }

  private InputLine line(int block, String key) {
    InputLine line = blocks.getOrDefault(block, Map.of()).get(key);
    if (line == null) {
      throw new BadInputException(
          netlist.file.name(),
          key
              + " is missing"
              + (block == HEAD ? "" : " for tier " + block)
              + "; is the file cut short?");
    }
    return line;
  }
}
