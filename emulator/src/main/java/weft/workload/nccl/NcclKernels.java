package weft.workload.nccl;

import java.util.Optional;
import java.util.Set;
import weft.program.Encoding;
import weft.scenario.spec.AlgorithmName;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.NcclSpec;
import weft.scenario.spec.Protocol;
import weft.traffic.Operation;
import weft.workload.algorithm.PxnAllToAll;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Kernel;

/** Works out the channels and costs of one collective, for any algorithm and protocol. */
final class NcclKernels {
  /** A further channel is used only if it has enough bytes to fill its threads. */
  private static final long LL_BYTES_PER_CHANNEL = 512 * 8;

  private static final long LL128_BYTES_PER_CHANNEL = 640 * 8;
  private static final long SIMPLE_BYTES_PER_CHANNEL = 512 * 64;

  /** One of the eight slots of a channel's 4 MiB buffer. A ring's slice is two. */
  private static final double SLOT_BYTES = 512 << 10;

  private static final double SMALLEST_SLICE_BYTES = 32 << 10;
  private static final double NVLS_SLICE_BYTES = 128 << 10;

  /** A stream is cut into at least this many slices for each level of a tree, where it can be. */
  private static final int SLICES_PER_LEVEL = 8;

  private static final int P2P_CHANNELS = 32;
  private static final long LARGEST_LL_SEND_BYTES = 16 << 10;
  private static final int MOST_RAILS = 16;

  /** Two slices are under way in each step of the Simple protocol. */
  private static final double SECOND_SLICE = 0.5;

  private final ClusterSpec cluster;
  private final NcclSpec nccl;
  private final CollectiveRequest request;
  private final Optional<Integer> channelsGiven;
  private final double bytes;

  NcclKernels(
      ClusterSpec cluster,
      NcclSpec nccl,
      CollectiveRequest request,
      Optional<Integer> channelsGiven) {
    this.cluster = cluster;
    this.nccl = nccl;
    this.request = request;
    this.channelsGiven = channelsGiven;
    this.bytes = (double) request.bytes();
  }

  NcclChoice of(AlgorithmName algorithm, Protocol protocol) {
    if (request.op().isPointToPoint()) {
      return sends(protocol);
    }
    return switch (algorithm) {
      case RING -> request.op().hasRoot() ? stream(algorithm, protocol) : ring(protocol);
      case TREE -> stream(algorithm, protocol);
      case NVLS, NVLS_TREE, SHARP, SWITCHML -> inNetwork(algorithm);
      case HALVING_DOUBLING, HIERARCHICAL, SPARSE, TORUS, LAYERED, EXTENSION ->
          composed(algorithm, protocol);
    };
  }

  /** The protocol of plain sends: LL for small ones, where it is allowed. */
  Protocol sendProtocol() {
    double sendBytes = request.op() == Operation.ALL_TO_ALL ? bytes / request.ranks() : bytes;
    Set<Protocol> allowed = nccl.rules().protocols();
    boolean small = sendBytes <= LARGEST_LL_SEND_BYTES || !allowed.contains(Protocol.SIMPLE);
    return small && allowed.contains(Protocol.LL) ? Protocol.LL : Protocol.SIMPLE;
  }

  /** The NICs of a node that channels use, or the rings of a lone one. */
  private int rails() {
    return request.nodes() == 1
        ? Math.max(1, request.features().rings().size())
        : Math.min(MOST_RAILS, request.width());
  }

  /**
   * The cost of a step of an algorithm that NCCL lacks: each step is a separate call of sends and
   * receives.
   */
  private long callPs(Protocol protocol) {
    return cluster.launchLatency().ps() + sendLatencyPs(protocol);
  }

  private NcclChoice ring(Protocol protocol) {
    int channels = channels(protocol, protocol == Protocol.LL ? request.ranks() : 1);
    int emulatedChannels = channelsGiven.orElse(Math.min(rails(), channels));
    double channelBytes = bytes / request.ranks() / channels;
    boolean simple = protocol == Protocol.SIMPLE;
    // The first slice is read before anything is sent, and the last piece copied out after all is.
    double firstSliceBytes = simple ? Math.min(channelBytes / 2, 2 * SLOT_BYTES) : 0;
    Kernel kernel =
        new Kernel(
            launchPs(protocol) + copyPs(protocol, firstSliceBytes),
            copyPs(protocol, channelBytes),
            near(protocol, latencyPs(protocol)),
            far(protocol, latencyPs(protocol)),
            allChannelsPsPerByte(protocol, channels) * emulatedChannels,
            simple ? SECOND_SLICE : 0,
            Kernel.NO_WINDOW);
    return new NcclChoice(AlgorithmName.RING, protocol, channels, emulatedChannels, kernel);
  }

  /**
   * Chains and trees. Flags let a GPU pass data on as it comes; a fence and the NIC wait for a
   * slice.
   */
  private NcclChoice stream(AlgorithmName algorithm, Protocol protocol) {
    int channels = channels(protocol, 1);
    int streamsPerChannel = algorithm == AlgorithmName.TREE ? 2 : 1;
    int emulatedChannels =
        channelsGiven.orElse(Math.max(1, Math.min(rails(), channels / streamsPerChannel)));
    double sliceBytes =
        sliceBytes(bytes / channels, protocol == Protocol.LL ? SMALLEST_SLICE_BYTES : SLOT_BYTES);
    long nearPs =
        protocol == Protocol.SIMPLE
            ? Math.max(latencyPs(protocol), copyPs(protocol, sliceBytes))
            : latencyPs(protocol);
    long farPs = latencyPs(protocol) + nicPs(sliceBytes / protocol.payloadShare());
    // In an all-reduce a channel's threads carry the stream both up and down.
    int passes = request.op() == Operation.ALL_REDUCE ? 2 : 1;
    Kernel kernel =
        new Kernel(
            launchPs(protocol),
            0,
            new Kernel.Hop(
                new Encoding(
                    protocol.payloadShare(),
                    1,
                    request.nodes() == 1 || !request.features().shortcuts()),
                nearPs),
            far(protocol, farPs),
            allChannelsPsPerByte(protocol, channels)
                * passes
                * emulatedChannels
                * streamsPerChannel,
            0,
            Kernel.NO_WINDOW);
    return new NcclChoice(algorithm, protocol, channels, emulatedChannels, kernel);
  }

  /** Each channel copies a slice for every GPU of the node in at the start, and out at the end. */
  private NcclChoice inNetwork(AlgorithmName algorithm) {
    Protocol protocol = Protocol.SIMPLE;
    int channels = nccl.nvls().map(NcclSpec.Nvls::channels).orElse(mostChannels());
    int width = request.width();
    double sliceBytes = sliceBytes(bytes / channels / width, NVLS_SLICE_BYTES);
    long copyPs = copyPs(protocol, sliceBytes * width);
    double feedPsPerByte =
        nccl.nvls().map(nvls -> nvls.speed().psPerByte()).orElse(psPerByte(protocol) / channels);
    // The channels of a GPU share its NIC, and each waits for a whole slice.
    long farPs =
        latencyPs(protocol)
            + nicPs(sliceBytes * (algorithm == AlgorithmName.NVLS_TREE ? channels / 2.0 : 1));
    Kernel kernel =
        new Kernel(
            cluster.launchLatency().ps() + copyPs,
            copyPs,
            near(protocol, latencyPs(protocol)),
            far(protocol, farPs),
            feedPsPerByte * (request.op() == Operation.ALL_GATHER ? width : 1),
            0,
            Kernel.NO_WINDOW);
    return new NcclChoice(algorithm, protocol, channels, 1, kernel);
  }

  /**
   * A channel's threads are half senders and half receivers, and a GPU's own block takes its turn.
   */
  private NcclChoice sends(Protocol protocol) {
    boolean toAll = request.op() == Operation.ALL_TO_ALL;
    int blocks = toAll ? request.ranks() : 1;
    int peers = toAll ? Math.max(1, request.ranks() - 1) : 1;
    double blockBytes = bytes / blocks;
    double channelsEach =
        Math.max(1, Math.min(P2P_CHANNELS, blockBytes / SIMPLE_BYTES_PER_CHANNEL));
    double channels = Math.min(P2P_CHANNELS, channelsEach * blocks);
    int emulatedChannels = Math.min(P2P_CHANNELS, peers);
    boolean simple = protocol == Protocol.SIMPLE;
    long launchPs =
        cluster.launchLatency().ps()
            + peers * nccl.p2p().peerSetup().ps()
            + (simple ? copyPs(protocol, Math.min(blockBytes / channelsEach, SLOT_BYTES)) : 0);
    // With PXN each channel carries a whole node's blocks, and the NIC is the limit.
    boolean byRail = toAll && PxnAllToAll.suits(request);
    double channelPsPerByte =
        byRail
            ? 0
            : simple
                ? 2 * psPerByte(protocol) / channels * emulatedChannels * blocks / peers
                : psPerByte(protocol);
    long latencyPs = sendLatencyPs(protocol);
    return new NcclChoice(
        AlgorithmName.RING,
        protocol,
        (int) channels,
        emulatedChannels,
        new Kernel(
            launchPs,
            0,
            nearSend(protocol, latencyPs),
            far(protocol, latencyPs),
            channelPsPerByte,
            0,
            Kernel.NO_WINDOW));
  }

  private NcclChoice composed(AlgorithmName algorithm, Protocol protocol) {
    long callPs = callPs(protocol);
    return new NcclChoice(
        algorithm,
        protocol,
        P2P_CHANNELS,
        1,
        new Kernel(
            cluster.launchLatency().ps(),
            0,
            nearSend(protocol, callPs),
            far(protocol, callPs),
            0,
            0,
            Kernel.NO_WINDOW));
  }

  private int mostChannels() {
    return request.nodes() == 1 ? nccl.channels() : Math.min(nccl.channels(), 2 * rails());
  }

  private int channels(Protocol protocol, int parts) {
    long fillBytes =
        switch (protocol) {
          case LL -> LL_BYTES_PER_CHANNEL;
          case LL128 -> LL128_BYTES_PER_CHANNEL;
          case SIMPLE -> SIMPLE_BYTES_PER_CHANNEL;
        };
    return (int) Math.max(1, Math.min(mostChannels(), request.bytes() / parts / fillBytes));
  }

  /** Across nodes, slices shrink until enough of them follow each other to fill the tree. */
  private double sliceBytes(double streamBytes, double largestBytes) {
    double levels = 1 + Math.log(request.nodes()) / Math.log(2);
    double wanted =
        request.nodes() == 1
            ? largestBytes
            : Math.max(SMALLEST_SLICE_BYTES, streamBytes / levels / SLICES_PER_LEVEL);
    return Math.min(streamBytes, Math.min(largestBytes, wanted));
  }

  private long launchPs(Protocol protocol) {
    return cluster.launchLatency().ps()
        + (protocol == Protocol.SIMPLE ? nccl.simpleSetup().ps() : 0);
  }

  private long latencyPs(Protocol protocol) {
    return nccl.cost(protocol).latency().ps();
  }

  private long sendLatencyPs(Protocol protocol) {
    return protocol == Protocol.SIMPLE ? nccl.p2p().latency().ps() : latencyPs(protocol);
  }

  private double psPerByte(Protocol protocol) {
    return nccl.cost(protocol).channelSpeed().psPerByte();
  }

  /** Across nodes, a CPU thread reads every flag of LL before it lets the NIC send. */
  private double allChannelsPsPerByte(Protocol protocol, int channels) {
    return Math.max(
        psPerByte(protocol) / channels,
        protocol == Protocol.LL && request.nodes() > 1 ? nccl.proxyLlSpeed().psPerByte() : 0);
  }

  private long copyPs(Protocol protocol, double channelBytes) {
    return (long) (channelBytes * psPerByte(protocol));
  }

  private long nicPs(double wireBytes) {
    return (long)
        (wireBytes * cluster.linkSpeed().psPerByte() / Math.max(1, cluster.topology().nicPorts()));
  }

  private static Kernel.Hop near(Protocol protocol, long delayPs) {
    return new Kernel.Hop(new Encoding(protocol.payloadShare(), 1), delayPs);
  }

  private Kernel.Hop nearSend(Protocol protocol, long delayPs) {
    return new Kernel.Hop(
        new Encoding(protocol.payloadShare() * nccl.p2p().efficiency(), 1), delayPs);
  }

  /** Without flags, the receiving proxy must also flush what the NIC wrote. */
  private Kernel.Hop far(Protocol protocol, long delayPs) {
    int proxyTurns = request.nodes() == 1 ? 0 : protocol == Protocol.SIMPLE ? 2 : 1;
    return new Kernel.Hop(
        new Encoding(protocol.payloadShare(), request.nodes() == 1 ? 1 : nccl.nicEfficiency()),
        delayPs + proxyTurns * nccl.proxyLatency().ps());
  }
}
