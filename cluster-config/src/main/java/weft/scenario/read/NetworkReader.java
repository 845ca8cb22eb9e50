package weft.scenario.read;

import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.scenario.keys.NcclKeys;
import weft.scenario.keys.NetworkKeys;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.CongestionSpec;
import weft.scenario.spec.Extensions;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.NetworkSpec.FlowControlMode;
import weft.settings.Settings;
import weft.units.Bandwidth;
import weft.units.Bytes;
import weft.units.Time;

/** Reads the {@code network} block. */
final class NetworkReader {
  /** SimAI's marking thresholds at 400 Gb/s, 800 kB and 3,200 kB, as time at line rate. */
  private static final long MARK_FROM_PS = 16_000_000;

  private static final long MARK_ALL_FROM_PS = 64_000_000;

  /** SimAI's switch buffer, 32 MB, holds ten such queues. */
  private static final int QUEUES_PER_BUFFER = 10;

  /** As in htsim: 12 packets of 15. */
  private static final double XON_SHARE = 0.8;

  private NetworkReader() {}

  static NetworkSpec read(Settings settings, ClusterSpec cluster, Consumer<String> warnings) {
    if (cluster.topology().nicPorts() == 0) {
      return withoutFabric(settings);
    }
    Bandwidth linkSpeed = cluster.linkSpeed();
    FlowControlMode flowControl = settings.get(NetworkKeys.FLOW_CONTROL);
    CongestionSpec congestion = congestion(settings, linkSpeed);
    return new NetworkSpec(
        flowControl,
        settings.get(NetworkKeys.ROUTING),
        settings.get(NetworkKeys.HASH_SALT).equals("shared"),
        settings.get(
            settings.isGiven(NcclKeys.NCCL_QPS) ? NcclKeys.NCCL_QPS : NetworkKeys.QUEUE_PAIRS),
        settings.get(NetworkKeys.CLASSES),
        congestion,
        settings.get(NetworkKeys.CHUNK),
        settings.get(NetworkKeys.NVLINK_CHUNK),
        settings.get(NetworkKeys.MTU),
        settings.get(NetworkKeys.HEADER),
        buffers(settings, flowControl, congestion, warnings));
  }

  /**
   * Scale-up links have their own credits and routes. The fabric's keys are not read, so setting
   * one gives a warning.
   */
  private static NetworkSpec withoutFabric(Settings settings) {
    CongestionSpec none = new CongestionSpec.Off();
    return new NetworkSpec(
        FlowControlMode.CREDITS,
        NetworkSpec.RoutingMode.ECMP,
        false,
        1,
        1,
        none,
        settings.get(NetworkKeys.CHUNK),
        settings.get(NetworkKeys.NVLINK_CHUNK),
        settings.get(NetworkKeys.MTU),
        settings.get(NetworkKeys.HEADER),
        buffers(settings, FlowControlMode.CREDITS, none, warning -> {}));
  }

  /** Reads only the keys that take effect, so that setting any other gives a warning. */
  private static NetworkSpec.Buffers buffers(
      Settings settings,
      FlowControlMode flowControl,
      CongestionSpec congestion,
      Consumer<String> warnings) {
    if (flowControl == FlowControlMode.CREDITS) {
      return new NetworkSpec.Buffers(
          settings.get(NetworkKeys.BUFFER), XON_SHARE, Optional.empty(), 0, Optional.empty());
    }
    boolean pfc = flowControl == FlowControlMode.PFC;
    Optional<Time> watchdog = pfc ? settings.get(NetworkKeys.PFC_WATCHDOG) : Optional.empty();
    boolean fixedByUser =
        Stream.of(NetworkKeys.BUFFER, NetworkKeys.XOFF, NetworkKeys.XON)
            .anyMatch(settings::isGiven);
    if (fixedByUser) {
      settings.addDefault(NetworkKeys.SHARED_BUFFER, "off");
    } else if (congestion instanceof CongestionSpec.Dcqcn dcqcn
        && !settings.isGiven(NetworkKeys.SHARED_BUFFER)
        && settings.get(NetworkKeys.SHARED_BUFFER).isEmpty()) {
      long sharedBytes =
          Math.min(QUEUES_PER_BUFFER * Math.max(dcqcn.markAllFrom().count(), 1 << 12), 1L << 40);
      settings.addDefault(NetworkKeys.SHARED_BUFFER, Long.toString(sharedBytes));
      warnings.accept(
          settings.placeOf(NetworkKeys.CONGESTION_CONTROL)
              + ": the preset's small buffers would act before ECN marks, so switches get a shared"
              + " buffer of "
              + new Bytes(sharedBytes)
              + "; set network.shared-buffer to choose");
    }
    Optional<Bytes> shared = settings.get(NetworkKeys.SHARED_BUFFER);
    if (shared.isPresent()) {
      return new NetworkSpec.Buffers(
          shared.get(), XON_SHARE, shared, settings.get(NetworkKeys.ALPHA), watchdog);
    }
    Bytes limit =
        (pfc ? settings.get(NetworkKeys.XOFF) : Optional.<Bytes>empty())
            .orElseGet(() -> settings.get(NetworkKeys.BUFFER));
    Optional<Bytes> xon = pfc ? settings.get(NetworkKeys.XON) : Optional.empty();
    if (xon.isPresent() && xon.get().count() > limit.count()) {
      throw settings.refuse(
          NetworkKeys.XON,
          xon.get()
              + " is above the XOFF threshold of "
              + limit
              + "; lower it, or raise network.pfc.xoff");
    }
    return new NetworkSpec.Buffers(
        limit,
        xon.map(size -> (double) size.count() / limit.count()).orElse(XON_SHARE),
        shared,
        0,
        watchdog);
  }

  private static CongestionSpec congestion(Settings settings, Bandwidth linkSpeed) {
    return switch (settings.get(NetworkKeys.CONGESTION_CONTROL)) {
      case NONE -> new CongestionSpec.Off();
      case DCQCN -> dcqcn(settings, linkSpeed);
      case HPCC -> new CongestionSpec.Hpcc(settings.get(NetworkKeys.HPCC_UTILISATION));
      case SWIFT -> new CongestionSpec.Swift(settings.get(NetworkKeys.SWIFT_DELAY));
      case EXTENSION ->
          new CongestionSpec.Extension(Extensions.nameAt(settings, NetworkKeys.CONGESTION_CONTROL));
    };
  }

  private static CongestionSpec dcqcn(Settings settings, Bandwidth linkSpeed) {
    Bytes from =
        settings.get(NetworkKeys.ECN_MIN).orElse(new Bytes(linkSpeed.bytesIn(MARK_FROM_PS)));
    Bytes all =
        settings.get(NetworkKeys.ECN_MAX).orElse(new Bytes(linkSpeed.bytesIn(MARK_ALL_FROM_PS)));
    if (from.count() > all.count()) {
      throw new BadInputException(
          settings.placeOf(NetworkKeys.ECN_MIN, NetworkKeys.ECN_MAX),
          "network.ecn.min, " + from + ", is above network.ecn.max, " + all + "; set both");
    }
    return new CongestionSpec.Dcqcn(
        from,
        all,
        settings.get(NetworkKeys.ECN_PROBABILITY),
        settings.get(NetworkKeys.DCQCN_GAIN),
        settings.get(NetworkKeys.DCQCN_DECREASE),
        settings.get(NetworkKeys.DCQCN_INCREASE),
        settings.get(NetworkKeys.DCQCN_STEP),
        settings.get(NetworkKeys.DCQCN_HYPER_STEP));
  }
}
