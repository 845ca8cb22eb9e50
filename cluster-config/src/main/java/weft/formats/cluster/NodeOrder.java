package weft.formats.cluster;

import com.google.common.collect.Multimaps;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import weft.input.BadValueException;
import weft.input.Words;

/** Puts the GPUs of a file's hosts into nodes of one size. */
final class NodeOrder {
  private final Netlist netlist;
  private final int width;
  private final List<Netlist.Part> gpus = new ArrayList<>();

  /** An NVLink domain, or a host that is one by itself. */
  private record Domain(List<String> names, List<Netlist.Part> gpus) {}

  private final List<Domain> domains;

  NodeOrder(Netlist netlist, int width, HostLayout layout, Consumer<String> warnings) {
    this.netlist = netlist;
    this.width = width;
    domains =
        netlist.hasDomains()
            ? Multimaps.index(netlist.hosts, Netlist.Host::domain).asMap().entrySet().stream()
                .filter(each -> !each.getKey().isEmpty())
                .map(
                    each ->
                        new Domain(
                            List.of(each.getKey()),
                            each.getValue().stream()
                                .flatMap(host -> host.gpus().stream())
                                .toList()))
                .toList()
            : netlist.hosts.stream().map(host -> new Domain(host.names(), host.gpus())).toList();
    if (layout == HostLayout.PACKED || !netlist.hasNames) {
      domains.stream()
          .sorted(Comparator.comparing(each -> each.gpus.size() != width))
          .forEach(each -> gpus.addAll(each.gpus));
    } else {
      addWhole();
      warnOfLeftOut(warnings);
    }
  }

  List<Netlist.Part> gpus() {
    return gpus;
  }

  /**
   * Weft's name for each host and domain whose GPUs are in a row, and for each GPU as {@code
   * host/3}.
   */
  void name(Map<Netlist.Part, Integer> numbers, BiConsumer<String, String> names) {
    for (Netlist.Host host : netlist.hosts) {
      nameAll(host.names(), host.gpus(), numbers, names);
      for (int index = 0; index < host.gpus().size() && !host.names().isEmpty(); index++) {
        Integer number = numbers.get(host.gpus().get(index));
        names.accept(host.names().get(0) + "/" + index, number == null ? "" : "gpu/" + number);
      }
    }
    domains.forEach(domain -> nameAll(domain.names, domain.gpus, numbers, names));
  }

  private void nameAll(
      List<String> own,
      List<Netlist.Part> parts,
      Map<Netlist.Part, Integer> numbers,
      BiConsumer<String, String> names) {
    IntSummaryStatistics all =
        parts.stream().filter(numbers::containsKey).mapToInt(numbers::get).summaryStatistics();
    boolean isNode =
        all.getMin() % width == 0
            && (all.getCount() == width
                || (all.getCount() < width && all.getMax() == gpus.size() - 1));
    own.forEach(
        name ->
            names.accept(
                name,
                all.getCount() == 0
                    ? ""
                    : isNode
                        ? "node/" + all.getMin() / width
                        : "gpu/" + all.getMin() + "-" + all.getMax()));
  }

  /** Only the last node may be partly filled. */
  private void addWhole() {
    List<Domain> small = domains.stream().filter(each -> each.gpus.size() < width).toList();
    if (small.size() == domains.size() && domains.size() > 1) {
      throw new BadValueException(
          "no "
              + (netlist.hasDomains() ? "domain" : "host")
              + " of the file has "
              + width
              + " GPUs. Say which hosts share an NVLink domain with cluster.domains, or how many"
              + " NICs a host has with cluster.nics-per-node");
    }
    domains.forEach(each -> gpus.addAll(each.gpus.subList(0, each.gpus.size() / width * width)));
    small.stream()
        .max(Comparator.comparingInt(each -> each.gpus.size()))
        .ifPresent(last -> gpus.addAll(last.gpus));
  }

  private void warnOfLeftOut(Consumer<String> warnings) {
    Set<Netlist.Part> kept = Set.copyOf(gpus);
    List<Netlist.Host> cut =
        netlist.hosts.stream().filter(host -> !kept.containsAll(host.gpus())).toList();
    if (!cut.isEmpty()) {
      warnings.accept(
          netlist.file.name()
              + ": every NVLink domain has "
              + width
              + " GPUs here (cluster.gpus-per-node), which leaves out "
              + Words.count(
                  cut.stream()
                      .flatMap(host -> host.gpus().stream())
                      .filter(gpu -> !kept.contains(gpu))
                      .count())
              + " GPUs, of "
              + Words.some(
                  cut.stream()
                      .map(
                          host ->
                              host.names().isEmpty()
                                  ? "a nameless host"
                                  : Words.quote(host.names().get(0)))
                      .toList()));
    }
  }
}
