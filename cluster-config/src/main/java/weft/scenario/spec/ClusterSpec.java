package weft.scenario.spec;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.catalogue.Cabling;
import weft.catalogue.GpuModel;
import weft.fault.DeviceAliases;
import weft.fault.DeviceNames;
import weft.fault.Fault;
import weft.fault.TargetResolver;
import weft.topology.Link;
import weft.topology.LinkSpec;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.units.Bandwidth;
import weft.units.Bytes;
import weft.units.Time;

/**
 * The hardware.
 *
 * @param preset its name, or that of the user's own machine
 * @param gpuModels each has an equal run of the nodes; none on a machine that is only a network
 * @param gpuTflops the mean GPU's peak; 0 if it is not known
 * @param switchLatency through a fabric switch, head in to head out
 * @param nicLatency from a NIC's port until the GPU's kernel sees the data
 * @param launchLatency from the start of a collective until its first send
 * @param nvlink the scale-up links, also those of a direct network
 */
public record ClusterSpec(
    String preset,
    Topology topology,
    List<GpuModel> gpuModels,
    double gpuTflops,
    int nodesPerRack,
    Bandwidth linkSpeed,
    Time linkLatency,
    Time switchLatency,
    Time nicLatency,
    Time launchLatency,
    FabricCables cables,
    Optional<NvLink> nvlink,
    WanSpec wan,
    OcsSpec ocs,
    FrontEndSpec frontEnd,
    ImportSpec imported,
    Ratings powerW,
    Ratings costUsd,
    EnergySpec energy) {

  /**
   * The scale-up links.
   *
   * @param linksPerGpu in all
   * @param efficiency the share of the line rate that is payload
   * @param latency of one hop
   * @param fibreLatency what an optical hop adds to that
   * @param buffer of one lane of an input
   * @param pcieSpeed what two GPUs of a node fall back to
   * @param datelines whether routed traffic changes lanes where it could close a cycle
   */
  public record NvLink(
      int linksPerGpu,
      Bandwidth linkSpeed,
      double efficiency,
      Time latency,
      Time fibreLatency,
      Bytes buffer,
      Bandwidth pcieSpeed,
      Cabling cabling,
      boolean datelines) {
    /** The payload rate of a bundle of links. */
    public Bandwidth payloadRate(int links) {
      return linkSpeed.times(links * efficiency);
    }
  }

  /**
   * The long links between sites.
   *
   * @param latency of one link; 0 if there is one site
   */
  public record WanSpec(Time latency) {}

  /**
   * The optical circuit switches. Both times are 0 on a machine without them.
   *
   * @param mirrorTime how long an OCS takes to move a circuit
   * @param linkUpTime from then until the circuit can be used
   */
  public record OcsSpec(Time mirrorTime, Time linkUpTime) {}

  /**
   * The front-end network, which leads to storage.
   *
   * @param topology the whole cluster with that network; empty if it has none
   */
  public record FrontEndSpec(
      Optional<Topology> topology, Bandwidth linkSpeed, Bandwidth pcieSpeed) {}

  /**
   * What an imported cluster file brings along: its own names for devices, and its faulty links.
   */
  public record ImportSpec(DeviceAliases aliases, List<Fault> faults) {}

  /**
   * The power or the price of each part. A part without a figure of its own is rated by its
   * bandwidth.
   *
   * @param gpu with its share of the server, and its NIC unless that has a figure of its own
   * @param fabricLink both transceivers and the cable
   */
  public record Ratings(
      double gpu,
      Optional<Double> nvSwitch,
      Optional<Double> fabricSwitch,
      Optional<Double> fabricLink,
      double ocsPort,
      double storage,
      Map<Cabling, Double> linkPerGbps,
      double switchPerGbps,
      double nicPerGbps) {}

  public Optional<GpuModel> modelOf(int gpu) {
    return gpuModels.isEmpty()
        ? Optional.empty()
        : Optional.of(
            gpuModels.get(
                (int) ((long) topology.nodeOf(gpu) * gpuModels.size() / topology.nodes())));
  }

  /** That of its smallest GPU; the largest long if it is only a network. */
  public long gpuMemoryBytes() {
    return gpuModels.stream().mapToLong(GpuModel::memoryBytes).min().orElse(Long.MAX_VALUE);
  }

  public DeviceNames names() {
    return new DeviceNames(topology, imported.aliases());
  }

  public TargetResolver targets() {
    return new TargetResolver(topology, nodesPerRack, imported.aliases());
  }

  /** The line rate of the link or bundle at a port. */
  public Bandwidth speedAt(int device, int port) {
    Link link = topology.plugged(device, port);
    return topology
        .specOf(device, port)
        .map(LinkSpec::speed)
        .orElse(speedOf(link.medium()))
        .times(link.width());
  }

  /** The line rate of one link. */
  public Bandwidth speedOf(Medium medium) {
    return switch (medium) {
      case FABRIC, LONG_HAUL -> linkSpeed;
      case NVLINK, FIBRE -> nvlink.map(NvLink::linkSpeed).orElse(linkSpeed);
      case FRONT_END -> frontEnd.linkSpeed();
      case PCIE -> nvlink.map(NvLink::pcieSpeed).orElse(frontEnd.pcieSpeed());
    };
  }

  /** The latency of the longest way through the fabric, and of its acknowledgement. */
  public long longestRoundTripPs() {
    return roundTripPs(longestHops(), wan.latency().ps());
  }

  /** The same, between two GPUs. */
  public long roundTripPs(int src, int dst) {
    return roundTripPs(
        topology.hops(src, dst),
        topology.siteOf(src) == topology.siteOf(dst) ? 0 : wan.latency().ps());
  }

  /**
   * What a packet adds to a round trip: its time on one link or, if switches store it, on each of
   * the longest way.
   */
  public long packetTimesPs(long packetBytes, boolean cutsThrough) {
    return Math.round(packetBytes * linkSpeed.psPerByte()) * (cutsThrough ? 1 : longestHops());
  }

  private int longestHops() {
    int last = topology.gpus() - 1;
    return Math.max(topology.hops(0, last), topology.hops(Math.min(1, last), last));
  }

  private long roundTripPs(int hops, long wanPs) {
    return 2L * Math.max(2, hops) * (linkLatency.ps() + switchLatency.ps())
        + nicLatency.ps()
        + 2 * wanPs;
  }

  /** The whole machine. A run leaves the front-end network out unless it has traffic for it. */
  public ClusterSpec withFrontEnd() {
    return new ClusterSpec(
        preset,
        frontEnd.topology().orElse(topology),
        gpuModels,
        gpuTflops,
        nodesPerRack,
        linkSpeed,
        linkLatency,
        switchLatency,
        nicLatency,
        launchLatency,
        cables,
        nvlink,
        wan,
        ocs,
        frontEnd,
        imported,
        powerW,
        costUsd,
        energy);
  }

  /** For payload, over all of a GPU's NVLinks; 0 if it has none. */
  public double nvlinkPsPerByte() {
    return nvlink.map(links -> links.payloadRate(links.linksPerGpu()).psPerByte()).orElse(0.0);
  }
}
