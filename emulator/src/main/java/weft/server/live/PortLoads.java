package weft.server.live;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import weft.engine.core.PortFigure;
import weft.engine.core.ShardSample;
import weft.fault.DeviceNames;
import weft.topology.Topology;

/** A {@link PortFigure} for every port of a cluster. It never changes. */
public final class PortLoads {
  private static final int HOT_PORTS = 10;

  private final Topology topology;
  private final int[] firstPort;
  private final long[] cells;

  /**
   * One direction of a link, by the names of output. {@code id} is Weft's name for the device, and
   * {@code index} the port's position there. Its queue is absent if it was not measured.
   */
  public record HotPort(
      String device,
      int port,
      String peer,
      String id,
      int index,
      double utilisation,
      @Nullable Double queueBytes) {}

  private PortLoads(Topology topology, int[] firstPort, long[] cells) {
    this.topology = topology;
    this.firstPort = firstPort;
    this.cells = cells;
  }

  /** From {@link #cells}; with none, nothing has been measured. */
  static PortLoads of(Topology topology, long[] cells) {
    int[] firstPort = new int[topology.devices() + 1];
    for (int device = 0; device < topology.devices(); device++) {
      firstPort[device + 1] = firstPort[device] + topology.ports(device);
    }
    return new PortLoads(
        topology, firstPort, cells.length == firstPort[topology.devices()] ? cells : new long[0]);
  }

  PortLoads with(long[] otherCells) {
    return new PortLoads(topology, firstPort, otherCells);
  }

  /** The loads of the same cluster in these samples. */
  PortLoads with(List<ShardSample> parts) {
    long[] merged = new long[firstPort[topology.devices()]];
    for (ShardSample part : parts) {
      int at = 0;
      for (int device : part.devices()) {
        int ports = firstPort[device + 1] - firstPort[device];
        System.arraycopy(part.cells(), at, merged, firstPort[device], ports);
        at += ports;
      }
    }
    return new PortLoads(topology, firstPort, merged);
  }

  long[] cells() {
    return cells;
  }

  long cell(int device, int port) {
    return cells.length == 0 ? PortFigure.UNPLUGGED : cells[firstPort[device] + port];
  }

  /** The busiest ports of some devices, busiest first. A longer queue breaks a tie. */
  List<HotPort> hottest(DeviceNames names, IntPredicate ofDevice) {
    Comparator<int[]> cooler = Comparator.comparingLong(end -> cell(end[0], end[1]));
    Queue<int[]> top = new PriorityQueue<>(cooler);
    long least = -1;
    for (int device = 0; device < topology.devices(); device++) {
      int ports = ofDevice.test(device) ? firstPort[device + 1] - firstPort[device] : 0;
      for (int port = 0; port < ports; port++) {
        if (cell(device, port) > Math.max(0, least)) {
          top.add(new int[] {device, port});
          if (top.size() > HOT_PORTS) {
            top.remove();
            least = cell(top.element()[0], top.element()[1]);
          }
        }
      }
    }
    return top.stream()
        .sorted(cooler.reversed())
        .map(end -> describe(end[0], end[1], names))
        .toList();
  }

  private HotPort describe(int device, int port, DeviceNames names) {
    long cell = cell(device, port);
    return new HotPort(
        names.of(device),
        names.portNumber(device, port),
        names.of(topology.plugged(device, port).peer()),
        topology.name(device),
        port,
        PortFigure.UTILISATION.of(cell),
        PortFigure.QUEUE.of(cell) < 0 ? null : PortFigure.QUEUE.of(cell));
  }
}
