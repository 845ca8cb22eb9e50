package weft.fault;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.input.BadValueException;
import weft.input.Words;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.Topology;

/** Reads and writes the names of links: {@code a:b}, {@code a:b#1} and {@code a[35]}. */
public final class LinkNames {
  private static final Pattern PORT = Pattern.compile("(.+)\\[\\h*(\\d{1,9})\\h*]\\h*");
  private static final Pattern MEMBER = Pattern.compile("(.+)#\\h*(\\d{1,9})\\h*");

  private final Topology topology;
  private final DeviceNames names;
  private final ToIntFunction<String> endOf;
  private final Function<String, List<Integer>> devicesOf;

  /**
   * {@code endOf} gives the GPU or switch of a name, and {@code devicesOf} also the GPUs of a node.
   */
  LinkNames(
      DeviceNames names, ToIntFunction<String> endOf, Function<String, List<Integer>> devicesOf) {
    this.devicesOf = devicesOf;
    this.names = names;
    this.endOf = endOf;
    topology = names.topology();
  }

  /**
   * Empty if the text names no link, so that it may name a device. An alias may itself contain a
   * colon.
   */
  public Optional<Target> parse(String text) {
    if (names.aliases().isKnown(text)) {
      return Optional.empty();
    }
    Matcher member = MEMBER.matcher(text);
    String ends = member.matches() ? member.group(1) : text;
    List<Integer> colons =
        IntStream.range(0, ends.length()).filter(at -> ends.charAt(at) == ':').boxed().toList();
    Optional<Integer> between =
        colons.stream()
            .filter(at -> isEnd(ends.substring(0, at)) && isEnd(ends.substring(at + 1)))
            .findFirst()
            .or(
                () ->
                    colons.stream()
                        .filter(at -> !isEnd(ends) && !names.aliases().isLeftOut(ends))
                        .findFirst());
    if (between.isEmpty()) {
      return PORT.matcher(text).matches() ? Optional.of(single(atPort(text))) : Optional.empty();
    }
    Target all = joining(ends.substring(0, between.get()), ends.substring(between.get() + 1));
    int index = member.matches() ? Integer.parseInt(member.group(2)) : -1;
    if (index >= all.cables().size()) {
      throw new BadValueException(
          "there is no "
              + all.name()
              + "#"
              + index
              + "; the links between them are #0 to #"
              + (all.cables().size() - 1));
    }
    return Optional.of(
        index < 0
            ? all
            : new Target(all.name() + "#" + index, List.of(all.cables().get(index)), List.of()));
  }

  /** The link at a physical port. */
  public Cable atPort(int device, int number) {
    int port =
        names
            .portAt(device, number)
            .orElseThrow(
                () ->
                    new BadValueException(
                        names.of(device)
                            + " has no link at port "
                            + number
                            + "; it has links at "
                            + names.describePorts(device)));
    return new Cable(device, port, topology.plugged(device, port).width() > 1 ? Cable.WHOLE : 0);
  }

  /** The name of the link or NVLink bundle at a port, from its lower end. */
  public String of(int device, int port) {
    Link link = topology.plugged(device, port);
    return link.peer() < device
        ? of(link.peer(), link.peerPort())
        : link.width() > 1 ? names.ofLink(device, port) : of(new Cable(device, port, 0));
  }

  public String of(Cable cable) {
    List<Cable> parallel = singleLinks(cable.device(), peer -> peer == peerOf(cable)).toList();
    return names.ofLink(cable.device(), cable.port())
        + (parallel.size() > 1 && !names.hasNumber(cable.device(), cable.port())
            ? "#" + parallel.indexOf(cable)
            : "");
  }

  Stream<Cable> singleLinks(int device, IntPredicate toPeer) {
    return IntStream.range(0, topology.ports(device))
        .boxed()
        .flatMap(
            port -> {
              Link link = topology.link(device, port);
              return IntStream.range(0, link != null && toPeer.test(link.peer()) ? link.width() : 0)
                  .mapToObj(member -> new Cable(device, port, member));
            });
  }

  private Target single(Cable cable) {
    return new Target(of(cable.device(), cable.port()), List.of(cable), List.of());
  }

  /** A node at one end stands for those of its GPUs that have a link to the other. */
  private Target joining(String one, String other) {
    List<Integer> near = devicesOf.apply(deviceOf(one));
    List<Integer> far = devicesOf.apply(deviceOf(other));
    if (near.size() + far.size() == 2 || Stream.of(one, other).anyMatch(PORT.asMatchPredicate())) {
      return joiningDevices(one, other);
    }
    List<Cable> cables =
        near.stream().flatMap(device -> singleLinks(device, far::contains)).toList();
    String name =
        names.of(names.aliases().known(one)) + ":" + names.of(names.aliases().known(other));
    if (cables.isEmpty()) {
      throw new BadValueException(
          "there is no link "
              + name
              + "; "
              + names.of(near.get(0))
              + " has links to "
              + neighbours(near.get(0)));
    }
    return cables.size() == 1 ? single(cables.get(0)) : new Target(name, cables, List.of());
  }

  private Target joiningDevices(String one, String other) {
    int from = endOf.applyAsInt(deviceOf(one));
    int to = endOf.applyAsInt(deviceOf(other));
    List<Cable> cables = singleLinks(from, peer -> peer == to).toList();
    if (cables.isEmpty()) {
      throw new BadValueException(
          "no link joins "
              + names.of(from)
              + " and "
              + names.of(to)
              + "; "
              + names.of(from)
              + " has links to "
              + neighbours(from));
    }
    List<Target> ported =
        Stream.of(one, other)
            .filter(PORT.asMatchPredicate())
            .map(this::atPort)
            .filter(cable -> peerOf(cable) == from + to - cable.device())
            .map(this::single)
            .toList();
    if (ported.size() < Stream.of(one, other).filter(PORT.asMatchPredicate()).count()
        || ported.stream().map(Target::name).distinct().count() > 1) {
      throw new BadValueException(
          "no link joins "
              + Words.quote(one)
              + " and "
              + Words.quote(other)
              + "; name one of the two ports alone");
    }
    return ported.isEmpty()
        ? new Target(names.of(from) + ":" + names.of(to), cables, List.of())
        : ported.get(0);
  }

  private Cable atPort(String text) {
    return atPort(
        endOf.applyAsInt(deviceOf(text)), Integer.parseInt(PORT.matcher(text).replaceFirst("$2")));
  }

  private boolean isEnd(String text) {
    return names.aliases().isKnown(deviceOf(text));
  }

  private static String deviceOf(String end) {
    return PORT.matcher(end).replaceFirst("$1");
  }

  private int peerOf(Cable cable) {
    return topology.plugged(cable.device(), cable.port()).peer();
  }

  private String neighbours(int device) {
    Map<DeviceKind, List<Integer>> peers =
        topology
            .links(device)
            .map(Link::peer)
            .distinct()
            .sorted()
            .collect(Collectors.groupingBy(topology::kind, TreeMap::new, Collectors.toList()));
    return peers.values().stream()
        .map(
            ids ->
                names.of(ids.get(0))
                    + (ids.size() > 1 ? " ... " + names.of(ids.get(ids.size() - 1)) : ""))
        .collect(Collectors.joining(" and "));
  }
}
