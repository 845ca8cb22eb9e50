package weft.device;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weft.port.CreditFlowControl;
import weft.port.FlowControl;
import weft.port.PortModel;
import weft.port.PriorityFlowControl;
import weft.port.SwitchBuffer;
import weft.port.TailDrop;
import weft.scenario.ClusterSpec;
import weft.scenario.NetworkSpec;
import weft.scenario.NetworkSpec.FlowControlMode;
import weft.topology.Link;
import weft.topology.Medium;
import weft.transport.Framing;
import weft.units.Time;

/** The speed, delay and flow control of every kind of port in a scenario. */
public final class LinkModels {
  private final ClusterSpec cluster;
  private final NetworkSpec network;
  private final ChunkSizes chunks;
  private final Framing framing;
  private final Map<List<Object>, PortModel> models = new HashMap<>();

  public LinkModels(ClusterSpec cluster, NetworkSpec network, ChunkSizes chunks) {
    this.cluster = cluster;
    this.network = network;
    this.chunks = chunks;
    this.framing =
        new Framing(
            chunks.fabricBytes(), (int) network.mtu().count(), (int) network.header().count());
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

  /** The model of the port by which a link leaves a device. */
  PortModel of(int device, Link link) {
    boolean fromGpu = device < cluster.topology().gpus();
    boolean toGpu = link.peer() < cluster.topology().gpus();
    return models.computeIfAbsent(
        List.of(link.medium(), link.width(), fromGpu, toGpu),
        key ->
            link.medium() == Medium.FABRIC ? fabric(fromGpu, toGpu) : nvlink(link.width(), toGpu));
  }

  /** The flow control of one switch. */
  FlowControl flowControl(Medium medium, SwitchBuffer buffer) {
    long chunkWireBytes = framing.largestWireBytes();
    if (medium == Medium.NVLINK) {
      // Rounding can add to the last stripe of a turn, and chunks of the fabric pass on their way
      // round a dead NIC.
      return new CreditFlowControl(
          cluster.nvlink().orElseThrow().buffer().count(),
          Math.max(2L * chunks.nvlinkBytes(), chunkWireBytes));
    }
    return switch (network.flowControl()) {
      case CREDITS -> new CreditFlowControl(network.buffers().limit().count(), chunkWireBytes);
      // A round trip of the link, and the chunks at either end of it.
      case PFC ->
          new PriorityFlowControl(
              buffer,
              network.buffers().xonShare(),
              cluster.linkSpeed().bytesIn(2 * fabricDelayPs()) + 2 * chunkWireBytes);
      case NONE -> new TailDrop(buffer);
    };
  }

  private PortModel fabric(boolean fromGpu, boolean toGpu) {
    boolean credited = network.flowControl() == FlowControlMode.CREDITS && !toGpu;
    return new PortModel(
        cluster.linkSpeed().psPerByte(),
        toGpu ? nicDelayPs() : fabricDelayPs(),
        fabricDelayPs(),
        credited ? network.buffers().limit().count() : PortModel.UNLIMITED_CREDIT,
        network.classes(),
        framing.mtuBytes(),
        network
            .buffers()
            .watchdog()
            .filter(watchdog -> !fromGpu)
            .map(Time::ps)
            .orElse(Time.NEVER_PS));
  }

  private PortModel nvlink(int width, boolean toGpu) {
    ClusterSpec.NvLink nvlink = cluster.nvlink().orElseThrow();
    return new PortModel(
        nvlink.payloadRate(width).psPerByte(),
        nvlink.latency().ps(),
        nvlink.latency().ps(),
        toGpu ? PortModel.UNLIMITED_CREDIT : nvlink.buffer().count(),
        1,
        framing.mtuBytes(),
        Time.NEVER_PS);
  }

  private long nicDelayPs() {
    return cluster.linkLatency().ps() + cluster.nicLatency().ps();
  }
}
