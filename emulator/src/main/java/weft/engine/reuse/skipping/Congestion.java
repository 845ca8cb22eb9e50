package weft.engine.reuse.skipping;

import com.google.common.primitives.Doubles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import weft.device.Device;
import weft.engine.core.LocalShards;
import weft.engine.core.Shard;
import weft.engine.core.ShardInsight;
import weft.engine.reuse.route.PortIndex;
import weft.event.FaultImpacts;
import weft.event.TrafficCounters;
import weft.port.Port;

/**
 * The figures that only chunks can give: since the run began, within some time, or as booked. Each
 * can be added to another, any number of times over.
 */
final class Congestion {
  /** The figures of a port. */
  enum OfPort {
    PAUSES(Port::pausesReceived),
    MARKS(Port::marks),
    DROPPED_BYTES(Port::droppedBytes),
    CONTENDED_PS(Port::contendedPs),
    STOPPED_PS(Port::stoppedPs);

    @SuppressWarnings("ImmutableEnumChecker") // A method reference.
    private final ToLongFunction<Port> reader;

    OfPort(ToLongFunction<Port> reader) {
      this.reader = reader;
    }
  }

  private static final List<OfPort> OF_PORT = List.of(OfPort.values());

  /** A fault has its lost bytes, and then its delays to compute, the fabric and scale-up links. */
  private static final int FAULT_FIGURES = 4;

  final TrafficCounters counters = new TrafficCounters();
  double deliveredBytes;
  double queuedPs;

  /** Only the ports that have any. */
  private final Int2ObjectMap<double[]> byPort = new Int2ObjectOpenHashMap<>();

  private final Map<Integer, double[]> byFault = new TreeMap<>();

  /** What the shards have counted so far. */
  static Congestion of(LocalShards localShards, PortIndex index) {
    Congestion all = new Congestion();
    for (Shard shard : localShards.shards()) {
      ShardInsight insight = shard.insight();
      all.counters.addCongestion(insight.counters(), 1);
      all.deliveredBytes += (double) insight.counters().deliveredBytes;
      all.queuedPs += insight.meters().queues().totalPs();
      insight.impacts().impacts().forEach(all::note);
      for (Device device : insight.devices().get().values()) {
        for (Port port : device.ports().views()) {
          double[] figures =
              OF_PORT.stream()
                  .mapToDouble(figure -> (double) figure.reader.applyAsLong(port))
                  .toArray();
          if (Doubles.max(figures) > 0) {
            all.byPort.put(index.id(port.device(), port.index()), figures);
          }
        }
      }
    }
    return all;
  }

  @CanIgnoreReturnValue
  Congestion add(Congestion other, double times) {
    counters.addCongestion(other.counters, times);
    deliveredBytes += times * other.deliveredBytes;
    queuedPs += times * other.queuedPs;
    add(other.byPort, byPort, times);
    add(other.byFault, byFault, times);
    return this;
  }

  double at(int port, OfPort figure) {
    double[] figures = byPort.get(port);
    return figures == null ? 0 : figures[OF_PORT.indexOf(figure)];
  }

  /**
   * The impacts of what was booked. Delays are maxima, so they include those of what was emulated.
   */
  List<FaultImpacts.Impact> impactsBeside(Congestion emulated) {
    List<FaultImpacts.Impact> impacts = new ArrayList<>();
    byFault.forEach(
        (fault, own) -> {
          double[] other = emulated.byFault.getOrDefault(fault, new double[FAULT_FIGURES]);
          impacts.add(
              new FaultImpacts.Impact(
                  fault,
                  Math.round(own[0]),
                  new long[0],
                  0,
                  0,
                  Math.round(own[1] + other[1]),
                  Math.round(own[2] + other[2]),
                  Math.round(own[3] + other[3])));
        });
    return impacts;
  }

  private void note(FaultImpacts.Impact impact) {
    double[] figures = byFault.computeIfAbsent(impact.fault(), fault -> new double[FAULT_FIGURES]);
    figures[0] += (double) impact.lostBytes();
    figures[1] = Math.max(figures[1], (double) impact.computeDelayPs());
    figures[2] = Math.max(figures[2], (double) impact.fabricDelayPs());
    figures[3] = Math.max(figures[3], (double) impact.scaleUpDelayPs());
  }

  private static void add(Map<Integer, double[]> from, Map<Integer, double[]> to, double times) {
    from.forEach(
        (key, figures) -> {
          double[] sums = to.computeIfAbsent(key, any -> new double[figures.length]);
          Arrays.setAll(sums, at -> sums[at] + times * figures[at]);
        });
  }
}
