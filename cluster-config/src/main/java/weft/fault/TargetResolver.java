package weft.fault;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import weft.input.BadValueException;
import weft.input.Words;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.Medium;
import weft.topology.Slice;
import weft.topology.Topology;

/** Resolves the targets of faults against a topology. */
public final class TargetResolver {
  /** The tiers that a target can be drawn from: links between two kinds, or devices of one. */
  public static final List<String> TIERS =
      List.of(
          "gpu-leaf",
          "leaf-spine",
          "spine-core",
          "core-core",
          "gpu-nvswitch",
          "nvswitch-nvswitch",
          "gpu-gpu",
          "gpu-ocs",
          "leaf-ocs",
          "spine-ocs",
          "core-ocs",
          "leaf-gateway",
          "spine-gateway",
          "core-gateway",
          "gateway-gateway",
          "gpu-host",
          "host-front",
          "front-front",
          "front-storage",
          "gpu",
          "node",
          "rack",
          "cube",
          "nvswitch",
          "leaf",
          "spine",
          "core",
          "gateway",
          "ocs",
          "host",
          "front",
          "storage");

  private static final List<String> KINDS = TIERS.subList(TIERS.indexOf("gpu"), TIERS.size());
  private static final Pattern DEVICE = Pattern.compile("([a-z]+)/(\\d{1,9})");

  /** The GPUs of a host that is only a part of an NVLink domain. */
  private static final Pattern GPU_RANGE = Pattern.compile("gpu/(\\d{1,9})-(\\d{1,9})");

  private final Topology topology;
  private final int nodesPerRack;
  private final DeviceAliases aliases;
  private final DeviceNames names;
  private final LinkNames links;
  private final Map<String, List<Cable>> linksByTier = new HashMap<>();

  public TargetResolver(Topology topology, int nodesPerRack) {
    this(topology, nodesPerRack, DeviceAliases.NONE);
  }

  public TargetResolver(Topology topology, int nodesPerRack, DeviceAliases aliases) {
    this.aliases = aliases;
    this.topology = topology;
    this.nodesPerRack = nodesPerRack;
    names = new DeviceNames(topology, aliases);
    links = new LinkNames(names, this::end, this::devices);
  }

  /** Resolves a device such as {@code leaf/3}, or a link as {@link LinkNames} reads it. */
  public Target named(FaultType type, String text) {
    Optional<Target> link = links.parse(text);
    if (link.isPresent()) {
      requireSuits(type, "link");
      return link.get();
    }
    String name = aliases.known(text);
    String kind = GPU_RANGE.matcher(name).matches() ? "node" : parse(name).group(1);
    requireSuits(type, kind);
    return devices(type, names.of(name), kind, devices(name));
  }

  public LinkNames links() {
    return links;
  }

  /** The devices that a name stands for: one, or the GPUs of a host, node or rack. */
  public List<Integer> devices(String name) {
    String own = aliases.known(name);
    Matcher range = GPU_RANGE.matcher(own);
    if (range.matches()) {
      int last = Integer.parseInt(parse("gpu/" + range.group(2)).group(2));
      if (Integer.parseInt(range.group(1)) > last) {
        throw new BadValueException(own + " ends before it begins; write the lower number first");
      }
      return IntStream.rangeClosed(Integer.parseInt(range.group(1)), last).boxed().toList();
    }
    Matcher device = parse(own);
    return devicesOf(device.group(1), IntStream.of(Integer.parseInt(device.group(2))));
  }

  /** Draws some of a tier's links or devices; {@code howMany} is given the size of the tier. */
  public Target drawn(FaultType type, String tier, IntUnaryOperator howMany, long seed) {
    String[] ends = tier.split("-", -1);
    requireSuits(type, ends.length == 2 ? "link" : tier);
    List<Cable> all = ends.length == 1 ? List.of() : linksOf(tier);
    int size = ends.length == 2 ? all.size() : count(tier);
    int wanted = howMany.applyAsInt(size);
    if (wanted > size) {
      throw new BadValueException(
          "the tier " + tier + " has " + (size == 0 ? "nothing in this cluster" : "only " + size));
    }
    int[] chosen =
        new SplittableRandom(seed).ints(0, size).distinct().limit(wanted).sorted().toArray();
    String many =
        wanted
            + " of "
            + Words.count(size)
            + " "
            + tier
            + (ends.length == 2 ? " links" : " devices");
    if (ends.length == 1) {
      return devices(
          type,
          wanted > 4
              ? many
              : Words.some(IntStream.of(chosen).mapToObj(i -> names.of(tier + "/" + i)).toList()),
          tier,
          devicesOf(tier, IntStream.of(chosen)));
    }
    List<Cable> cables = IntStream.of(chosen).mapToObj(all::get).toList();
    return new Target(
        wanted > 4 ? many : Words.some(cables.stream().map(links::of).toList()), cables, List.of());
  }

  /** The single links of a tier such as {@code leaf-spine}, each at its lower end. */
  public List<Cable> linksOf(String tier) {
    String[] ends = tier.split("-", -1);
    return linksByTier.computeIfAbsent(tier, key -> linksBetween(kindOf(ends[0]), kindOf(ends[1])));
  }

  /** A spine's {@code index}th uplink. */
  public Target uplink(int spine, int index) {
    int device = end("spine/" + spine);
    List<Cable> uplinks = links.singleLinks(device, peer -> peer > device).toList();
    if (index >= uplinks.size()) {
      throw new BadValueException(
          "spine/" + spine + " has " + uplinks.size() + " uplinks, counted from 0");
    }
    return new Target(links.of(uplinks.get(index)), List.of(uplinks.get(index)), List.of());
  }

  private List<Cable> linksBetween(DeviceKind lower, DeviceKind upper) {
    return IntStream.range(topology.first(lower), topology.first(lower) + topology.count(lower))
        .boxed()
        .flatMap(
            device ->
                links.singleLinks(device, peer -> peer > device && topology.kind(peer) == upper))
        .toList();
  }

  private List<Integer> devicesOf(String kind, IntStream indices) {
    int gpusEach = gpusIn(kind);
    return switch (kind) {
      case "node", "rack", "cube" ->
          indices
              .flatMap(
                  i -> IntStream.range(i * gpusEach, Math.min(topology.gpus(), (i + 1) * gpusEach)))
              .boxed()
              .toList();
      default -> indices.map(i -> topology.first(kindOf(kind)) + i).boxed().toList();
    };
  }

  private Target devices(FaultType type, String name, String kind, List<Integer> named) {
    if (type == FaultType.DRAIN && named.get(0) < topology.gpus()) {
      // Its links stay in service until the job has left.
      return new Target(name, List.of(), named);
    }
    // Without a peer, the link of a GPU means the link of the NIC that it uses, if it has one.
    boolean ofNics = topology.nicPorts() > 0 && (type.isOfLinks() || type == FaultType.PAUSE_STORM);
    List<Integer> devices =
        named.stream()
            .map(device -> ofNics && device < topology.gpus() ? topology.nicOwner(device) : device)
            .distinct()
            .toList();
    List<Cable> cables = new ArrayList<>();
    for (int device : devices) {
      IntStream.range(
              0, ofNics && device < topology.gpus() ? topology.nicPorts() : topology.ports(device))
          .filter(port -> topology.link(device, port) != null)
          .filter(port -> ofNics || !kind.equals("gpu") || !servesNeighbours(device, port))
          .forEach(port -> cables.add(new Cable(device, port, Cable.WHOLE)));
    }
    return new Target(
        name,
        cables,
        type.isOfLinks()
            ? List.of()
            : devices.stream().filter(device -> device < topology.gpus()).toList());
  }

  /** A shared NIC, and the links of others to it, do not suffer with the GPU that stands for it. */
  private boolean servesNeighbours(int gpu, int port) {
    Link link = topology.plugged(gpu, port);
    return link.medium() == Medium.FABRIC
        ? topology.nodeMates(gpu).anyMatch(mate -> mate != gpu && topology.nicOwner(mate) == gpu)
        : link.medium() == Medium.PCIE
            && link.peerPort() == Topology.NIC_PORT
            && link.peer() < topology.gpus();
  }

  private static void requireSuits(FaultType type, String kind) {
    List<String> suited =
        switch (type) {
          case SWITCH_DOWN ->
              List.of(
                  "leaf",
                  "spine",
                  "core",
                  "nvswitch",
                  "gateway",
                  "ocs",
                  "host",
                  "front",
                  "storage");
          case NODE_DOWN, COOLING_DOWN -> List.of("node", "rack", "cube");
          case GPU_DOWN, GPU_SLOW, PAUSE_STORM -> List.of("gpu", "node", "rack", "cube");
          default -> List.of(kind);
        };
    if (!suited.contains(kind)) {
      throw new BadValueException(
          Words.of(type) + " cannot strike a " + kind + "; name a " + String.join(" or ", suited));
    }
  }

  private Matcher parse(String name) {
    Matcher device = DEVICE.matcher(name);
    if (!device.matches()) {
      throw new BadValueException(
          Words.quote(name)
              + " is not a device such as \"leaf/3\", or a link such as \"leaf/3:spine/0\"");
    }
    String kind = device.group(1);
    if (!KINDS.contains(kind)) {
      throw new BadValueException(Words.notOneOf(kind, KINDS));
    }
    if (Integer.parseInt(device.group(2)) >= count(kind)) {
      throw new BadValueException(
          "there is no "
              + name
              + ": the cluster has "
              + (count(kind) == 0
                  ? "no " + kind
                  : kind + "/0 to " + kind + "/" + (count(kind) - 1)));
    }
    return device;
  }

  /** The GPU or switch of a name. */
  public int end(String name) {
    List<Integer> devices = devices(name);
    if (devices.size() > 1) {
      throw new BadValueException(
          "a link ends at a GPU or a switch, and "
              + names.of(aliases.device(name))
              + " has "
              + devices.size()
              + " GPUs; name one, such as "
              + Words.quote(names.of(devices.get(0))));
    }
    return devices.get(0);
  }

  /** How many devices there are of a kind such as {@code node} or {@code spine}. */
  public int count(String kind) {
    return switch (kind) {
      case "node", "rack" -> (topology.gpus() - 1) / gpusIn(kind) + 1;
      case "cube" -> topology.slice().isPresent() ? (topology.gpus() - 1) / gpusIn(kind) + 1 : 0;
      default -> topology.count(kindOf(kind));
    };
  }

  private int gpusIn(String kind) {
    return kind.equals("cube")
        ? Slice.CUBE_CHIPS
        : topology.gpusPerNode() * (kind.equals("rack") ? nodesPerRack : 1);
  }

  private static DeviceKind kindOf(String kind) {
    return DeviceKind.valueOf(kind.toUpperCase(Locale.ROOT));
  }
}
