package example;

import java.util.List;
import weft.api.Emulator;
import weft.api.Experiment;
import weft.api.RunResult;

/** Sets the two extensions against what Weft has. */
public final class Compare {
  private Compare() {}

  public static void main(String[] args) {
    Experiment sum =
        Experiment.ofText(
            """
            cluster  { preset = fat-tree, gpus = 16 }
            workload { type = collective, op = all-reduce, size = 16KiB }
            """);
    Experiment incast =
        Experiment.ofText(
            """
            cluster  { preset = fat-tree, gpus = 16 }
            workload { type = flows, pattern = incast, size = 8MB }
            """);
    try (Emulator emulator = Emulator.start()) {
      for (String algorithm : List.of("ring", "recursive-doubling")) {
        RunResult result = emulator.run(sum.with("workload.algorithm", algorithm));
        System.out.printf("%s: %.0f us%n", algorithm, result.timeUs());
      }
      for (String control : List.of("none", "halving-window")) {
        RunResult result = emulator.run(incast.with("network.congestion-control", control));
        System.out.printf("%s: %.0f pauses%n", control, result.number("network.pfc_pauses"));
      }
    }
  }
}
