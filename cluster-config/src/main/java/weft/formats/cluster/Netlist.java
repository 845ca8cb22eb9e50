package weft.formats.cluster;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import weft.input.InputLine;
import weft.input.TextFile;
import weft.input.Words;
import weft.units.Bandwidth;
import weft.units.Time;

/** A cluster as a file lists it. What the file leaves open comes from a preset. */
public final class Netlist {
  static final int MOST_GPUS = 1 << 18;
  static final int MOST_SWITCHES = 1 << 14;
  static final int MOST_LINKS = 1 << 21;

  final TextFile file;
  final List<Host> hosts = new ArrayList<>();
  final List<Part> switches = new ArrayList<>();
  final List<Edge> edges = new ArrayList<>();

  /** What is on the fabric and is no GPU or switch, such as a router. Edges may lead to it. */
  final List<Part> others = new ArrayList<>();

  /** Whether its names are an operator's, and not just numbers. */
  boolean hasNames;

  private final List<String> defaults = new ArrayList<>();
  private String preset = "fat-tree";

  /** Adds the links of a file that counts none, once the NICs of a node and the ratio are known. */
  Completion completion = (nicsPerNode, oversubscription, radix) -> {};

  /** A GPU or a switch, with the names that the file has for it. Parts are compared by identity. */
  static final class Part {
    final InputLine line;
    final List<String> names;
    long latencyPs;
    boolean hasNic = true;

    Part(InputLine line, String... names) {
      this.line = line;
      this.names = List.of(names);
    }

    /** A GPU that uses a neighbour's NIC. */
    static Part withoutNic(InputLine line) {
      Part gpu = new Part(line);
      gpu.hasNic = false;
      return gpu;
    }

    String name() {
      return Words.quote(names.isEmpty() ? line.text() : names.get(0));
    }
  }

  /**
   * The GPUs of one host.
   *
   * @param domain the NVLink domain that it is a part of; empty if it is one by itself
   * @param leaves equal for the hosts under one set of leaves; empty if that is not known
   */
  record Host(List<String> names, List<Part> gpus, String domain, String leaves) {
    Host(List<String> names, List<Part> gpus) {
      this(names, gpus, "", "");
    }

    Host in(String nvLinkDomain) {
      return new Host(names, gpus, nvLinkDomain, leaves);
    }

    /** Each of its GPUs, followed by others that have no link. */
    Host withGpusPerNic(int count) {
      return new Host(
          names,
          gpus.stream()
              .flatMap(
                  owner ->
                      Stream.concat(
                          Stream.of(owner),
                          Stream.generate(() -> Part.withoutNic(owner.line)).limit(count - 1L)))
              .toList(),
          domain,
          leaves);
    }
  }

  /**
   * A link. A speed or latency that is absent is the preset's. {@code ports} has the physical
   * number at each end, if the file gives them.
   */
  record Edge(
      InputLine line,
      Part one,
      Part other,
      Optional<Bandwidth> speed,
      Optional<Time> latency,
      double errorRate,
      List<Integer> ports) {
    Edge(
        InputLine line,
        Part one,
        Part other,
        Optional<Bandwidth> speed,
        Optional<Time> latency,
        double errorRate) {
      this(line, one, other, speed, latency, errorRate, List.of());
    }
  }

  interface Completion {
    void run(int nicsPerNode, double oversubscription, IntSupplier radix);
  }

  Netlist(TextFile file) {
    this.file = file;
  }

  /** The preset that suits the file, should the scenario name none. */
  public String preset() {
    return preset;
  }

  /** Keys that the file settles, as HOCON. The scenario's own still win. */
  public TextFile defaults() {
    return new TextFile(file.name(), String.join("\n", defaults));
  }

  void suggest(String presetName, String... settings) {
    preset = presetName;
    defaults.addAll(List.of(settings));
  }

  Part addSwitch(InputLine line, String... names) {
    return add(switches, new Part(line, names), MOST_SWITCHES, "switches", line);
  }

  void addHost(InputLine line, Host host) {
    add(hosts, host, MOST_GPUS, "hosts", line);
  }

  void addEdge(Edge edge) {
    if (edge.one().equals(edge.other())) {
      throw edge.line().refuse(edge.one().name() + " is joined to itself; remove the link");
    }
    add(edges, edge, MOST_LINKS, "links", edge.line());
  }

  private static <T> T add(List<T> list, T item, int most, String what, InputLine line) {
    if (list.size() == most) {
      throw line.refuse("the cluster is over the limit of " + Words.count(most) + " " + what);
    }
    list.add(item);
    return item;
  }

  /** Whether its hosts are parts of larger NVLink domains. */
  public boolean hasDomains() {
    return hosts.stream().anyMatch(host -> !host.domain.isEmpty());
  }
}
