package weft.scenario.read;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.input.BadInputException;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.keys.NcclKeys;
import weft.scenario.keys.RunKeys;
import weft.scenario.spec.Submission;
import weft.settings.Key;

/** The scenario that a run folder keeps, in which every key has its value. */
public final class SavedScenario {
  /** Every saved scenario has these, and nobody writes them all. */
  private static final List<Key<?>> MARKS =
      List.of(
          RunKeys.SEED,
          ClusterKeys.PRESET,
          ClusterKeys.LAUNCH_LATENCY,
          RunKeys.WATCHDOG,
          RunKeys.NIC_BYPASS,
          RunKeys.SHORTCUTS,
          RunKeys.PACE);

  private static final int MOST_TRIED = 40;

  private SavedScenario() {}

  static boolean isOne(Config text) {
    return MARKS.stream().allMatch(key -> text.hasPath(key.path()));
  }

  static Config migrated(Config text) {
    return isOne(text) ? withPackedHosts(withoutLaunches(withRetries(text))) : text;
  }

  /**
   * What a run's user chose, as far as its saved scenario shows that: the fewest lines that give
   * the same run. A scenario that is not a saved one is returned as it is.
   */
  public static Submission asChosen(Submission saved) {
    ScenarioReader.Draft draft = ScenarioReader.Draft.of(saved, List.of());
    return isOne(draft.text())
        ? new Submission(saved.name(), chosenIn(draft), saved.files())
        : saved;
  }

  /**
   * A key such as the preset only supplies defaults, which a saved scenario would override. So
   * overrides go over what was chosen.
   */
  static ScenarioReader.Draft beneath(ScenarioReader.Draft draft, List<String> overrides) {
    if (overrides.isEmpty() || !isOne(draft.text())) {
      return draft;
    }
    Config chosen;
    try {
      chosen = draft.with(chosenIn(draft)).text();
    } catch (BadInputException e) {
      // The overrides may mend it. If not, the error comes again.
      return draft;
    }
    // The sizes of a model from a file are saved under its key.
    boolean newModel =
        overrides.stream()
            .anyMatch(override -> override.matches("(?is)\\s*workload\\.model\\s*=\\s*[^{\\s].*"));
    return new ScenarioReader.Draft(
        draft.name(), newModel ? chosen.withoutPath("workload.model") : chosen, draft.folder());
  }

  private static String chosenIn(ScenarioReader.Draft saved) {
    List<String> lines = new ArrayList<>();
    String whole =
        ScenarioReader.read(saved, List.of(), settings -> lines.addAll(settings.renderChosen()))
            .source()
            .text();
    Set<String> reached = Set.copyOf(resolved(saved, lines).lines().toList());
    lines.addAll(
        0,
        whole
            .lines()
            .filter(
                line ->
                    isValue(line)
                        && !lines.contains(line)
                        && (!reached.contains(line) || isAlwaysChosen(line)))
            .toList());
    if (!resolved(saved, lines).equals(whole)) {
      return whole;
    }
    // Some values are worked out from others, and have no default to show that.
    for (String line :
        lines.stream()
            .filter(each -> isValue(each) && !isAlwaysChosen(each))
            .limit(MOST_TRIED)
            .toList()) {
      if (resolved(saved, lines.stream().filter(other -> !other.equals(line)).toList())
          .equals(whole)) {
        lines.remove(line);
      }
    }
    List<String> order = whole.lines().toList();
    return lines.stream()
        .sorted(Comparator.comparingInt(line -> isValue(line) ? order.indexOf(line) : order.size()))
        .collect(Collectors.joining("\n", "", "\n"));
  }

  /** Empty if they are no scenario. */
  private static String resolved(ScenarioReader.Draft saved, List<String> lines) {
    try {
      return ScenarioReader.read(saved.with(String.join("\n", lines)), List.of(), settings -> {})
          .source()
          .text();
    } catch (BadInputException e) {
      return "";
    }
  }

  /** A list of blocks takes several lines. */
  private static boolean isValue(String line) {
    return Character.isLetter(line.charAt(0)) && !line.endsWith("[");
  }

  /** Another machine is meant to have as many GPUs. */
  private static boolean isAlwaysChosen(String line) {
    return Stream.of(ClusterKeys.PRESET, ClusterKeys.GPUS)
        .anyMatch(key -> line.startsWith(key.path() + " "));
  }

  private static Config withRetries(Config text) {
    String retries = NcclKeys.NCCL_IB_RETRY_CNT.path();
    return text.hasPath(retries) && !text.getValue(retries).unwrapped().toString().matches("[0-7]")
        ? text.withValue(RunKeys.RETRIES.path(), text.getValue(retries)).withoutPath(retries)
        : text;
  }

  /** A saved training job that names no time for launches had none, and gradients of 16 bits. */
  private static Config withoutLaunches(Config text) {
    return text.hasPath("workload.zero") && !text.hasPath(ClusterKeys.LAYER_LAUNCH.path())
        ? text.withFallback(
            ConfigFactory.parseString(
                "cluster { layer-launch = 0, expert-launch = 0 }, workload.gradient-precision ="
                    + " bf16"))
        : text;
  }

  /** A saved cluster file that names no layout had its hosts packed into nodes. */
  private static Config withPackedHosts(Config text) {
    return text.hasPath(ClusterKeys.CLUSTER_FILE.path())
        ? text.withFallback(ConfigFactory.parseString("cluster.hosts = packed"))
        : text;
  }
}
