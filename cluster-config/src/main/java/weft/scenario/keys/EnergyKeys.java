package weft.scenario.keys;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.catalogue.Cabling;
import weft.fault.ThermalModel;
import weft.input.BadInputException;
import weft.input.Words;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.EnergySpec;
import weft.settings.Key;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;
import weft.units.Time;

/** The keys of power, cost and heat, and how they are read. */
public final class EnergyKeys {
  /** A link's two directions each spend a picojoule a bit, and a gigabit a second is 10^9 bits. */
  private static final double WATTS_PER_PICOJOULE_GBPS = 1e-3;

  private static final String SWITCH = "switch";

  private final Map<String, Key<Optional<Double>>> ratings = new HashMap<>();
  private final Map<String, Key<Double>> figures = new HashMap<>();
  private final Key<Time> smoothing;

  EnergyKeys(Schema schema) {
    for (String block : List.of("power-w.", "cost-usd.")) {
      declare(schema, block, 0, 1e9, "gpu", "ocs-port", "storage");
      Stream.of("nvswitch", SWITCH, "link")
          .map(part -> block + part)
          .forEach(
              name ->
                  ratings.put(
                      name,
                      schema.key("cluster." + name, Values.orWord("auto", Values.number(0, 1e9)))));
    }
    for (String block : List.of("pj-per-bit.", "usd-per-gbps.")) {
      declare(schema, block, 0, 1e6, "chiplet", "copper", "optical", SWITCH);
    }
    declare(schema, "usd-per-gbps.", 0, 1e6, "nic");
    declare(schema, "idle-share.", 0, 1, "gpu", "network");
    declare(schema, "", 1, 10, "pue");
    declare(schema, "", 0, 100, "usd-per-kwh");
    declare(schema, "", 0.01, 100, "lifetime-years");
    declare(schema, "", 0.001, 1, "utilisation");
    declare(schema, "battery.", 0, 1e9, "kwh", "kw");
    smoothing = schema.key("cluster.battery.smoothing", Values.time("1us", "1d"));
    declare(schema, "thermal.", -50, 200, "coolant-c", "normal-c", "throttle-c");
    declare(schema, "thermal.", 0, 1e6, "joules-per-kelvin");
  }

  public ClusterSpec.Ratings powerW(Settings settings) {
    return ratings(
        settings,
        "power-w.",
        "pj-per-bit.",
        2 * WATTS_PER_PICOJOULE_GBPS,
        WATTS_PER_PICOJOULE_GBPS);
  }

  public ClusterSpec.Ratings costUsd(Settings settings) {
    return ratings(settings, "cost-usd.", "usd-per-gbps.", 1, 1);
  }

  public EnergySpec read(Settings settings) {
    ThermalModel thermal =
        new ThermalModel(
            get(settings, "thermal.coolant-c"),
            get(settings, "thermal.normal-c"),
            get(settings, "thermal.throttle-c"),
            1e12
                * get(settings, "thermal.joules-per-kelvin")
                / Math.max(1, get(settings, "power-w.gpu")));
    if (thermal.coolantC() >= thermal.normalC() || thermal.normalC() > thermal.throttleC()) {
      throw new BadInputException(
          settings.placeOf(
              key("thermal.normal-c"), key("thermal.throttle-c"), key("thermal.coolant-c")),
          "cluster.thermal: normal-c must be above coolant-c, and at most throttle-c");
    }
    return new EnergySpec(
        get(settings, "idle-share.gpu"),
        get(settings, "idle-share.network"),
        get(settings, "pue"),
        get(settings, "usd-per-kwh"),
        get(settings, "lifetime-years"),
        get(settings, "utilisation"),
        Optional.of(get(settings, "battery.kwh"))
            .filter(kwh -> kwh > 0)
            .map(
                kwh ->
                    new EnergySpec.Battery(
                        kwh, get(settings, "battery.kw"), settings.get(smoothing))),
        thermal);
  }

  private ClusterSpec.Ratings ratings(
      Settings settings, String each, String byRate, double linkFactor, double switchFactor) {
    Function<String, Optional<Double>> rating =
        part -> settings.get(Objects.requireNonNull(ratings.get(each + part)));
    return new ClusterSpec.Ratings(
        get(settings, each + "gpu"),
        rating.apply("nvswitch"),
        rating.apply(SWITCH),
        rating.apply("link"),
        get(settings, each + "ocs-port"),
        get(settings, each + "storage"),
        Stream.of(Cabling.values())
            .collect(
                Collectors.toMap(
                    Function.identity(),
                    cabling -> linkFactor * get(settings, byRate + Words.of(cabling)))),
        switchFactor * get(settings, byRate + SWITCH),
        figures.containsKey(byRate + "nic") ? get(settings, byRate + "nic") : 0);
  }

  private void declare(Schema schema, String block, double least, double most, String... names) {
    for (String name : names) {
      figures.put(block + name, schema.key("cluster." + block + name, Values.number(least, most)));
    }
  }

  private Key<Double> key(String name) {
    return Objects.requireNonNull(figures.get(name));
  }

  private double get(Settings settings, String name) {
    return settings.get(key(name));
  }
}
