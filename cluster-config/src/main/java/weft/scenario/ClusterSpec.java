package weft.scenario;

import java.util.List;
import java.util.Optional;
import weft.topology.Topology;
import weft.units.Bandwidth;
import weft.units.Bytes;
import weft.units.Time;

/**
 * The hardware.
 *
 * @param gpuModels each has an equal run of the nodes; none on a machine that is only a network
 * @param switchLatency through a fabric switch, head in to head out
 * @param nicLatency from a NIC's port until the GPU's kernel sees the data
 * @param launchLatency from the start of a collective until its first send
 */
public record ClusterSpec(
    String preset,
    Topology topology,
    List<GpuModel> gpuModels,
    int nodesPerRack,
    Bandwidth linkSpeed,
    Time linkLatency,
    Time switchLatency,
    Time nicLatency,
    Time launchLatency,
    Optional<NvLink> nvlink,
    Bill powerW,
    Bill costUsd) {
  /**
   * The scale-up links of a node.
   *
   * @param linksPerGpu over all NVSwitches
   * @param efficiency the share of the line rate that is payload
   * @param latency of one hop, to or from an NVSwitch
   * @param buffer of one NVSwitch input
   * @param pcieSpeed what two GPUs fall back to
   */
  public record NvLink(
      int linksPerGpu,
      Bandwidth linkSpeed,
      double efficiency,
      Time latency,
      Bytes buffer,
      Bandwidth pcieSpeed) {
    /** The payload rate of a bundle of links. */
    public Bandwidth payloadRate(int links) {
      return linkSpeed.times(links * efficiency);
    }
  }

  /**
   * What each part draws or costs.
   *
   * @param gpu with its share of the server and its NIC
   * @param fabricLink both transceivers and the cable
   */
  public record Bill(double gpu, double nvSwitch, double fabricSwitch, double fabricLink) {}

  public Optional<GpuModel> modelOf(int gpu) {
    return gpuModels.isEmpty()
        ? Optional.empty()
        : Optional.of(
            gpuModels.get(
                (int) ((long) topology.nodeOf(gpu) * gpuModels.size() / topology.nodes())));
  }

  /** The latency of the longest way through the fabric, and of its acknowledgement. */
  public long longestRoundTripPs() {
    int hops =
        Math.max(
            topology.hops(0, topology.gpus() - 1),
            topology.hops(Math.min(1, topology.gpus() - 1), topology.gpus() - 1));
    return 2L * Math.max(2, hops) * (linkLatency.ps() + switchLatency.ps()) + nicLatency.ps();
  }
}
