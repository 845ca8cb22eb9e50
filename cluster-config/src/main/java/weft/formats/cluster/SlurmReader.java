package weft.formats.cluster;

import com.google.common.collect.Lists;
import com.google.common.math.IntMath;
import java.math.RoundingMode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.input.Words;
import weft.settings.Values;
import weft.topology.Topology;

/**
 * Reads Slurm's {@code topology.conf} or {@code topology.yaml}. A host under switches is a node,
 * whose NICs are dealt to them in turn. A block is an NVLink domain, and leaves the fabric to the
 * preset.
 */
final class SlurmReader {
  private static final List<String> KEYS =
      List.of("switchname", "nodes", "switches", "linkspeed", "blockname", "blocksizes");

  private final Netlist netlist;
  private final Consumer<String> warnings;
  private final Map<String, Netlist.Part> switches = new LinkedHashMap<>();
  private final Map<String, String> spellings = new HashMap<>();
  private final Map<String, List<Netlist.Part>> leavesOfHost = new LinkedHashMap<>();
  private final Map<Netlist.Part, List<String>> children = new LinkedHashMap<>();
  private final Set<String> inBlocks = new HashSet<>();
  private long listed;

  private SlurmReader(TextFile file, Consumer<String> warnings) {
    this.warnings = warnings;
    netlist = new Netlist(file);
  }

  static Netlist read(TextFile file, Consumer<String> warnings) {
    SlurmReader reader = new SlurmReader(file, warnings);
    SlurmYaml yaml = new SlurmYaml(file);
    if (yaml.isYaml()) {
      yaml.lines(warnings).forEach(reader::readLine);
    } else {
      reader.readConf(file);
    }
    reader.finish();
    return reader.netlist;
  }

  private void readConf(TextFile file) {
    StringBuilder pending = new StringBuilder();
    boolean begun = false;
    for (InputLine part : InputLine.of(file, true).toList()) {
      pending.append(part.text());
      if (part.text().endsWith("\\")) {
        pending.setLength(pending.length() - 1);
        continue;
      }
      InputLine line =
          new InputLine(
              file, part.number(), pending.toString().replaceAll(" ?= ?", "=").replace(", ", ","));
      pending.setLength(0);
      begun |= line.text().contains("=");
      if (begun) {
        readLine(line);
      } else {
        warnings.accept(line.asTitle());
      }
    }
    if (!pending.isEmpty()) {
      throw new BadInputException(
          file.name(), "the last line ends in a backslash; is the file cut short?");
    }
  }

  private void readLine(InputLine line) {
    Map<String, String> pairs = new HashMap<>();
    for (String word : line.words()) {
      String[] pair = word.split("=", 2);
      if (pair.length < 2
          || pairs.put(line.value("a key", pair[0], Values.oneOf(KEYS)), pair[1]) != null) {
        throw line.isNot(
            "keys with their values, each once, such as \"SwitchName=s0 Nodes=gpu[0-7]\"");
      }
    }
    String name = pairs.getOrDefault("switchname", pairs.get("blockname"));
    if (name == null && pairs.containsKey("blocksizes")) {
      return;
    }
    if (name == null || pairs.containsKey("nodes") == pairs.containsKey("switches")) {
      throw line.refuse("a line needs a SwitchName or a BlockName, and either Nodes or Switches");
    }
    List<String> members =
        line
            .value(
                "the list",
                pairs.getOrDefault("nodes", pairs.getOrDefault("switches", "")),
                HostList::expand)
            .stream()
            .map(this::firstSpelling)
            .toList();
    listed += members.size();
    if (listed > Netlist.MOST_LINKS) {
      throw line.refuse(
          "the lists are over the limit of " + Words.count(Netlist.MOST_LINKS) + " names in all");
    }
    if (pairs.containsKey("switchname")) {
      addSwitch(line, firstSpelling(name), members, pairs.containsKey("nodes"));
    } else {
      addBlock(line, firstSpelling(name), members);
    }
    if (!switches.isEmpty() && !inBlocks.isEmpty()) {
      throw line.refuse("a file has switches or blocks, and not both");
    }
  }

  /** Case does not count, and output keeps the file's. */
  private String firstSpelling(String name) {
    return spellings.computeIfAbsent(name.toLowerCase(Locale.ROOT), key -> name);
  }

  private void addSwitch(InputLine line, String name, List<String> members, boolean leaf) {
    Netlist.Part own = netlist.addSwitch(line, name);
    if (switches.put(name, own) != null) {
      throw line.refuse("the switch " + Words.quote(name) + " is defined twice; keep one");
    }
    Set<String> seen = new HashSet<>();
    members.stream()
        .filter(member -> !seen.add(member))
        .findFirst()
        .ifPresent(
            twice ->
                warnings.accept(
                    line.place()
                        + ": "
                        + Words.quote(twice)
                        + " is listed twice, and counts once"));
    if (leaf) {
      members.stream()
          .distinct()
          .forEach(host -> leavesOfHost.computeIfAbsent(host, key -> new ArrayList<>()).add(own));
    } else {
      children.put(own, members.stream().distinct().toList());
    }
  }

  private void addBlock(InputLine line, String name, List<String> hosts) {
    for (String host : hosts) {
      if (!inBlocks.add(host) || inBlocks.size() * Topology.GPUS_PER_TRAY > Netlist.MOST_GPUS) {
        throw line.refuse(
            inBlocks.size() * Topology.GPUS_PER_TRAY > Netlist.MOST_GPUS
                ? "the cluster is over the limit of " + Words.count(Netlist.MOST_GPUS) + " GPUs"
                : Words.quote(host) + " is in two blocks; keep one");
      }
      netlist.addHost(
          line,
          new Netlist.Host(
                  List.of(host),
                  Stream.generate(() -> new Netlist.Part(line))
                      .limit(Topology.GPUS_PER_TRAY)
                      .toList())
              .in(name));
    }
  }

  private void finish() {
    netlist.hasNames = true;
    if (!inBlocks.isEmpty()) {
      NvLinkDomains.suggestSize(netlist);
      return;
    }
    leavesOfHost.forEach(
        (host, leaves) ->
            netlist.addHost(
                leaves.get(0).line, new Netlist.Host(List.of(host), new ArrayList<>())));
    warnOfSecondLeaf();
    netlist.suggest("superpod-h100");
    netlist.completion = this::wire;
  }

  /** On rails every host is under several leaves. One that alone is under more is likely a slip. */
  private void warnOfSecondLeaf() {
    int usual = leavesOfHost.values().stream().mapToInt(List::size).min().orElse(0);
    leavesOfHost.entrySet().stream()
        .filter(host -> host.getValue().size() > usual)
        .findFirst()
        .ifPresent(
            host ->
                warnings.accept(
                    host.getValue().get(usual).line.place()
                        + ": the host "
                        + Words.quote(host.getKey())
                        + " is listed twice, here and under "
                        + host.getValue().get(0).name()
                        + "; its NICs are dealt to both"));
  }

  /** Puts a Clos above a file's bare leaves: spines and, past a switch's ports, cores. */
  private void addUpperTiers(int uplinks, int radix) {
    List<String> leaves = List.copyOf(switches.keySet());
    InputLine line = switches.values().iterator().next().line;
    if (leaves.size() <= radix) {
      addAbove(line, leaves, IntMath.divide(uplinks, radix / leaves.size(), RoundingMode.UP));
    } else {
      List<List<String>> pods =
          Lists.partition(leaves, radix / 2).stream()
              .map(pod -> addAbove(line, pod, uplinks))
              .toList();
      for (int plane = 0; plane < uplinks; plane++) {
        int own = plane;
        addAbove(
            line,
            pods.stream().map(spines -> spines.get(own)).toList(),
            IntMath.divide(radix / 2, Math.max(1, radix / pods.size()), RoundingMode.UP));
      }
    }
    warnings.accept(
        netlist.file.name()
            + ": it lists only leaves, so "
            + Words.count(switches.size() - leaves.size())
            + " switches of "
            + radix
            + " ports are put above them; cluster.radix and cluster.oversubscription change those");
  }

  private List<String> addAbove(InputLine line, List<String> below, int count) {
    List<String> names =
        IntStream.range(switches.size(), switches.size() + count)
            .mapToObj(number -> "added switch " + number)
            .toList();
    for (String name : names) {
      Netlist.Part added = netlist.addSwitch(line);
      switches.put(name, added);
      children.put(added, below);
    }
    return names;
  }

  /**
   * Each switch gets the uplinks that its downlinks call for, shared among the switches that list
   * it.
   */
  private void wire(int nicsPerNode, double oversubscription, IntSupplier radix) {
    Map<Netlist.Part, Integer> downlinks = new HashMap<>();
    for (Netlist.Host host : netlist.hosts) {
      List<Netlist.Part> leaves = Objects.requireNonNull(leavesOfHost.get(host.names().get(0)));
      for (int index = 0; index < nicsPerNode; index++) {
        Netlist.Part leaf = leaves.get(index % leaves.size());
        host.gpus().add(new Netlist.Part(leaf.line, host.names().get(0) + "/" + index));
        join(host.gpus().get(index), leaf, 1, downlinks);
      }
    }
    if (children.isEmpty()
        && leavesOfHost.values().stream().anyMatch(leaves -> leaves.size() < switches.size())) {
      addUpperTiers(
          (int) Math.max(1, Math.round(Collections.max(downlinks.values()) / oversubscription)),
          Math.max(2, radix.getAsInt()));
    }
    Map<Netlist.Part, List<Netlist.Part>> parents = new HashMap<>();
    Map<Netlist.Part, Integer> unwired = new HashMap<>();
    children.forEach(
        (parent, names) -> {
          unwired.put(parent, names.size());
          names.forEach(
              name ->
                  parents
                      .computeIfAbsent(named(name, parent.line), child -> new ArrayList<>())
                      .add(parent));
        });
    Deque<Netlist.Part> ready =
        switches.values().stream()
            .filter(part -> !children.containsKey(part))
            .collect(Collectors.toCollection(ArrayDeque::new));
    while (!ready.isEmpty()) {
      Netlist.Part child = ready.remove();
      List<Netlist.Part> above = parents.getOrDefault(child, List.of());
      double uplinks =
          downlinks.getOrDefault(child, 0) / (children.containsKey(child) ? 1 : oversubscription);
      for (Netlist.Part parent : above) {
        join(child, parent, (int) Math.max(1, Math.round(uplinks / above.size())), downlinks);
        if (unwired.merge(parent, -1, Integer::sum) == 0) {
          ready.add(parent);
        }
      }
    }
    children.keySet().stream()
        .filter(parent -> unwired.getOrDefault(parent, 0) > 0)
        .findFirst()
        .ifPresent(
            parent -> {
              throw parent.line.refuse(
                  "the switches beneath "
                      + parent.name()
                      + " list each other in a circle; each lists only those below it");
            });
  }

  private Netlist.Part named(String name, InputLine line) {
    Netlist.Part part = switches.get(name);
    if (part == null) {
      throw line.refuse(
          "the switch "
              + Words.quote(name)
              + " is not defined; add a line with SwitchName="
              + name);
    }
    return part;
  }

  private void join(
      Netlist.Part lower, Netlist.Part upper, int links, Map<Netlist.Part, Integer> downlinks) {
    downlinks.merge(upper, links, Integer::sum);
    IntStream.range(0, links)
        .forEach(
            link ->
                netlist.addEdge(
                    new Netlist.Edge(
                        upper.line, lower, upper, Optional.empty(), Optional.empty(), 0)));
  }
}
