package weft.e2e.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.e2e.support.Cli;
import weft.e2e.support.Needs;
import weft.e2e.support.Runs;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.experiment.run.ScenarioRunner;

/** Each kind of workload runs in the smallest heap that Weft accepts for it, and gives it back. */
@Order(11)
class MemoryTest {
  /** The parallel collector keeps a ninth of the heap back. */
  private static final double XMX_PER_USABLE_BYTE = 1.16;

  @TempDir private Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cluster.gpus = 256, engine.shortcuts = off, workload { type = collective, op = all-to-all,"
            + " size = 4MiB }",
        "cluster.gpus = 256, workload { type = flows, pattern = all-to-all, size = 1kB }",
        "cluster.gpus = 512, engine { shortcuts = off, stop-at = 30ms }, workload { type ="
            + " training, model = llama3-70b, sequence = 8192, tp = 8, pp = 4, global-batch = 256"
            + " }",
        "cluster.gpus = 256, workload { type = training, model = llama3-70b, sequence = 8192, tp ="
            + " 8, pp = 4, global-batch = 256 }",
        "cluster.gpus = 8, workload { type = serving, model = llama3-8b, requests { count = 40000,"
            + " rate = 500, prompt = 100, output = 10 } }"
      })
  void anAcceptedRunFits(String settings) throws Exception {
    String scenario = "cluster.preset = superpod-h100, " + settings;
    Files.writeString(folder.resolve("s.conf"), scenario);
    double neededBytes =
        Forecast.of(RunPlan.of(Runs.read(scenario, List.of()))).heapBytes()
            + Forecast.BYTES_PER_JVM;
    String heap = "-Xmx" + (long) (XMX_PER_USABLE_BYTE * neededBytes / (1 << 20)) + "m";

    assertThat(Cli.start(folder, heap, "run s.conf --out run").await().succeeded().out())
        .contains("Digest");
  }

  /** A sweep or a server does thousands of runs on one member. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "type = collective, op = all-reduce, size = 1MiB",
        "type = training, model = llama3-8b, sequence = 1024, tp = 8, global-batch = 2"
      })
  void aMemberKeepsNothingOfAFinishedRun(String workload) {
    WeakReference<RunPlan> plan =
        new WeakReference<>(
            new ScenarioRunner(Runs.MEMBER)
                .run(
                    Runs.read(
                        "cluster { preset = superpod-h100, gpus = 16 }, workload { "
                            + workload
                            + " }",
                        List.of()))
                .plan());
    Needs.soon()
        .pollInterval(Duration.ofSeconds(1))
        .until(
            () -> {
              System.gc();
              return plan.get() == null;
            });
  }
}
