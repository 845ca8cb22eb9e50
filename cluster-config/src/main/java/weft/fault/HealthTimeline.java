package weft.fault;

import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMaps;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectRBTreeMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.topology.Link;
import weft.topology.Topology;
import weft.units.Time;

/**
 * The state of every link and GPU at any time. It follows from the faults alone, so shards need no
 * messages to agree on it. A device that has a detection delay reads the state of an earlier time.
 */
public final class HealthTimeline {
  private final Topology topology;
  private List<Fault> faults = List.of();
  private boolean hasDrains;
  private transient @Nullable CircuitTimeline circuits;
  private final Int2ObjectMap<Int2ObjectMap<StruckPort>> byDeviceAndPort =
      new Int2ObjectOpenHashMap<>();
  private final Int2ObjectMap<List<Fault>> byGpu = new Int2ObjectOpenHashMap<>();

  /** A fault on a port, and on which link of its bundle. */
  private record PortFault(int fault, int member) {}

  private record Spell(long fromPs, long untilPs, LinkState state) {}

  /** Chunks ask for a port's state far more often than it changes, so the last answer is kept. */
  private static final class StruckPort {
    final List<PortFault> strikes = new ArrayList<>(1);
    Spell latest = new Spell(0, 0, LinkState.HEALTHY);
  }

  public HealthTimeline(Topology topology, List<Fault> faults) {
    this.topology = topology;
    setFaults(faults);
  }

  /** Replaces the list of faults. The new list must agree with the old one about the past. */
  public void setFaults(List<Fault> list) {
    faults = list;
    hasDrains = list.stream().anyMatch(fault -> fault.type() == FaultType.DRAIN);
    circuits = null;
    byDeviceAndPort.clear();
    byGpu.clear();
    faults.forEach(
        fault ->
            fault
                .target()
                .gpus()
                .forEach(gpu -> byGpu.computeIfAbsent(gpu, key -> new ArrayList<>(1)).add(fault)));
    for (int fault = 0; fault < faults.size(); fault++) {
      for (Cable cable : faults.get(fault).target().cables()) {
        Link link = topology.plugged(cable.device(), cable.port());
        add(cable.device(), cable.port(), new PortFault(fault, cable.member()));
        add(link.peer(), link.peerPort(), new PortFault(fault, cable.member()));
      }
    }
  }

  public List<Fault> faults() {
    return faults;
  }

  /** The ports of a device that a fault ever strikes, in order. */
  public Set<Integer> faultyPorts(int device) {
    return struckPorts(device).keySet();
  }

  /** The positions of the faults that ever strike a port. */
  public IntStream faultsOn(int device, int port) {
    StruckPort struck = struckPorts(device).get(port);
    return struck == null ? IntStream.empty() : struck.strikes.stream().mapToInt(PortFault::fault);
  }

  public LinkState state(int device, int port, long ps) {
    StruckPort struck = struckPorts(device).get(port);
    if (struck == null) {
      return LinkState.HEALTHY;
    }
    Spell spell = struck.latest;
    if (ps < spell.fromPs || ps >= spell.untilPs) {
      long untilPs =
          struck.strikes.stream()
              .mapToLong(strike -> faults.get(strike.fault).nextChangePs(ps))
              .min()
              .orElseThrow();
      spell =
          new Spell(
              ps, untilPs, stateUnder(struck.strikes, topology.plugged(device, port).width(), ps));
      struck.latest = spell;
    }
    return spell.state;
  }

  private LinkState stateUnder(List<PortFault> strikes, int links, long ps) {
    double[] speeds = new double[links];
    Arrays.fill(speeds, 1);
    double errorRate = 0;
    boolean storm = false;
    boolean drained = false;
    int blamed = Fault.NONE;
    for (PortFault strike : strikes) {
      Fault fault = faults.get(strike.fault());
      if (fault.activeAt(ps)) {
        double factor =
            fault.type().cutsLinks() ? 0 : fault.type().slowsLinks() ? fault.level() : 1;
        IntStream members =
            strike.member() == Cable.WHOLE
                ? IntStream.range(0, speeds.length)
                : IntStream.of(strike.member());
        members.forEach(member -> speeds[member] *= factor);
        if (fault.type() == FaultType.LINK_ERRORS) {
          errorRate +=
              (1 - errorRate)
                  * fault.level()
                  / (strike.member() == Cable.WHOLE ? 1 : speeds.length);
        }
        storm |= fault.type() == FaultType.PAUSE_STORM;
        drained |= fault.type() == FaultType.DRAIN;
        blamed =
            blamed == Fault.NONE || severity(fault) > severity(faults.get(blamed))
                ? strike.fault()
                : blamed;
      }
    }
    return new LinkState(
        Arrays.stream(speeds).sum() / speeds.length, errorRate, storm, drained, blamed);
  }

  public boolean down(int device, int port, long ps) {
    return state(device, port, ps).down();
  }

  /** A drain is planned, so every device knows of it at once. */
  public boolean drained(int device, int port, long ps) {
    return hasDrains && state(device, port, ps).drained();
  }

  /** Whether a link is drained now, or was down at the time that a device knows of. */
  public boolean avoided(int device, int port, long knownPs, long nowPs) {
    return down(device, port, knownPs) || drained(device, port, nowPs);
  }

  public boolean gpuDrained(int gpu, long ps) {
    return hasDrains && activeOn(gpu, ps).anyMatch(fault -> fault.type() == FaultType.DRAIN);
  }

  /** Present if optical switches join the cluster's pods. */
  public Optional<CircuitTimeline> circuits() {
    if (circuits == null && topology.opticalTier().isPresent()) {
      circuits = new CircuitTimeline(topology, topology.opticalTier().orElseThrow(), faults);
    }
    return Optional.ofNullable(circuits);
  }

  public boolean gpuDown(int gpu, long ps) {
    return activeOn(gpu, ps).anyMatch(fault -> fault.type().killsGpus());
  }

  /** When the latest death of a GPU up to a time ends; negative if it has had none. */
  public long repairedPs(int gpu, long ps) {
    return byGpu.getOrDefault(gpu, List.of()).stream()
        .filter(fault -> fault.type().killsGpus() && fault.atPs() <= ps)
        .mapToLong(Fault::endPs)
        .max()
        .orElse(-1);
  }

  /** The latest time, up to one, at which a fault began to act or ended. */
  public long lastChangePs(long ps) {
    long lastPs = Long.MIN_VALUE;
    for (Fault fault : faults) {
      if (fault.onsetPs() <= ps) {
        lastPs = Math.max(lastPs, fault.endPs() <= ps ? fault.endPs() : fault.onsetPs());
      }
    }
    return lastPs;
  }

  /** Whether a GPU sends pauses without end. */
  public boolean sendsPauseStorm(int gpu, long ps) {
    return activeOn(gpu, ps).anyMatch(fault -> fault.type() == FaultType.PAUSE_STORM);
  }

  /** The share of its speed that a GPU has left. */
  public double gpuSpeed(int gpu, long ps) {
    List<Fault> own = byGpu.getOrDefault(gpu, List.of());
    double speed = 1;
    for (int i = 0; i < own.size(); i++) {
      Fault fault = own.get(i);
      speed *= fault.activeAt(ps) && fault.type().slowsLinks() ? fault.level() : 1;
    }
    return speed;
  }

  /** The position of the fault that slows a GPU most; none if it is at full speed. */
  public int slowingFault(int gpu, long ps) {
    return activeOn(gpu, ps)
        .filter(fault -> fault.type().slowsLinks())
        .min(Comparator.comparingDouble(Fault::level))
        .map(faults::indexOf)
        .orElse(Fault.NONE);
  }

  /** The times at which faults of some types come or go, in order. */
  public long[] changesPs(Predicate<FaultType> ofType) {
    return faults.stream()
        .filter(fault -> ofType.test(fault.type()))
        .flatMapToLong(
            fault ->
                LongStream.iterate(fault.atPs(), ps -> ps != Time.NEVER_PS, fault::nextChangePs))
        .sorted()
        .distinct()
        .toArray();
  }

  private Stream<Fault> activeOn(int gpu, long ps) {
    return byGpu.getOrDefault(gpu, List.of()).stream().filter(fault -> fault.activeAt(ps));
  }

  private static int severity(Fault fault) {
    return fault.type().cutsLinks()
        ? 2
        : fault.type().slowsLinks() || fault.type() == FaultType.DRAIN ? 0 : 1;
  }

  private Int2ObjectMap<StruckPort> struckPorts(int device) {
    return byDeviceAndPort.getOrDefault(device, Int2ObjectMaps.emptyMap());
  }

  private void add(int device, int port, PortFault strike) {
    List<PortFault> strikes =
        byDeviceAndPort
            .computeIfAbsent(device, key -> new Int2ObjectRBTreeMap<>())
            .computeIfAbsent(port, key -> new StruckPort())
            .strikes;
    // A fault that strikes both ends of a link counts once.
    if (strikes.isEmpty() || !strikes.get(strikes.size() - 1).equals(strike)) {
      strikes.add(strike);
    }
  }
}
