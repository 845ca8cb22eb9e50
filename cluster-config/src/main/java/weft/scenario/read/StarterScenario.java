package weft.scenario.read;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.catalogue.Presets;
import weft.input.BadValueException;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.keys.NetworkKeys;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.settings.Key;
import weft.topology.Topology;

/** A first scenario for a preset, with comments on what to change. */
public final class StarterScenario {
  /** More than these take a while to run. */
  private static final int FEW_GPUS = 256;

  private static final String TEXT =
      """
      # %s
      #
      # Run this with "weft run FILE". A line that begins with # has no effect; those with a key show the
      # preset's own value. "weft keys" lists every key.

      cluster {
        preset = %s
      %s}

      network {
      %s}

      workload {
        type = collective
        op = all-reduce   # or all-gather, reduce-scatter, broadcast, reduce, all-to-all, send-recv
        size = 64MiB
        algorithm = auto  # or ring, tree, hierarchical and others
      }

      # In place of that workload, flows or a step of training:
      # workload { type = flows, pattern = permutation, size = 2MB }
      # workload { type = training, model = llama3-8b, sequence = 8192, global-batch = 64, tp = 4, zero = 3 }

      # Break something, and run with --baseline to see what it costs:
      # faults = [ { at = 100us, type = gpu-slow, target = "gpu/1", to = 0.5 } ]
      """;

  private StarterScenario() {}

  /** Refuses a name that is no preset's. */
  public static String scenario(String presetName) {
    String preset;
    try {
      preset = ClusterKeys.PRESET.parser().apply(presetName);
    } catch (BadValueException e) {
      throw e.at("weft init", "the preset");
    }
    Topology whole = read(preset, "").cluster().topology();
    String size =
        whole.gpus() <= FEW_GPUS
            ? "gpus = " + whole.gpus()
            : whole.isDirect()
                ? "shape = [4, 4, 4]"
                : "gpus = " + Math.max(1, 64 / whole.gpusPerNode()) * whole.gpusPerNode();
    Config used = ConfigFactory.parseString(read(preset, size).source().text());
    return TEXT.formatted(
        Presets.describe(preset),
        preset,
        "  "
            + size
            + "\n"
            + hints(
                used,
                ClusterKeys.LINK_SPEED,
                ClusterKeys.LINK_LATENCY,
                ClusterKeys.OVERSUBSCRIPTION,
                ClusterKeys.NVLINK_SPEED,
                ClusterKeys.TWISTED),
        hints(
            used,
            NetworkKeys.FLOW_CONTROL,
            NetworkKeys.ROUTING,
            NetworkKeys.CONGESTION_CONTROL,
            NetworkKeys.CHUNK));
  }

  private static Scenario read(String preset, String size) {
    return ScenarioReader.read(
        new ScenarioSource(
            "weft init",
            "cluster { preset = "
                + preset
                + "\n"
                + size
                + " }\nworkload { type = collective, op = all-reduce, size = 1 }",
            List.of()),
        List.of());
  }

  /** Only keys that have an effect on this machine. */
  private static String hints(Config used, Key<?>... keys) {
    return Stream.of(keys)
        .map(Key::path)
        .filter(used::hasPath)
        .map(
            path ->
                String.format(
                    "  # %-32s # %s\n",
                    path.substring(path.indexOf('.') + 1) + " = " + used.getString(path),
                    ScenarioSchema.ALL.takes(path)))
        .collect(Collectors.joining());
  }
}
