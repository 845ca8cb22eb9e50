package weft.scenario.keys;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import weft.formats.log.FailureFormat;
import weft.input.BadInputException;
import weft.input.Words;
import weft.scenario.spec.CampaignSpec;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.FailureLog;
import weft.scenario.spec.RecoverySpec;
import weft.settings.Key;
import weft.settings.Parser;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;
import weft.units.Bandwidth;
import weft.units.Time;

/** The keys of the {@code campaign} block, and how they are read. */
public final class CampaignKeys {
  /** The limit on failures, summed over all seeds. */
  private static final double MOST_FAILURES = 3e6;

  private static final int NODES_PER_SPARE = 100;

  private final List<Key<?>> all = new ArrayList<>();
  private final Schema schema;
  private final Key<Double> duration;
  private final Key<Optional<Double>> interval;
  private final Key<Optional<Double>> checkpoint;
  private final Key<Optional<Double>> stall;
  private final Key<String> logFile;
  private final Key<FailureFormat> logFormat;
  private final Key<Integer> logHosts;
  private final Key<Bandwidth> storageSpeed;
  private final Key<Optional<RecoverySpec.Policy>> policy;
  private final FormatOneCampaign formatOne;
  private final Key<Integer> seeds;
  private final Key<Double> stragglerSpeed;
  private final Map<CampaignSpec.Component, Key<Double>> rates;
  private final Map<CampaignSpec.Damage, Key<Double>> repairs;

  public CampaignKeys(Schema schema) {
    this.schema = schema;
    duration = key("duration", Values.seconds("1s", "3653d"));
    interval = key("checkpoint-interval", Values.orWord("auto", Values.seconds("1s", "3653d")));
    checkpoint = key("checkpoint-time", Values.orWord("auto", Values.seconds("0", "1d")));
    stall = key("checkpoint-stall", Values.orWord("all", Values.seconds("0", "1d")));
    logFile = key("failures.file", Values.text("a file"));
    logFormat = key("failures.format", Values.choice(FailureFormat.class));
    logHosts = key("failures.hosts", Values.integer(1, ClusterKeys.MOST_GPUS));
    storageSpeed = key("storage-speed", Values.bandwidth("100Mbps", "1000TB/s"));
    policy =
        key(
            "policy",
            Values.orWord(
                "auto",
                Values.oneOf(List.of("restart", "shrink", "spare", "elastic"))
                    .then(Values.choice(RecoverySpec.Policy.class))));
    formatOne = new FormatOneCampaign(schema);
    seeds = key("seeds", Values.integer(2, 100_000));
    stragglerSpeed = key("straggler-speed", Values.number(0.01, 1));
    rates =
        Maps.toMap(
            List.of(CampaignSpec.Component.values()),
            component -> key("failures-per-year." + Words.of(component), Values.number(0, 1e6)));
    repairs =
        Maps.toMap(
            EnumSet.complementOf(EnumSet.of(CampaignSpec.Damage.NOTHING)),
            damage -> key("repair-time." + Words.of(damage), Values.seconds("0", "3653d")));
  }

  public Key<String> logFile() {
    return logFile;
  }

  public Key<FailureFormat> logFormat() {
    return logFormat;
  }

  public Key<Integer> logHosts() {
    return logHosts;
  }

  /** Empty if the scenario has no such block. */
  public Optional<CampaignSpec> read(
      Settings settings,
      ClusterSpec cluster,
      RecoverySpec recovery,
      Optional<FailureLog> log,
      Consumer<String> warnings) {
    if (Stream.concat(all.stream(), formatOne.keys()).noneMatch(settings::isGiven)) {
      return Optional.empty();
    }
    return Optional.of(readAll(settings, cluster, recovery, log, warnings));
  }

  private CampaignSpec readAll(
      Settings settings,
      ClusterSpec cluster,
      RecoverySpec recovery,
      Optional<FailureLog> log,
      Consumer<String> warnings) {
    log.ifPresent(
        own ->
            settings.addDefault(duration, Math.max(1, Math.round(Math.ceil(own.spanS()))) + "s"));
    int gpus = cluster.topology().gpus() - recovery.spares();
    int nodes = cluster.topology().nodeOf(gpus - 1) + 1;
    CampaignSpec spec =
        new CampaignSpec(
            settings.get(duration),
            settings.get(interval),
            settings.get(checkpoint),
            settings.get(stall),
            settings.get(storageSpeed),
            formatOne.over(
                restarts(settings, cluster, recovery, nodes),
                settings,
                cluster.topology().gpusPerNode(),
                warnings),
            settings.get(seeds),
            Stream.of(CampaignSpec.Component.values())
                .filter(component -> log.isEmpty())
                .map(
                    component ->
                        failure(settings, component, units(component, cluster, gpus, nodes)))
                .toList(),
            log,
            settings.get(stragglerSpeed));
    if (log.map(own -> (double) own.outages().size()).orElse(spec.failuresPerS() * spec.durationS())
            * spec.seeds()
        > MOST_FAILURES) {
      throw new BadInputException(
          settings.placeOf(seeds, duration),
          "the campaign's seeds would have over the limit of "
              + Words.count((long) MOST_FAILURES)
              + " failures in all; lower campaign.seeds, its duration or its failure rates");
    }
    return spec;
  }

  /**
   * No job would last a campaign if it aborted. So unless the scenario has a way to recover, it
   * gets spares beside the cluster.
   */
  private CampaignSpec.Restarts restarts(
      Settings settings, ClusterSpec cluster, RecoverySpec recovery, int nodes) {
    RecoverySpec.Policy chosen =
        settings
            .get(policy)
            .orElse(
                recovery.policy() == RecoverySpec.Policy.ABORT
                    ? RecoverySpec.Policy.SPARE
                    : recovery.policy());
    boolean stated =
        recovery.spares() > 0 || settings.given(RunKeys.SPARES).flatMap(count -> count).isPresent();
    int spareGpus =
        stated
            ? recovery.spares()
            : cluster.topology().gpusPerNode()
                * Math.max(cluster.nodesPerRack(), nodes / NODES_PER_SPARE);
    return new CampaignSpec.Restarts(
        chosen,
        chosen == RecoverySpec.Policy.SPARE ? spareGpus : 0,
        Time.seconds((double) recovery.watchdog().ps()),
        Time.seconds((double) recovery.restart().ps()),
        Time.seconds((double) recovery.regroup().ps()));
  }

  private CampaignSpec.FailureRate failure(
      Settings settings, CampaignSpec.Component component, int units) {
    return new CampaignSpec.FailureRate(
        component,
        settings.get(Objects.requireNonNull(rates.get(component))) * units / CampaignSpec.YEAR_S,
        Optional.ofNullable(repairs.get(component.damage())).map(settings::get).orElse(0.0));
  }

  private static int units(
      CampaignSpec.Component component, ClusterSpec cluster, int gpus, int nodes) {
    return switch (component) {
      case CPU, HOST, SOFTWARE -> nodes;
      case RACK -> (nodes - 1) / cluster.nodesPerRack() + 1;
      default -> gpus;
    };
  }

  private <T> Key<T> key(String name, Parser<T> parser) {
    Key<T> key = schema.key("campaign." + name, parser);
    all.add(key);
    return key;
  }
}
