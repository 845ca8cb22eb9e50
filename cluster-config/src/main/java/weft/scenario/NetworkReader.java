package weft.scenario;

import java.util.Optional;
import java.util.function.Consumer;
import weft.input.BadInputException;
import weft.scenario.NetworkSpec.FlowControlMode;
import weft.settings.Settings;
import weft.units.Bandwidth;
import weft.units.Bytes;

/** Reads the {@code network} block. */
final class NetworkReader {
  /** SimAI's marking thresholds at 400 Gb/s, 800 kB and 3,200 kB, as time at line rate. */
  private static final long MARK_FROM_PS = 16_000_000;

  private static final long MARK_ALL_FROM_PS = 64_000_000;

  /** Its switch buffer, 32 MB, holds ten such queues. */
  private static final int QUEUES_PER_BUFFER = 10;

  private NetworkReader() {}

  static NetworkSpec read(Settings settings, Bandwidth linkSpeed, Consumer<String> warnings) {
    FlowControlMode flowControl = settings.get(Keys.FLOW_CONTROL);
    CongestionSpec congestion = congestion(settings, linkSpeed);
    Bytes buffer = settings.get(Keys.BUFFER);
    Bytes limit =
        flowControl == FlowControlMode.PFC ? settings.get(Keys.XOFF).orElse(buffer) : buffer;
    boolean fixedByUser = settings.isGiven(Keys.BUFFER) || settings.isGiven(Keys.XOFF);
    if (fixedByUser) {
      settings.addDefault(Keys.SHARED_BUFFER, "off");
    } else if (congestion instanceof CongestionSpec.Dcqcn dcqcn
        && flowControl != FlowControlMode.CREDITS
        && !settings.isGiven(Keys.SHARED_BUFFER)
        && settings.get(Keys.SHARED_BUFFER).isEmpty()
        && limit.count() < dcqcn.markAllFrom().count()) {
      long sharedBytes = QUEUES_PER_BUFFER * dcqcn.markAllFrom().count();
      settings.addDefault(Keys.SHARED_BUFFER, Long.toString(sharedBytes));
      warnings.accept(
          settings.placeOf(Keys.CONGESTION_CONTROL)
              + ": the preset's limit of "
              + limit
              + " would act before ECN marks, so switches get a shared buffer of "
              + new Bytes(sharedBytes)
              + "; set network.shared-buffer to choose");
    }
    return new NetworkSpec(
        flowControl,
        settings.get(Keys.ROUTING),
        settings.get(Keys.HASH_SALT).equals("shared"),
        settings.get(Keys.QUEUE_PAIRS),
        settings.get(Keys.CLASSES),
        congestion,
        settings.get(Keys.CHUNK),
        settings.get(Keys.NVLINK_CHUNK),
        settings.get(Keys.MTU),
        settings.get(Keys.HEADER),
        buffers(settings, flowControl, limit));
  }

  private static NetworkSpec.Buffers buffers(
      Settings settings, FlowControlMode flowControl, Bytes limit) {
    boolean pfc = flowControl == FlowControlMode.PFC;
    Optional<Bytes> xon = pfc ? settings.get(Keys.XON) : Optional.empty();
    if (xon.isPresent() && xon.get().count() > limit.count()) {
      throw settings.refuse(
          Keys.XON,
          xon.get()
              + " is above the XOFF threshold of "
              + limit
              + "; lower it, or raise network.pfc.xoff");
    }
    Optional<Bytes> shared =
        flowControl == FlowControlMode.CREDITS
            ? Optional.empty()
            : settings.get(Keys.SHARED_BUFFER);
    return new NetworkSpec.Buffers(
        limit,
        xon.map(size -> (double) size.count() / limit.count()).orElse(0.8),
        shared,
        shared.isPresent() ? settings.get(Keys.ALPHA) : 0,
        pfc ? settings.get(Keys.PFC_WATCHDOG) : Optional.empty());
  }

  private static CongestionSpec congestion(Settings settings, Bandwidth linkSpeed) {
    return switch (settings.get(Keys.CONGESTION_CONTROL)) {
      case NONE -> new CongestionSpec.Off();
      case DCQCN -> dcqcn(settings, linkSpeed);
      case HPCC -> new CongestionSpec.Hpcc(settings.get(Keys.HPCC_UTILISATION));
      case SWIFT -> new CongestionSpec.Swift(settings.get(Keys.SWIFT_DELAY));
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
