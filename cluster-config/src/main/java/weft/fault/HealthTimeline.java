package weft.fault;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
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
  private final Map<Integer, Map<Integer, List<PortFault>>> byDeviceAndPort = new HashMap<>();
  private final Map<Integer, List<Fault>> byGpu = new HashMap<>();

  /** A fault on a port, and on which link of its bundle. */
  private record PortFault(int fault, int member) {}

  public HealthTimeline(Topology topology, List<Fault> faults) {
    this.topology = topology;
    setFaults(faults);
  }

  /** Replaces the list of faults. The new list must agree with the old one about the past. */
  public void setFaults(List<Fault> list) {
    faults = list;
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
    return byDeviceAndPort.getOrDefault(device, Map.of()).keySet();
  }

  /** The positions of the faults that ever strike a port. */
  public IntStream faultsOn(int device, int port) {
    return faultsAt(device, port).stream().mapToInt(PortFault::fault);
  }

  public LinkState state(int device, int port, long ps) {
    List<PortFault> strikes = faultsAt(device, port);
    if (strikes.isEmpty()) {
      return LinkState.HEALTHY;
    }
    double[] speeds = new double[topology.plugged(device, port).width()];
    Arrays.fill(speeds, 1);
    double errorRate = 0;
    boolean storm = false;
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
        blamed =
            blamed == Fault.NONE || severity(fault) > severity(faults.get(blamed))
                ? strike.fault()
                : blamed;
      }
    }
    return new LinkState(Arrays.stream(speeds).sum() / speeds.length, errorRate, storm, blamed);
  }

  public boolean down(int device, int port, long ps) {
    return state(device, port, ps).down();
  }

  public boolean gpuDown(int gpu, long ps) {
    return activeOn(gpu, ps).anyMatch(fault -> fault.type().killsGpus());
  }

  /** Whether a GPU sends pauses without end. */
  public boolean sendsPauseStorm(int gpu, long ps) {
    return activeOn(gpu, ps).anyMatch(fault -> fault.type() == FaultType.PAUSE_STORM);
  }

  /** The share of its speed that a GPU has left. */
  public double gpuSpeed(int gpu, long ps) {
    return activeOn(gpu, ps)
        .filter(fault -> fault.type().slowsLinks())
        .mapToDouble(Fault::level)
        .reduce(1, (a, b) -> a * b);
  }

  /** The position of the fault that slows a GPU most; none if it is at full speed. */
  public int slowingFault(int gpu, long ps) {
    return activeOn(gpu, ps)
        .filter(fault -> fault.type().slowsLinks())
        .min(Comparator.comparingDouble(Fault::level))
        .map(faults::indexOf)
        .orElse(Fault.NONE);
  }

  /** The times at which links go down or come up, in order. */
  public long[] outageChangesPs() {
    return faults.stream()
        .filter(fault -> fault.type().cutsLinks())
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
    return fault.type().cutsLinks() ? 2 : fault.type().slowsLinks() ? 0 : 1;
  }

  private List<PortFault> faultsAt(int device, int port) {
    return byDeviceAndPort.getOrDefault(device, Map.of()).getOrDefault(port, List.of());
  }

  private void add(int device, int port, PortFault strike) {
    List<PortFault> strikes =
        byDeviceAndPort
            .computeIfAbsent(device, key -> new TreeMap<>())
            .computeIfAbsent(port, key -> new ArrayList<>(1));
    // A fault that strikes both ends of a link counts once.
    if (strikes.isEmpty() || !strikes.get(strikes.size() - 1).equals(strike)) {
      strikes.add(strike);
    }
  }
}
