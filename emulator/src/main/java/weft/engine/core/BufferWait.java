package weft.engine.core;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.event.ChunkField;
import weft.event.ChunkPool;
import weft.port.DevicePorts;
import weft.port.Ports;

/**
 * An edge of the wait-for graph: the paused output {@code from} needs buffer space that the paused
 * output {@code on} holds. Each is a device, a port and a lane, packed into one number.
 */
public record BufferWait(long from, long on) {
  /** The waits on the stopped outputs of one switch. */
  static List<BufferWait> at(ChunkPool chunks, int device, DevicePorts own) {
    Ports ports = own.all();
    Set<BufferWait> waits = new LinkedHashSet<>();
    for (int lane :
        own.plugged().flatMap(ports::lanes).filter(lane -> !ports.permitted(lane)).toArray()) {
      for (int chunk = ports.queueHead(lane); chunk != ChunkPool.NONE; chunk = chunks.next(chunk)) {
        int index = chunks.getInt(chunk, ChunkField.INGRESS);
        if (index != Ports.FROM_MEMORY) {
          waits.add(
              new BufferWait(
                  output(
                      ports.farDevice(own.at(index)),
                      ports.farPort(own.at(index)),
                      chunks.getInt(chunk, ChunkField.INGRESS_LANE)),
                  output(device, ports.index(lane), ports.laneIndex(lane))));
        }
      }
    }
    return List.copyOf(waits);
  }

  /**
   * The devices round one cycle of waits, with the first again at the end; empty if there is no
   * cycle.
   */
  public static List<Integer> cycle(Collection<BufferWait> waits) {
    // An output that waits for nothing will drain. Removing those in turn leaves only cycles
    // and what waits for them.
    Map<Long, TreeSet<Long>> waitsOn = new TreeMap<>();
    Map<Long, List<Long>> waitedOnBy = new HashMap<>();
    for (BufferWait wait : waits) {
      waitsOn.computeIfAbsent(wait.from(), key -> new TreeSet<>()).add(wait.on());
      waitedOnBy.computeIfAbsent(wait.on(), key -> new ArrayList<>()).add(wait.from());
    }
    Deque<Long> free =
        waitedOnBy.keySet().stream()
            .filter(output -> !waitsOn.containsKey(output))
            .collect(Collectors.toCollection(ArrayDeque::new));
    while (!free.isEmpty()) {
      long output = free.remove();
      for (long waiter : waitedOnBy.getOrDefault(output, List.of())) {
        TreeSet<Long> rest = Objects.requireNonNull(waitsOn.get(waiter));
        rest.remove(output);
        if (rest.isEmpty()) {
          waitsOn.remove(waiter);
          free.add(waiter);
        }
      }
    }
    if (waitsOn.isEmpty()) {
      return List.of();
    }
    Set<Long> path = new LinkedHashSet<>();
    long at = waitsOn.keySet().iterator().next();
    while (path.add(at)) {
      at = Objects.requireNonNull(waitsOn.get(at)).first();
    }
    long closing = at;
    return Stream.concat(path.stream().dropWhile(output -> output != closing), Stream.of(closing))
        .map(output -> (int) (output >>> 32))
        .toList();
  }

  private static long output(int device, int port, int lane) {
    return (long) device << 32 | (long) port << 8 | lane;
  }
}
