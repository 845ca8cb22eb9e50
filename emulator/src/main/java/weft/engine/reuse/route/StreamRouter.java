package weft.engine.reuse.route;

import it.unimi.dsi.fastutil.ints.Int2DoubleLinkedOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2DoubleMap;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleConsumer;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;
import weft.routing.Ecmp;
import weft.scenario.spec.NetworkSpec;
import weft.topology.DeviceKind;
import weft.topology.Link;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.transport.Failover;
import weft.workload.core.GroupTraffic;
import weft.workload.placement.Placement;

/** Routes streams as the transport and the switches would route their chunks. */
public final class StreamRouter {
  private final FabricState state;
  private final PortIndex index;
  private final Topology topology;
  private final NetworkSpec network;
  private final Failover failover;
  private final boolean routedDomain;
  private final RoutedStreams routed;
  private int part;

  /**
   * What the latest sender of a part has for each neighbour. Its many channels share their ways.
   */
  private final Int2DoubleMap nearBytes = new Int2DoubleLinkedOpenHashMap();

  private int nearSender;

  /** The streams will belong to so many parts of an operation. */
  public StreamRouter(FabricState state, int parts) {
    this.state = state;
    index = state.index();
    topology = index.topology();
    network = state.scenario().network();
    failover = state.failover();
    routedDomain = topology.isRouted();
    routed = new RoutedStreams(state, parts);
  }

  public RoutedStreams routed() {
    return routed;
  }

  /**
   * Adds all streams of a group on some GPUs, each to the part that its two ends give. Reports the
   * payload of each.
   */
  public void add(
      GroupTraffic traffic,
      List<Integer> gpus,
      IntBinaryOperator partOf,
      DoubleConsumer payloadBytes) {
    Placement placement = new Placement(topology, gpus);
    traffic.forEachStream(
        (src, dst, queuePair, bytes, messages) -> {
          payloadBytes.accept(bytes);
          add(
              partOf.applyAsInt(src, dst),
              traffic,
              placement.deviceOf(src),
              placement.deviceOf(dst),
              queuePair,
              bytes,
              messages);
        });
    routeNearBytes();
  }

  private void routeNearBytes() {
    nearBytes
        .int2DoubleEntrySet()
        .forEach(near -> inDomain(nearSender, near.getIntKey(), near.getDoubleValue()));
    nearBytes.clear();
  }

  /** Adds the messages from one device to another on one queue pair. */
  private void add(
      int ofPart,
      GroupTraffic traffic,
      int src,
      int dst,
      int queuePair,
      double bytes,
      double messages) {
    if (src != nearSender || ofPart != part) {
      routeNearBytes();
    }
    part = ofPart;
    nearSender = src;
    boolean toStorage = dst >= topology.first(DeviceKind.STORAGE);
    if (!toStorage && topology.mediumBetween(src, dst) == Medium.NVLINK) {
      nearBytes.put(dst, nearBytes.get(dst) + bytes / traffic.payloadShare(true));
      return;
    }
    double messageBytes = bytes / messages / traffic.payloadShare(false);
    if (toStorage) {
      int port = index.id(src, topology.ports(src) - 1);
      hashed(port, dst, Ecmp.flowLabel(src, dst, queuePair, 0), messages * framed(messageBytes));
    } else if (Math.max(src, dst) >= topology.gpus()) {
      routed.addHop(part, index.towards(src, dst), messages * framed(messageBytes));
    } else {
      int pieces =
          (int)
              Math.min(network.queuePairs(), Math.max(1, bytes / messages / network.mtu().count()));
      for (int piece = 0; piece < pieces; piece++) {
        overFabric(
            src,
            dst,
            Ecmp.flowLabel(src, dst, queuePair, piece),
            messages * framed(messageBytes / pieces));
      }
    }
  }

  private double framed(double bytes) {
    return bytes + network.header().count() * Math.ceil(Math.floor(bytes) / network.mtu().count());
  }

  private void overFabric(int src, int dst, int flowLabel, double bytes) {
    int exit = topology.nicOwner(failover.exitFor(src, dst, flowLabel, FabricState.ANY_TIME));
    int entry = failover.entryFor(exit, dst, flowLabel, FabricState.ANY_TIME);
    if (failover.sharesNicOf(src, exit)) {
      routed.addHop(part, index.id(src, Topology.NIC_PORT), bytes);
    } else if (exit != src) {
      inDomain(src, exit, bytes);
    }
    if (failover.sharesNicOf(dst, entry)) {
      routed.addHop(
          part, index.id(entry, topology.plugged(dst, Topology.NIC_PORT).peerPort()), bytes);
    } else if (entry != dst) {
      inDomain(entry, dst, bytes);
    }
    int[] planes =
        topology.nicPorts() == 1
            ? new int[] {Topology.NIC_PORT}
            : IntStream.range(0, topology.nicPorts())
                .filter(
                    plane ->
                        topology.link(exit, plane) != null
                            && failover.planeLeadsTo(exit, plane, dst, FabricState.ANY_TIME))
                .toArray();
    for (int plane : planes) {
      if (network.routing() == NetworkSpec.RoutingMode.ECMP) {
        hashed(index.id(exit, plane), entry, flowLabel, bytes / planes.length);
      } else {
        sprayed(index.id(exit, plane), entry, bytes / planes.length);
      }
    }
  }

  private void hashed(int firstPort, int via, int flowLabel, double bytes) {
    int port = firstPort;
    routed.addHop(part, port, bytes);
    while (index.peer(port) != via && !state.endsAt(port, via)) {
      int beyond = state.beyondCircuit(port);
      port = beyond != port ? beyond : state.hashedPort(index.peer(port), via, flowLabel);
      routed.addHop(part, port, bytes);
    }
  }

  private void sprayed(int firstPort, int via, double bytes) {
    routed.addHop(part, firstPort, bytes);
    // An imported fabric may bring a GPU's traffic in by any of its leaves.
    if (topology.nicPorts() > 1 && topology.specOf(via, 0).isPresent()) {
      routed.addFan(part, index.peer(firstPort), via, via, false, bytes);
      return;
    }
    Link last = topology.plugged(via, index.port(firstPort));
    routed.addFan(part, index.peer(firstPort), last.peer(), via, false, bytes);
    routed.addHop(part, index.id(last.peer(), last.peerPort()), bytes);
  }

  private void inDomain(int src, int dst, double bytes) {
    if (routedDomain) {
      routed.addFan(part, src, dst, dst, true, bytes);
      return;
    }
    if (Math.max(src, dst) >= topology.gpus()) {
      routed.addHop(part, index.towards(src, dst), bytes);
      return;
    }
    double[] links = failover.linksBetween(src, dst, FabricState.ANY_TIME);
    double allLinks = Arrays.stream(links).sum();
    if (failover.prefersPcie(src, dst, allLinks, FabricState.ANY_TIME)) {
      return;
    }
    for (int plane = 0; plane < links.length; plane++) {
      if (links[plane] > 0) {
        Link down = topology.plugged(dst, topology.nicPorts() + plane);
        routed.addHop(
            part, index.id(src, topology.nicPorts() + plane), bytes * links[plane] / allLinks);
        routed.addHop(
            part, index.id(down.peer(), down.peerPort()), bytes * links[plane] / allLinks);
      }
    }
  }
}
