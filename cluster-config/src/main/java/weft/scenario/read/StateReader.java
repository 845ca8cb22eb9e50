package weft.scenario.read;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import weft.fault.BitErrors;
import weft.fault.Cable;
import weft.fault.DeviceAliases;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.fault.Target;
import weft.fault.TargetResolver;
import weft.formats.state.PortReading;
import weft.formats.state.StateFormat;
import weft.input.BadInputException;
import weft.input.BadValueException;
import weft.input.TextFile;
import weft.input.Words;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.NetworkSpec;
import weft.settings.Settings;
import weft.topology.Link;
import weft.units.Bandwidth;

/**
 * Reads {@code cluster.state}. Each unhealthy link becomes a fault that routes have long adapted
 * to.
 */
final class StateReader {
  private static final int MAX_MEBIBYTES = 256;
  static final String SAVED_NAME = "state.txt";

  /**
   * The standards allow a healthy link this many errors for each bit, and so about this many for
   * each packet.
   */
  private static final double HEALTHY_BIT_ERRORS = 1e-12;

  private static final double HEALTHY_LOSS = 1e-9;

  /** Tools round a lane's rate in different ways. */
  private static final double FULL_SPEED = 0.95;

  private final ClusterSpec cluster;
  private final NetworkSpec network;
  private final TargetResolver targets;
  private final boolean retries;

  /** The worst that is said of a link at either end. */
  private record Condition(boolean down, double speed, double bitErrorRate, double lossRate) {
    Condition and(Condition other) {
      return new Condition(
          down || other.down,
          Math.min(speed, other.speed),
          Math.max(bitErrorRate, other.bitErrorRate),
          Math.max(lossRate, other.lossRate));
    }

    boolean isHealthy() {
      return !down
          && speed >= FULL_SPEED
          && bitErrorRate <= HEALTHY_BIT_ERRORS
          && lossRate <= HEALTHY_LOSS;
    }
  }

  private StateReader(Settings settings, ClusterSpec cluster, NetworkSpec network) {
    this.cluster = cluster;
    this.network = network;
    targets = cluster.targets();
    retries =
        settings
            .get(ClusterKeys.LINK_RETRY)
            .orElse(network.flowControl() == NetworkSpec.FlowControlMode.CREDITS);
  }

  static List<Fault> read(
      Settings settings,
      ScenarioFolder folder,
      ClusterSpec cluster,
      NetworkSpec network,
      Consumer<TextFile> saved,
      Consumer<String> warnings) {
    if (!settings.isGiven(ClusterKeys.STATE_FILE)) {
      return List.of();
    }
    TextFile file = folder.openFor(settings, ClusterKeys.STATE_FILE, MAX_MEBIBYTES);
    String name = settings.get(ClusterKeys.STATE_FILE).toLowerCase(Locale.ROOT);
    if (!settings.isGiven(ClusterKeys.STATE_FORMAT) && !name.endsWith("csv")) {
      throw settings.refuse(
          ClusterKeys.STATE_FILE,
          "its format is not clear from its name; set cluster.state.format to csv, iblinkinfo or"
              + " ibdiagnet");
    }
    settings.addDefault(
        ClusterKeys.STATE_FORMAT,
        Words.of(name.endsWith("db_csv") ? StateFormat.IBDIAGNET : StateFormat.CSV));
    settings.saveAs(ClusterKeys.STATE_FILE, SAVED_NAME);
    saved.accept(new TextFile(SAVED_NAME, file.text()));
    List<Fault> faults =
        new StateReader(settings, cluster, network)
            .faultsOf(settings.get(ClusterKeys.STATE_FORMAT).read(file, warnings));
    if (faults.size() > FaultReader.MOST_FAULTS) {
      throw new BadInputException(
          file.name(),
          "it has over the limit of "
              + Words.count(FaultReader.MOST_FAULTS)
              + " unhealthy links; is it of this fabric?");
    }
    return faults;
  }

  private List<Fault> faultsOf(List<PortReading> readings) {
    Map<Cable, Condition> links =
        new TreeMap<>(Comparator.comparingInt(Cable::device).thenComparingInt(Cable::port));
    for (PortReading reading : readings) {
      try {
        linkOf(reading)
            .ifPresent(
                link ->
                    links.merge(
                        link,
                        new Condition(
                            reading.down(),
                            reading
                                .speed()
                                .map(
                                    now ->
                                        (double) now.bitsPerSecond()
                                            / speedOf(link).bitsPerSecond())
                                .orElse(1.0),
                            reading.bitErrorRate(),
                            reading.lossRate()),
                        Condition::and));
      } catch (BadValueException e) {
        throw reading.line().refuse(String.valueOf(e.getMessage()));
      }
    }
    return links.entrySet().stream()
        .filter(link -> !link.getValue().isHealthy())
        .flatMap(link -> faultsOf(link.getKey(), link.getValue()))
        .toList();
  }

  /** From its lower end; empty for a port that is unused, or leads out of the cluster. */
  private Optional<Cable> linkOf(PortReading reading) {
    DeviceAliases aliases = cluster.imported().aliases();
    String name =
        reading.names().stream()
            .filter(each -> aliases.isUnique(each) || aliases.isLeftOut(each))
            .findFirst()
            .orElse(reading.names().get(reading.names().size() - 1));
    if (aliases.isLeftOut(name)) {
      return Optional.empty();
    }
    int device = targets.end(name);
    boolean unused = reading.mayBeUnused() && reading.speed().isEmpty();
    if (cluster.names().portAt(device, reading.port()).isEmpty()
        && (unused
            || aliases.isLeftOut(cluster.topology().name(device) + "[" + reading.port() + "]"))) {
      return Optional.empty();
    }
    Cable cable = targets.links().atPort(device, reading.port());
    Link link = cluster.topology().plugged(device, cable.port());
    return Optional.of(
        link.peer() > device ? cable : new Cable(link.peer(), link.peerPort(), cable.member()));
  }

  private Stream<Fault> faultsOf(Cable link, Condition is) {
    if (is.down) {
      return Stream.of(fault(FaultType.LINK_DOWN, link, 0, "down"));
    }
    List<String> slowing = new ArrayList<>();
    List<String> losing = new ArrayList<>();
    double speed = 1;
    double loss = 0;
    if (is.speed < FULL_SPEED) {
      speed = is.speed;
      slowing.add("at " + speedOf(link).times(speed) + " of " + speedOf(link));
    }
    if (is.bitErrorRate > HEALTHY_BIT_ERRORS) {
      String errors = String.format(Locale.ROOT, "a bit error rate of %.1e", is.bitErrorRate);
      if (retries) {
        speed *=
            BitErrors.speedWithRetry(
                is.bitErrorRate,
                speedOf(link)
                    .times(speed)
                    .bytesIn(2 * (cluster.linkLatency().ps() + cluster.switchLatency().ps())));
        slowing.add(errors + ", which the link retries");
      } else {
        loss =
            BitErrors.packetLoss(is.bitErrorRate, network.mtu().count() + network.header().count());
        losing.add(errors);
      }
    }
    if (is.lossRate > HEALTHY_LOSS) {
      loss = Math.max(loss, is.lossRate);
      losing.add(String.format(Locale.ROOT, "errors in %.1e of its packets", is.lossRate));
    }
    return Stream.of(
            fault(
                FaultType.LINK_DEGRADE,
                link,
                Math.max(FaultReader.LEAST_SPEED, speed),
                String.join(", with ", slowing)),
            fault(FaultType.LINK_ERRORS, link, loss, String.join(", and ", losing)))
        .filter(fault -> !fault.target().state().isEmpty());
  }

  private Fault fault(FaultType type, Cable link, double level, String state) {
    return Fault.fromTheStart(
        type,
        new Target(targets.links().of(link.device(), link.port()), List.of(link), List.of(), state),
        level);
  }

  private Bandwidth speedOf(Cable link) {
    return cluster.speedAt(link.device(), link.port());
  }
}
