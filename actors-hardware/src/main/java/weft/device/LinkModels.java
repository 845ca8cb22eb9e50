package weft.device;

import java.util.HashMap;
import java.util.Map;
import weft.port.CreditFlowControl;
import weft.port.FlowControl;
import weft.port.PortModel;
import weft.port.PriorityFlowControl;
import weft.scenario.ClusterSpec;
import weft.scenario.NetworkSpec;
import weft.topology.Link;
import weft.topology.Medium;
import weft.transport.Framing;
import weft.units.Time;

/** The speed, delay and flow control of every kind of port in a scenario. */
public final class LinkModels {
  private final ClusterSpec cluster;
  private final ChunkSizes chunks;
  private final Framing framing;
  private final Map<Integer, PortModel> nvlinkModels = new HashMap<>();
  private final PortModel toFabricSwitch;
  private final PortModel toNic;

  public LinkModels(ClusterSpec cluster, NetworkSpec network, ChunkSizes chunks) {
    this.cluster = cluster;
    this.chunks = chunks;
    this.framing =
        new Framing(
            chunks.fabricBytes(), (int) network.mtu().count(), (int) network.header().count());
    long hopPs = fabricDelayPs();
    long chunkWireBytes = framing.largestWireBytes();
    long bufferBytes = network.buffer().count();
    FlowControl flowControl =
        switch (network.flowControl()) {
          case CREDITS -> new CreditFlowControl(bufferBytes, chunkWireBytes);
          // A round trip of the link, the chunk that crosses XOFF, and the one that starts just
          // before the pause lands.
          case PFC ->
              new PriorityFlowControl(
                  network.xoff().count(),
                  network.xon().count(),
                  cluster.linkSpeed().bytesIn(2 * hopPs) + 3 * chunkWireBytes);
        };
    long creditBytes =
        flowControl instanceof CreditFlowControl ? bufferBytes : PortModel.UNLIMITED_CREDIT;
    double psPerByte = cluster.linkSpeed().psPerByte();
    toFabricSwitch = new PortModel(psPerByte, hopPs, hopPs, creditBytes, flowControl);
    toNic = new PortModel(psPerByte, nicDelayPs(), hopPs, PortModel.UNLIMITED_CREDIT, flowControl);
  }

  /** One hop of the fabric: the link, and the pipeline of the switch at its end. */
  public long fabricDelayPs() {
    return cluster.linkLatency().ps() + cluster.switchLatency().ps();
  }

  /** The soonest that one node can affect another, or a fabric switch. */
  public long shortestFabricDelayPs() {
    return Math.min(fabricDelayPs(), nicDelayPs());
  }

  /** The soonest that any device can affect another. */
  public long shortestDelayPs() {
    return Math.min(
        shortestFabricDelayPs(),
        cluster.nvlink().map(nvlink -> nvlink.latency().ps()).orElse(Time.NEVER_PS));
  }

  Framing framing() {
    return framing;
  }

  ChunkSizes chunks() {
    return chunks;
  }

  /** The model of the port that a link leaves from. */
  PortModel of(Link link) {
    boolean toGpu = link.peer() < cluster.topology().gpus();
    if (link.medium() == Medium.FABRIC) {
      return toGpu ? toNic : toFabricSwitch;
    }
    return nvlinkModels.computeIfAbsent(
        toGpu ? -link.width() : link.width(), key -> nvlink(link.width(), toGpu));
  }

  private PortModel nvlink(int width, boolean toGpu) {
    ClusterSpec.NvLink nvlink = cluster.nvlink().orElseThrow();
    long bufferBytes = nvlink.buffer().count();
    // Rounding can add a few bytes to the last stripe of a turn.
    return new PortModel(
        nvlink.payloadRate(width).psPerByte(),
        nvlink.latency().ps(),
        nvlink.latency().ps(),
        toGpu ? PortModel.UNLIMITED_CREDIT : bufferBytes,
        new CreditFlowControl(bufferBytes, 2L * chunks.nvlinkBytes()));
  }

  private long nicDelayPs() {
    return cluster.linkLatency().ps() + cluster.nicLatency().ps();
  }
}
