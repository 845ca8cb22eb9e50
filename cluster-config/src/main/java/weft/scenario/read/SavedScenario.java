package weft.scenario.read;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.util.List;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.keys.NcclKeys;
import weft.scenario.keys.RunKeys;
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

  private SavedScenario() {}

  static boolean isOne(Config text) {
    return MARKS.stream().allMatch(key -> text.hasPath(key.path()));
  }

  static Config migrated(Config text) {
    return isOne(text) ? withPackedHosts(withoutLaunches(withRetries(text))) : text;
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
