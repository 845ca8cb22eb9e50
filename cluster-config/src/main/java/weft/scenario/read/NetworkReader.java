package weft.scenario.read;

import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.scenario.keys.Keys;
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

  /** Its switch buffer, 32 MB, holds ten such queues. */
  private static final int QUEUES_PER_BUFFER = 10;

  /** As in htsim: 12 packets of 15. */
  private static final double XON_SHARE = 0.8;

  private NetworkReader() {}

  static NetworkSpec read(Settings settings, ClusterSpec cluster, Consumer<String> warnings) {
    if (cluster.topology().nicPorts() == 0) {
      return withoutFabric(settings);
    }
    Bandwidth linkSpeed = cluster.linkSpeed();
    FlowControlMode flowControl = settings.get(Keys.FLOW_CONTROL);
    CongestionSpec congestion = congestion(settings, linkSpeed);
    return new NetworkSpec(
        flowControl,
        settings.get(Keys.ROUTING),
        settings.get(Keys.HASH_SALT).equals("shared"),
        settings.get(settings.isGiven(Keys.NCCL_QPS) ? Keys.NCCL_QPS : Keys.QUEUE_PAIRS),
        settings.get(Keys.CLASSES),
        congestion,
        settings.get(Keys.CHUNK),
        settings.get(Keys.NVLINK_CHUNK),
        settings.get(Keys.MTU),
        settings.get(Keys.HEADER),
        buffers(settings, flowControl, congestion, warnings));
  }

  /**
   * Scale-up links have credits and routes of their own, so the fabric's keys get their warning.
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
        settings.get(Keys.CHUNK),
        settings.get(Keys.NVLINK_CHUNK),
        settings.get(Keys.MTU),
        settings.get(Keys.HEADER),
        buffers(settings, FlowControlMode.CREDITS, none, warning -> {}));
  }

  /** Reads only the keys that take effect, so that the others get their warning. */
  private static NetworkSpec.Buffers buffers(
      Settings settings,
      FlowControlMode flowControl,
      CongestionSpec congestion,
      Consumer<String> warnings) {
    if (flowControl == FlowControlMode.CREDITS) {
      return new NetworkSpec.Buffers(
          settings.get(Keys.BUFFER), XON_SHARE, Optional.empty(), 0, Optional.empty());
    }
    boolean pfc = flowControl == FlowControlMode.PFC;
    Optional<Time> watchdog = pfc ? settings.get(Keys.PFC_WATCHDOG) : Optional.empty();
    boolean fixedByUser = Stream.of(Keys.BUFFER, Keys.XOFF, Keys.XON).anyMatch(settings::isGiven);
    if (fixedByUser) {
      settings.addDefault(Keys.SHARED_BUFFER, "off");
    } else if (congestion instanceof CongestionSpec.Dcqcn dcqcn
        && !settings.isGiven(Keys.SHARED_BUFFER)
        && settings.get(Keys.SHARED_BUFFER).isEmpty()) {
      long sharedBytes =
          Math.min(QUEUES_PER_BUFFER * Math.max(dcqcn.markAllFrom().count(), 1 << 12), 1L << 40);
      settings.addDefault(Keys.SHARED_BUFFER, Long.toString(sharedBytes));
      warnings.accept(
          settings.placeOf(Keys.CONGESTION_CONTROL)
              + ": the preset's small buffers would act before ECN marks, so switches get a shared"
              + " buffer of "
              + new Bytes(sharedBytes)
              + "; set network.shared-buffer to choose");
    }
    Optional<Bytes> shared = settings.get(Keys.SHARED_BUFFER);
    if (shared.isPresent()) {
      return new NetworkSpec.Buffers(
          shared.get(), XON_SHARE, shared, settings.get(Keys.ALPHA), watchdog);
    }
    Bytes limit =
        (pfc ? settings.get(Keys.XOFF) : Optional.<Bytes>empty())
            .orElseGet(() -> settings.get(Keys.BUFFER));
    Optional<Bytes> xon = pfc ? settings.get(Keys.XON) : Optional.empty();
    if (xon.isPresent() && xon.get().count() > limit.count()) {
      throw settings.refuse(
          Keys.XON,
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
    return switch (settings.get(Keys.CONGESTION_CONTROL)) {
      case NONE -> new CongestionSpec.Off();
      case DCQCN -> dcqcn(settings, linkSpeed);
      case HPCC -> new CongestionSpec.Hpcc(settings.get(Keys.HPCC_UTILISATION));
      case SWIFT -> new CongestionSpec.Swift(settings.get(Keys.SWIFT_DELAY));
      case EXTENSION ->
          new CongestionSpec.Extension(Extensions.nameAt(settings, Keys.CONGESTION_CONTROL));
    };
  }

  private static CongestionSpec dcqcn(Settings settings, Bandwidth linkSpeed) {
    Bytes from = settings.get(Keys.ECN_MIN).orElse(new Bytes(linkSpeed.bytesIn(MARK_FROM_PS)));
    Bytes all = settings.get(Keys.ECN_MAX).orElse(new Bytes(linkSpeed.bytesIn(MARK_ALL_FROM_PS)));
    if (from.count() > all.count()) {
      throw new BadInputException(
          settings.placeOf(Keys.ECN_MIN, Keys.ECN_MAX),
          "network.ecn.min, " + from + ", is above network.ecn.max, " + all + "; set both");
    }
    return new CongestionSpec.Dcqcn(
        from,
        all,
        settings.get(Keys.ECN_PROBABILITY),
        settings.get(Keys.DCQCN_GAIN),
        settings.get(Keys.DCQCN_DECREASE),
        settings.get(Keys.DCQCN_INCREASE),
        settings.get(Keys.DCQCN_STEP),
        settings.get(Keys.DCQCN_HYPER_STEP));
  }
}
