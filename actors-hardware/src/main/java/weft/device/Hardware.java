package weft.device;

import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;
import weft.event.Hash;
import weft.event.Tally;
import weft.event.Timeline;
import weft.port.Port;
import weft.program.RankProgram;
import weft.routing.Ecmp;
import weft.topology.Link;
import weft.topology.Topology;
import weft.transport.Nic;
import weft.transport.NvLinkSender;
import weft.transport.SendListener;
import weft.transport.Sender;

/** Assembles the devices of one shard. */
public record Hardware(
    Topology topology, LinkModels links, long seed, Timeline timeline, Tally tally) {
  public Gpu gpu(int id, RankProgram program) {
    return new Gpu(this, id, ports(id), program);
  }

  /** A fabric switch or an NVSwitch. */
  public PacketSwitch packetSwitch(int id) {
    return new PacketSwitch(
        timeline.chunks(), tally, ports(id), new Ecmp(topology.nextHops(id), Hash.of(seed, id)));
  }

  Sender nic(int gpu, SendListener listener, Port[] ports) {
    return new Nic(timeline, tally, gpu, listener, ports[Topology.NIC_PORT], links.framing());
  }

  Sender nvlinkSender(int gpu, SendListener listener, Port[] ports) {
    int[] widths =
        IntStream.range(1, ports.length)
            .map(port -> Objects.requireNonNull(topology.link(gpu, port)).width())
            .toArray();
    return new NvLinkSender(
        timeline,
        tally,
        gpu,
        listener,
        Arrays.copyOfRange(ports, 1, ports.length),
        widths,
        links.chunks().nvlinkBytes(),
        links.chunks().fabricBytes());
  }

  private Port[] ports(int device) {
    Port[] ports = new Port[topology.ports(device)];
    for (int index = 0; index < ports.length; index++) {
      Link link = topology.link(device, index);
      if (link != null) {
        ports[index] = new Port(timeline, tally, links.of(link), device, index, link);
      }
    }
    return ports;
  }
}
