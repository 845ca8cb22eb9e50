package weft.scenario.read;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValueFactory;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weft.fault.Fault;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.input.Words;
import weft.scenario.keys.Keys;
import weft.scenario.spec.Scenario;
import weft.settings.Hocon;
import weft.settings.Key;
import weft.settings.Settings;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.units.Time;
import weft.workload.training.ParallelLayout;

/** Changes to a scenario. Those for a run that is under way alter nothing that has happened. */
public final class ScenarioEdits {
  private static final String PLACE = "fault";
  private static final long NANOSECOND_PS = 1000;

  private ScenarioEdits() {}

  /** Adds a fault. Without {@code at} it happens just after {@code nowPs}. */
  public static Scenario inject(Scenario scenario, String fault, long nowPs) {
    Config entry = Hocon.parse(new TextFile(PLACE, fault));
    Settings given = settingsOf(entry.root());
    if (!given.isGiven(FaultReader.AT)) {
      entry = with(entry.root(), FaultReader.AT, soonAfter(nowPs));
    } else if (nowPs > 0 && given.get(FaultReader.AT).ps() <= nowPs) {
      throw given.refuse(
          FaultReader.AT,
          "the run has already reached "
              + new Time(nowPs)
              + "; give a later time, or none for now");
    }
    List<ConfigObject> entries = entries(scenario);
    entries.add(
        entry.withValue(FaultReader.LIVE.path(), ConfigValueFactory.fromAnyRef("on")).root());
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
    Map<Boolean, List<Integer>> byLive =
        IntStream.range(0, entries.size())
            .boxed()
            .collect(
                Collectors.partitioningBy(
                    index -> FaultReader.isLive(settingsOf(entries.get(index)))));
    List<Integer> live = byLive.getOrDefault(true, List.of());
    int firstLive = scenario.faults().size() - live.size();
    int index =
        position >= firstLive
            ? live.get(position - firstLive)
            : byLive.getOrDefault(false, List.of()).get(position);
    long lastedPs = Math.max(NANOSECOND_PS, soonAfter(nowPs) - fault.atPs());
    entries.set(index, with(entries.get(index), FaultReader.FOR, lastedPs).root());
    return withEntries(scenario, entries);
  }

  /** The scenario that ends by itself where a run of this one was cancelled. */
  public static Scenario stopAt(Scenario scenario, long ps) {
    return ScenarioReader.read(
        scenario.source(),
        List.of(Keys.STOP_AT.path() + "=" + exactly(Math.max(ps, NANOSECOND_PS))));
  }

  /** The same training job with fewer data-parallel copies, each with the batch that it had. */
  public static Scenario withCopies(Scenario scenario, ParallelLayout layout, int copies) {
    return ScenarioReader.read(
        scenario.source(),
        textOf(scenario).withoutPath("workload.micro-batches").withoutPath("workload.global-batch"),
        List.of("workload.micro-batches=" + layout.microBatches(), "workload.dp=" + copies));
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
    return new Settings(FaultReader.SCHEMA, PLACE, List.of(entry.toConfig()));
  }

  private static List<ConfigObject> entries(Scenario scenario) {
    return new ArrayList<>(textOf(scenario).getObjectList(Keys.FAULTS.path()));
  }

  private static Scenario withEntries(Scenario scenario, List<ConfigObject> entries) {
    return ScenarioReader.read(
        scenario.source(),
        textOf(scenario).withValue(Keys.FAULTS.path(), ConfigValueFactory.fromIterable(entries)),
        List.of());
  }

  private static Config textOf(Scenario scenario) {
    return Hocon.parse(new TextFile(scenario.source().name(), scenario.source().text()));
  }
}
