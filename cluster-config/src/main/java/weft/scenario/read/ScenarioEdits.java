package weft.scenario.read;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigRenderOptions;
import com.typesafe.config.ConfigValueFactory;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.fault.Fault;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.input.Words;
import weft.scenario.keys.FaultKeys;
import weft.scenario.keys.RunKeys;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.settings.Hocon;
import weft.settings.Key;
import weft.settings.ListOverrides;
import weft.settings.Settings;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.units.Time;

/** Changes to a scenario. A change to a live run never alters its past. */
public final class ScenarioEdits {
  private static final String PLACE = "fault";
  private static final String STATE = "cluster.state";
  private static final long NANOSECOND_PS = 1000;

  private ScenarioEdits() {}

  /** Adds a fault. Without {@code at} it happens just after {@code nowPs}. */
  public static Scenario inject(Scenario scenario, String fault, long nowPs) {
    Config entry = Hocon.parse(new TextFile(PLACE, fault));
    Settings given = settingsOf(entry.root());
    if (!given.isGiven(FaultKeys.AT)) {
      entry = with(entry.root(), FaultKeys.AT, soonAfter(nowPs));
    } else if (nowPs > 0 && given.get(FaultKeys.AT).ps() <= nowPs) {
      throw given.refuse(
          FaultKeys.AT,
          "the run has already reached "
              + new Time(nowPs)
              + "; give a later time, or none for now");
    }
    List<ConfigObject> entries = entries(scenario);
    entries.add(entry.withValue(FaultKeys.LIVE.path(), ConfigValueFactory.fromAnyRef("on")).root());
    return withEntries(scenario, entries);
  }

  /** Ends, just after {@code nowPs}, the fault at a position in {@link Scenario#faults}. */
  public static Scenario repair(Scenario scenario, int position, long nowPs) {
    Fault fault = scenario.faults().get(position);
    String name = Words.of(fault.type()) + " on " + fault.target().name();
    if (fault.atPs() < 0) {
      throw new BadInputException(
          PLACE, name + " was there before the run began, and cannot be repaired");
    }
    if (fault.endPs() <= soonAfter(nowPs) || fault.atPs() > soonAfter(nowPs)) {
      throw new BadInputException(
          PLACE, name + (fault.atPs() > nowPs ? " has not begun" : " is over"));
    }
    List<ConfigObject> entries = entries(scenario);
    int index = entryOf(scenario, position).orElseThrow();
    long lastedPs = Math.max(NANOSECOND_PS, soonAfter(nowPs) - fault.atPs());
    entries.set(index, with(entries.get(index), FaultKeys.FOR, lastedPs).root());
    return withEntries(scenario, entries);
  }

  /**
   * The entry of the scenario's list that the fault at a position in {@link Scenario#faults} comes
   * from.
   */
  private static OptionalInt entryOf(Scenario scenario, int kept) {
    List<Integer> leftOut = leftOut(scenario);
    int position = amongAll(kept, leftOut);
    List<ConfigObject> entries = entries(scenario);
    Map<Boolean, List<Integer>> byLive =
        IntStream.range(0, entries.size())
            .boxed()
            .collect(
                Collectors.partitioningBy(
                    index -> FaultReader.isLive(settingsOf(entries.get(index)))));
    List<Integer> live = byLive.getOrDefault(true, List.of());
    List<Integer> planned = byLive.getOrDefault(false, List.of());
    int firstLive = scenario.faults().size() + leftOut.size() - live.size();
    if (position >= firstLive) {
      return OptionalInt.of(live.get(position - firstLive));
    }
    return position < planned.size() ? OptionalInt.of(planned.get(position)) : OptionalInt.empty();
  }

  /**
   * The {@code key=value} that takes some faults out, by their positions in {@link
   * Scenario#faults}.
   */
  public static String settingWithout(Scenario scenario, Collection<Integer> positions) {
    List<Integer> leftOut = leftOut(scenario);
    OptionalInt entry =
        positions.size() == 1 && leftOut.isEmpty()
            ? entryOf(scenario, positions.iterator().next())
            : OptionalInt.empty();
    // A drawn target depends on the position of its entry, so no entry before it may go.
    if (entry.isPresent()
        && entries(scenario).stream()
            .skip(entry.getAsInt() + 1L)
            .noneMatch(later -> settingsOf(later).isGiven(FaultKeys.TIER))) {
      return RunKeys.FAULTS.path() + "." + entry.getAsInt() + "=" + ListOverrides.REMOVED;
    }
    return Stream.concat(leftOut.stream(), positions.stream().map(kept -> amongAll(kept, leftOut)))
        .sorted()
        .map(String::valueOf)
        .collect(Collectors.joining(",", RunKeys.WITHOUT_FAULTS.path() + "=[", "]"));
  }

  /** The positions that {@code without-faults} names, in order. */
  private static List<Integer> leftOut(Scenario scenario) {
    Config text = textOf(scenario);
    String key = RunKeys.WITHOUT_FAULTS.path();
    return text.hasPath(key)
        ? RunKeys.WITHOUT_FAULTS.parser().apply(text.getAnyRef(key).toString()).stream()
            .distinct()
            .sorted()
            .toList()
        : List.of();
  }

  private static int amongAll(int kept, List<Integer> leftOut) {
    int position = kept;
    for (int gone : leftOut) {
      position += gone <= position ? 1 : 0;
    }
    return position;
  }

  /** The value that a key has in the resolved scenario, if it has one that is no block or list. */
  public static Optional<String> valueOf(Scenario scenario, String key) {
    Config text = textOf(scenario);
    return text.hasPath(key)
            && !(text.getAnyRef(key) instanceof Map<?, ?> || text.getAnyRef(key) instanceof List<?>)
        ? Optional.of(text.getString(key))
        : Optional.empty();
  }

  /** What runs on what, in a few words, from the values of a scenario's keys. */
  public static String subjectOf(Function<String, Optional<String>> valueOf) {
    return Stream.of(
                "workload.model",
                "workload.model.own-value",
                "workload.op",
                "workload.pattern",
                "workload.type")
            .flatMap(key -> valueOf.apply(key).stream())
            .findFirst()
            .orElse("jobs")
        + " on "
        + valueOf.apply("cluster.preset").orElse("a cluster");
  }

  /** The scenario with more faults, each of which is written as an entry of its list. */
  public static Scenario withFaults(Scenario scenario, List<String> faults) {
    List<ConfigObject> entries = entries(scenario);
    faults.forEach(fault -> entries.add(Hocon.parse(new TextFile(PLACE, fault)).root()));
    return withEntries(scenario, entries);
  }

  /** The scenario that ends by itself where a run of this one was cancelled. */
  public static Scenario stopAt(Scenario scenario, long ps) {
    return ScenarioReader.read(
        scenario.source(),
        List.of(RunKeys.STOP_AT.path() + "=" + exactly(Math.max(ps, NANOSECOND_PS))));
  }

  /** The scenario without some faults, by their positions in {@link Scenario#faults}. */
  public static Scenario without(Scenario scenario, Collection<Integer> positions) {
    return ScenarioReader.read(scenario.source(), List.of(settingWithout(scenario, positions)));
  }

  /**
   * The scenario without the faults that were injected and, if it was {@code cancelled}, without
   * its time to stop.
   */
  public static Scenario unsteered(Scenario scenario, boolean cancelled) {
    Scenario planned =
        withEntries(
            scenario,
            entries(scenario).stream()
                .filter(entry -> !FaultReader.isLive(settingsOf(entry)))
                .toList());
    return cancelled ? replace(planned, List.of(RunKeys.STOP_AT), Map.of()) : planned;
  }

  /** The same scenario with an empty list of faults, and without the fabric's state. */
  public static Scenario withoutFaults(Scenario scenario) {
    return ScenarioReader.read(
        scenario.source(),
        textOf(scenario)
            .withoutPath(RunKeys.WITHOUT_FAULTS.path())
            .withoutPath(RunKeys.FAULTS.path())
            .withoutPath(STATE),
        List.of());
  }

  /**
   * The scenario's text without the keys that say only what happens when, and for how long it is
   * run.
   */
  public static ScenarioSource sourceOfMachineAndJobs(Scenario scenario) {
    Config text =
        textOf(scenario)
            .withoutPath(RunKeys.FAULTS.path())
            .withoutPath(RunKeys.WITHOUT_FAULTS.path())
            .withoutPath(STATE)
            .withoutPath("engine")
            .withoutPath("campaign");
    for (WorkloadReader reader : WorkloadReaders.ALL) {
      for (Key<?> key : reader.schedulingKeys()) {
        text = text.withoutPath(key.path());
      }
    }
    return new ScenarioSource(
        scenario.source().name(),
        text.root().render(ConfigRenderOptions.concise()),
        scenario.source().files().stream()
            .filter(file -> !file.name().equals(StateReader.SAVED_NAME))
            .toList());
  }

  /** The scenario without some keys, and with new values for others. A value is plain text. */
  public static Scenario replace(
      Scenario scenario, List<Key<?>> removed, Map<Key<?>, String> values) {
    Config text = textOf(scenario);
    for (Key<?> key : removed) {
      text = text.withoutPath(key.path());
    }
    for (Map.Entry<Key<?>, String> value : values.entrySet()) {
      text = text.withValue(value.getKey().path(), ConfigValueFactory.fromAnyRef(value.getValue()));
    }
    return ScenarioReader.read(scenario.source(), text, List.of());
  }

  /**
   * The scenario with links between leaves and spines that have long been dead, and GPUs that have
   * long been slow: as many as asked for, or as the cluster has.
   */
  public static Scenario withLastingFaults(
      Scenario scenario, int deadLinks, int slowGpus, double speed) {
    Topology topology = scenario.cluster().topology();
    int firstLeaf = topology.first(DeviceKind.LEAF);
    long uplinks =
        IntStream.range(firstLeaf, firstLeaf + topology.count(DeviceKind.LEAF))
            .boxed()
            .flatMap(topology::links)
            .filter(link -> topology.kind(link.peer()) == DeviceKind.SPINE)
            .limit(deadLinks)
            .count();
    List<ConfigObject> entries = entries(scenario);
    if (uplinks > 0) {
      entries.add(
          settled("type = link-down, target { tier = leaf-spine, count = " + uplinks + " }"));
    }
    if (slowGpus > 0) {
      entries.add(
          settled(
              "type = gpu-slow, to = "
                  + speed
                  + ", target { tier = gpu, count = "
                  + Math.min(slowGpus, topology.gpus())
                  + " }"));
    }
    return withEntries(scenario, entries);
  }

  private static ConfigObject settled(String fault) {
    return Hocon.parse(new TextFile(PLACE, "at = 0, settled = on, " + fault)).root();
  }

  private static long soonAfter(long ps) {
    return (ps / NANOSECOND_PS + 1) * NANOSECOND_PS;
  }

  private static Config with(ConfigObject entry, Key<Time> key, long ps) {
    return entry.toConfig().withValue(key.path(), ConfigValueFactory.fromAnyRef(exactly(ps)));
  }

  private static String exactly(long ps) {
    return BigDecimal.valueOf(ps, 6).stripTrailingZeros().toPlainString() + "us";
  }

  private static Settings settingsOf(ConfigObject entry) {
    return new Settings(FaultKeys.SCHEMA, PLACE, List.of(entry.toConfig()));
  }

  private static List<ConfigObject> entries(Scenario scenario) {
    return new ArrayList<>(textOf(scenario).getObjectList(RunKeys.FAULTS.path()));
  }

  private static Scenario withEntries(Scenario scenario, List<ConfigObject> entries) {
    return ScenarioReader.read(
        scenario.source(),
        textOf(scenario).withValue(RunKeys.FAULTS.path(), ConfigValueFactory.fromIterable(entries)),
        List.of());
  }

  private static Config textOf(Scenario scenario) {
    return Hocon.parse(new TextFile(scenario.source().name(), scenario.source().text()));
  }
}
