package weft.formats.cluster;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.input.Words;

/** Puts the adapters of an InfiniBand fabric together into hosts. */
final class AdapterHosts {
  private static final int MOST_PER_HOST = 256;

  /**
   * The cabling is regular if this share of the named hosts use one port number on all their
   * leaves.
   */
  private static final double REGULAR_SHARE = 0.9;

  private final Netlist netlist;
  private final Map<Netlist.Part, Socket> sockets = new HashMap<>();

  /** By a key that gives their order. */
  private final Map<String, List<Adapter>> hosts = new TreeMap<>();

  private final List<Adapter> nameless = new ArrayList<>();

  /** For each leaf, the first host under the set of leaves that it belongs to. */
  private final Map<Netlist.Part, String> setOfLeaf = new HashMap<>();

  /** {@code host} is empty if its description names none. */
  record Adapter(Netlist.Part gpu, String host, int index) {}

  private record Socket(Netlist.Part leaf, int port) {}

  AdapterHosts(Netlist netlist, List<Adapter> adapters) {
    this.netlist = netlist;
    for (Netlist.Edge edge : netlist.edges) {
      sockets.putIfAbsent(edge.one(), new Socket(edge.other(), edge.ports().get(1)));
      sockets.putIfAbsent(edge.other(), new Socket(edge.one(), edge.ports().get(0)));
    }
    adapters.stream()
        .sorted(
            Comparator.comparingInt(Adapter::index).thenComparing(each -> each.gpu.names.get(1)))
        .forEach(
            each ->
                (each.host.isEmpty()
                        ? nameless
                        : hosts.computeIfAbsent(
                            each.host.toLowerCase(Locale.ROOT), host -> new ArrayList<>()))
                    .add(each));
  }

  void add(HostLayout layout, Consumer<String> warnings) {
    if (layout == HostLayout.WHOLE) {
      findHostsByCabling(warnings);
    }
    // The tilde sorts adapters without a host after all others.
    nameless.forEach(each -> hosts.put("~" + each.gpu.names.get(1), List.of(each)));
    int usual = usualSize(layout == HostLayout.WHOLE);
    Map<Netlist.Part, Integer> rails = railsOfLeaves(usual);
    List<String> leftOut = new ArrayList<>();
    for (List<Adapter> own : hosts.values()) {
      List<String> names =
          own.stream().map(Adapter::host).filter(name -> !name.isEmpty()).limit(1).toList();
      if (layout == HostLayout.WHOLE && 2 * own.size() <= usual) {
        own.forEach(each -> netlist.others.add(each.gpu));
        netlist.others.add(new Netlist.Part(own.get(0).gpu.line, names.toArray(String[]::new)));
        leftOut.add(Words.quote(names.isEmpty() ? own.get(0).gpu.names.get(1) : names.get(0)));
      } else {
        netlist.addHost(
            own.get(0).gpu.line,
            new Netlist.Host(
                names,
                layout == HostLayout.WHOLE
                    ? filled(own, usual, rails)
                    : own.stream().map(Adapter::gpu).toList(),
                "",
                setOf(own.get(0)).orElse("")));
      }
    }
    if (!leftOut.isEmpty()) {
      warnings.accept(
          netlist.file.name()
              + ": left out as no GPU hosts, with at most half of the usual "
              + usual
              + " adapters: "
              + Words.some(leftOut));
    }
    netlist.suggest("superpod-h100", "cluster.gpus-per-node = " + usual);
  }

  /** The size of host that has the most adapters. */
  private int usualSize(boolean ofNamed) {
    return hosts.values().stream()
        .filter(own -> !ofNamed || !own.get(0).host.isEmpty())
        .collect(
            Collectors.groupingBy(List::size, TreeMap::new, Collectors.summingLong(List::size)))
        .entrySet()
        .stream()
        .max(Map.Entry.comparingByValue())
        .map(most -> Math.min(MOST_PER_HOST, most.getKey()))
        .orElse(1);
  }

  /**
   * Where each named host is on one port number of a set of leaves, the other ports of that set
   * show the other hosts.
   */
  private void findHostsByCabling(Consumer<String> warnings) {
    // Machines that were never given a name share one, such as localhost.
    hosts
        .values()
        .removeIf(
            own ->
                own.stream().map(Adapter::index).distinct().count() < own.size()
                    && nameless.addAll(
                        own.stream().map(each -> new Adapter(each.gpu, "", 0)).toList()));
    Map<String, List<Adapter>> several = Maps.filterValues(hosts, own -> own.size() > 1);
    Map<String, List<Adapter>> regular =
        new TreeMap<>(Maps.filterValues(several, this::isOnOnePort));
    if (regular.size() < REGULAR_SHARE * several.size()) {
      return;
    }
    Map<String, String> hostOfSlot = new HashMap<>();
    regular.forEach(
        (key, own) -> {
          String set = own.stream().flatMap(each -> setOf(each).stream()).findFirst().orElse(key);
          own.forEach(each -> setOfLeaf.putIfAbsent(socketOf(each).leaf, set));
          hostOfSlot.put(set + "~" + socketOf(own.get(0)).port, key);
        });
    List<Adapter> placed = nameless.stream().filter(each -> setOf(each).isPresent()).toList();
    for (Adapter each : placed) {
      String slot = setOf(each).orElseThrow() + "~" + socketOf(each).port;
      hosts
          .computeIfAbsent(hostOfSlot.getOrDefault(slot, slot), key -> new ArrayList<>())
          .add(each);
    }
    nameless.removeIf(each -> setOf(each).isPresent());
    if (!placed.isEmpty()) {
      warnings.accept(
          netlist.file.name()
              + ": "
              + Words.count(placed.size())
              + " adapters name no host. Like the named ones, those on one port number of a set of"
              + " leaves count as a host; they go by their GUIDs");
    }
  }

  private boolean isOnOnePort(List<Adapter> own) {
    return own.stream().allMatch(each -> sockets.containsKey(each.gpu))
        && own.stream().map(each -> socketOf(each).port).distinct().count() == 1;
  }

  /**
   * Which of a host's GPUs each leaf serves, by the hosts whose adapters are numbered as those of a
   * complete one.
   */
  private Map<Netlist.Part, Integer> railsOfLeaves(int usual) {
    List<List<Integer>> numberings =
        hosts.values().stream()
            .filter(own -> own.size() == usual)
            .map(AdapterHosts::numbersOf)
            .distinct()
            .toList();
    Map<Netlist.Part, Integer> rails = new HashMap<>();
    for (List<Adapter> own : hosts.values()) {
      numberings.stream()
          .filter(numbering -> numbering.containsAll(numbersOf(own)))
          .findFirst()
          .ifPresent(
              numbering ->
                  own.stream()
                      .filter(each -> !each.host.isEmpty() && sockets.containsKey(each.gpu))
                      .forEach(
                          each ->
                              rails.putIfAbsent(
                                  socketOf(each).leaf, numbering.indexOf(each.index))));
    }
    return rails;
  }

  private static List<Integer> numbersOf(List<Adapter> own) {
    return own.stream().map(each -> each.host.isEmpty() ? -1 : each.index).toList();
  }

  /**
   * The GPUs of a host in the order of the rails. One whose adapter is missing is there all the
   * same.
   */
  private List<Netlist.Part> filled(
      List<Adapter> own, int usual, Map<Netlist.Part, Integer> rails) {
    int size = Math.max(usual, own.size());
    boolean inOrder = own.size() == size && !numbersOf(own).contains(-1);
    Map<Integer, Netlist.Part> byRail = new HashMap<>();
    for (Adapter each : own) {
      int rail =
          inOrder || !sockets.containsKey(each.gpu)
              ? 0
              : rails.getOrDefault(socketOf(each).leaf, 0);
      while (byRail.putIfAbsent(rail, each.gpu) != null) {
        rail = (rail + 1) % size;
      }
    }
    return IntStream.range(0, size)
        .mapToObj(rail -> byRail.getOrDefault(rail, Netlist.Part.withoutNic(own.get(0).gpu.line)))
        .toList();
  }

  private Optional<String> setOf(Adapter adapter) {
    return Optional.ofNullable(sockets.get(adapter.gpu)).map(socket -> setOfLeaf.get(socket.leaf));
  }

  private Socket socketOf(Adapter adapter) {
    return Objects.requireNonNull(sockets.get(adapter.gpu));
  }
}
