package weft.formats.cluster;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.Multiset;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.TreeMultiset;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.TextFile;
import weft.input.Words;

/** Says which hosts of a fabric share an NVLink domain. A fabric's own file cannot show that. */
public final class NvLinkDomains {
  private static final int MOST_GPUS = 256;

  private NvLinkDomains() {}

  /** By the blocks of a Slurm file. */
  public static void byBlocks(Netlist fabric, TextFile file, Consumer<String> warnings) {
    Netlist blocks = SlurmReader.read(file, warnings);
    if (!blocks.hasDomains()) {
      throw new BadInputException(
          file.name(),
          "it has no blocks; write lines such as \"BlockName=rack1 Nodes=gpu[01-18]\"");
    }
    Set<String> known =
        Stream.concat(
                fabric.hosts.stream().map(Netlist.Host::names),
                fabric.others.stream().map(part -> part.names))
            .flatMap(List::stream)
            .map(name -> name.toLowerCase(Locale.ROOT))
            .collect(Collectors.toSet());
    Map<String, String> blockOf = new HashMap<>();
    for (Netlist.Host host : blocks.hosts) {
      String name = host.names().get(0).toLowerCase(Locale.ROOT);
      if (!known.contains(name)) {
        throw host.gpus()
            .get(0)
            .line
            .refuse(
                fabric.file.name()
                    + " has no host "
                    + Words.quote(name)
                    + "; remove it from the block, or give its adapters that name");
      }
      blockOf.put(name, host.domain());
    }
    assign(fabric, name -> Optional.ofNullable(blockOf.get(name.toLowerCase(Locale.ROOT))));
  }

  /**
   * Hosts share a domain if their names agree in the pattern's {@code %}; a {@code *} is any text.
   */
  public static void byPattern(Netlist fabric, String pattern) {
    List<String> halves = Splitter.on('%').splitToList(pattern);
    if (halves.size() != 2 || CharMatcher.is('*').countIn(pattern) > 2) {
      throw new BadValueException(
          "write one % for the part of a host's name that names its domain, and at most two * for"
              + " any other text, as in \"%-c*\"");
    }
    Pattern names =
        Pattern.compile(
            regexOf(halves.get(0)) + "(.+)" + regexOf(halves.get(1)), Pattern.CASE_INSENSITIVE);
    assign(
        fabric,
        name ->
            Optional.of(names.matcher(name))
                .filter(match -> name.length() <= MOST_GPUS && match.matches())
                .map(match -> match.group(1)));
    if (!fabric.hasDomains()) {
      throw new BadValueException(
          "no host's name fits "
              + Words.quote(pattern)
              + "; they are like "
              + Words.some(fabric.hosts.stream().flatMap(host -> host.names().stream()).toList()));
    }
  }

  /**
   * All nodes have one size. This makes it the one that keeps the most GPUs, given that the last
   * node may be smaller.
   */
  static void suggestSize(Netlist netlist) {
    Multiset<Integer> sizes =
        TreeMultiset.create(
            netlist.hosts.stream()
                .filter(host -> !host.domain().isEmpty())
                .collect(
                    Collectors.groupingBy(
                        Netlist.Host::domain, Collectors.summingInt(host -> host.gpus().size())))
                .values());
    ToIntFunction<Integer> kept =
        size ->
            sizes.elementSet().stream()
                    .mapToInt(other -> other >= size ? size * sizes.count(other) : 0)
                    .sum()
                + sizes.elementSet().stream().filter(other -> other < size).reduce(0, Math::max);
    sizes.elementSet().stream()
        .max(Comparator.comparingInt(kept).thenComparingInt(size -> size))
        .ifPresent(
            size ->
                netlist.suggest(
                    "gb200-nvl72", "cluster.gpus-per-node = " + Math.min(MOST_GPUS, size)));
  }

  /**
   * A host that its name does not place joins the others under its leaves, if those are all of one
   * domain.
   */
  private static void assign(Netlist fabric, Function<String, Optional<String>> domainOf) {
    fabric.hosts.replaceAll(
        host -> host.in(host.names().stream().findFirst().flatMap(domainOf).orElse("")));
    SetMultimap<String, String> byLeaves = HashMultimap.create();
    fabric.hosts.stream()
        .filter(host -> !host.domain().isEmpty() && !host.leaves().isEmpty())
        .forEach(host -> byLeaves.put(host.leaves(), host.domain()));
    fabric.hosts.replaceAll(
        host ->
            host.domain().isEmpty() && byLeaves.get(host.leaves()).size() == 1
                ? host.in(byLeaves.get(host.leaves()).iterator().next())
                : host);
    suggestSize(fabric);
  }

  private static String regexOf(String glob) {
    return Splitter.on('*')
        .splitToStream(glob)
        .map(Pattern::quote)
        .collect(Collectors.joining(".*?"));
  }
}
