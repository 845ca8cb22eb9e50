package weft.formats.cluster;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.input.Words;
import weft.topology.ClosShape;
import weft.topology.DeviceKind;

/**
 * The neighbours of each device in an imported fabric. It finds the tiers, and refuses a fabric
 * that cannot work.
 */
final class FabricAdjacency {
  /** A switch with a stray host or two, such as a fabric manager, is no leaf. */
  private static final int LINKS_PER_LEAF_GPU = 16;

  private static final int MOST_NICS = 32;

  private final Netlist netlist;
  private final Set<Netlist.Part> gpus;
  private final Map<Netlist.Part, List<Netlist.Part>> peers = new LinkedHashMap<>();

  FabricAdjacency(Netlist netlist, List<Netlist.Part> gpus) {
    this.netlist = netlist;
    this.gpus = new LinkedHashSet<>(gpus);
    Stream.concat(gpus.stream(), netlist.switches.stream())
        .forEach(part -> peers.put(part, new ArrayList<>()));
    for (Netlist.Edge edge : netlist.edges) {
      if (isGpu(edge.one()) && isGpu(edge.other())) {
        throw edge.line()
            .refuse(
                "this joins two GPUs, which is read only in a file without switches; use"
                    + " cluster.nvlink for links within a node");
      }
      of(edge.one()).add(edge.other());
      of(edge.other()).add(edge.one());
    }
    peers.forEach(
        (part, own) -> {
          int most = isGpu(part) ? MOST_NICS : ClosShape.MAX_RADIX;
          if (own.size() > most || (own.isEmpty() && isGpu(part))) {
            throw part.line.refuse(
                part.name()
                    + (own.isEmpty()
                        ? " has no link to a switch"
                        : " would have "
                            + Words.count(own.size())
                            + " links, over the limit of "
                            + Words.count(most)));
          }
        });
    requireJoined();
  }

  /** Leaves have GPUs, spines have leaves, and the rest are cores. */
  Map<DeviceKind, List<Netlist.Part>> switchesByTier() {
    Set<Netlist.Part> leaves =
        netlist.switches.stream()
            .filter(
                part ->
                    LINKS_PER_LEAF_GPU * of(part).stream().filter(this::isGpu).count()
                        > of(part).size())
            .collect(Collectors.toSet());
    return netlist.switches.stream()
        .collect(
            Collectors.groupingBy(
                part ->
                    leaves.contains(part)
                        ? DeviceKind.LEAF
                        : of(part).stream().anyMatch(leaves::contains)
                            ? DeviceKind.SPINE
                            : DeviceKind.CORE,
                TreeMap::new,
                Collectors.toList()));
  }

  /** Every link of a GPU must lead to every other GPU, through switches alone. */
  private void requireJoined() {
    Set<Netlist.Part> seen = new HashSet<>();
    for (Netlist.Part start : netlist.switches) {
      Set<Netlist.Part> reached = new HashSet<>();
      for (Deque<Netlist.Part> queue =
              new ArrayDeque<>(seen.add(start) ? List.of(start) : List.of());
          !queue.isEmpty(); ) {
        for (Netlist.Part peer : of(queue.remove())) {
          if (isGpu(peer)) {
            reached.add(peer);
          } else if (seen.add(peer)) {
            queue.add(peer);
          }
        }
      }
      if (!reached.isEmpty() && reached.size() < gpus.size()) {
        Netlist.Part apart =
            gpus.stream().filter(gpu -> !reached.contains(gpu)).findFirst().orElseThrow();
        throw apart.line.refuse(
            "no switches lead from the switch "
                + start.name()
                + " to "
                + apart.name()
                + "; join the fabric's parts, or keep one of them");
      }
    }
  }

  private List<Netlist.Part> of(Netlist.Part part) {
    return Objects.requireNonNull(peers.get(part));
  }

  private boolean isGpu(Netlist.Part part) {
    return gpus.contains(part);
  }
}
