package weft.e2e.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.e2e.support.Cli;

/** Real JVMs, started by the launcher. */
@Order(3)
class ClusterTest {
  private static final String CONGESTED =
      "run examples/permutation.conf --json --set workload.size=500kB";
  private static final String ENDLESS =
      "run examples/all-reduce.conf --json --workers 3 --set workload.repeat=forever --out run";

  @TempDir private Path folder;

  @Test
  void aCongestedRunIsTheSameOnAnyThreadsAndJvms() throws Exception {
    Cli single = Cli.weft(folder, CONGESTED + " --threads 1");
    assertThat(single.json().at("/network/pfc_pauses").asLong()).isGreaterThan(1000);
    assertThat(Cli.weft(folder, CONGESTED + " --threads 2").outsideEngine())
        .isEqualTo(single.outsideEngine());
    Cli spread = Cli.process(folder, CONGESTED + " --workers 4 --threads 1");
    assertThat(spread.outsideEngine()).isEqualTo(single.outsideEngine());
    assertThat(spread.json().at("/engine/jvms").asInt()).isEqualTo(4);
    assertThat(spread.json().at("/engine/actors").asInt()).isEqualTo(1024 + 320);
  }

  @Test
  void batchesOverArterysFrameAndLostOnesChangeNothing() throws Exception {
    // Over links of 20 us a round has some 30,000 chunks for the other JVM: over 2 MB.
    String run = CONGESTED + " --set cluster.link-latency=20us";
    assertThat(
            Cli.start(folder, "-Dweft.link.lose-every=7", run + " --workers 2")
                .await()
                .outsideEngine())
        .isEqualTo(Cli.weft(folder, run).outsideEngine());
  }

  @Test
  void colossusInMiniatureIsTheSameOnThreeJvms() throws Exception {
    String run =
        "run examples/colossus.conf --json --set cluster.gpus=1204 --set cluster.radix=32 --set"
            + " workload.size=16MiB --set workload.algorithm=hierarchical";
    assertThat(Cli.process(folder, run + " --workers 3").outsideEngine())
        .isEqualTo(Cli.weft(folder, run).outsideEngine());
  }

  @Test
  void anInterruptCancelsTheRunAndEndsTheWorkers() throws Exception {
    Cli.Started started = Cli.start(folder, "-Dweft.terminal=true", ENDLESS);
    List<ProcessHandle> workers = workersOf(started);
    // The JVM treats this signal as it does Ctrl-C, which a process in the background is born
    // ignoring.
    workers.forEach(ProcessHandle::destroy);
    started.process().destroy();
    Cli cli = started.await();
    assertThat(cli.status()).isEqualTo(130);
    assertThat(cli.json().get("status").asText()).isEqualTo("cancelled");
    assertThat(folder.resolve("run/result.json")).exists();
    assertThat(workers).noneMatch(ProcessHandle::isAlive);
  }

  @Test
  void workersDoNotOutliveAKilledRun() throws Exception {
    Cli.Started started = Cli.start(folder, "-Dweft.terminal=true", ENDLESS);
    List<ProcessHandle> workers = workersOf(started);
    started.process().destroyForcibly();
    for (ProcessHandle worker : workers) {
      assertThat(worker.onExit()).succeedsWithin(Duration.ofSeconds(60));
    }
    assertThat(folder.resolve("run")).doesNotExist();
  }

  @Test
  void aRunSurvivesTheDeathOfAWorker() throws Exception {
    String run = "run examples/all-reduce.conf --json --set workload.repeat=2";
    Cli.Started started =
        Cli.start(folder, "-Dweft.terminal=true", run + " --workers 3 --set engine.pace=2000");
    workersOf(started).get(0).destroyForcibly();
    Cli cli = started.await();
    assertThat(cli.err()).contains("was lost");
    assertThat(cli.json().at("/engine/jvms").asInt()).isEqualTo(2);
    assertThat(cli.outsideEngine()).isEqualTo(Cli.weft(folder, run).outsideEngine());
  }

  /** The workers, once the progress bar shows that the run is under way. */
  private static List<ProcessHandle> workersOf(Cli.Started started)
      throws IOException, InterruptedException {
    while (!Files.readString(started.err()).contains(" at ") && started.process().isAlive()) {
      Thread.sleep(100);
    }
    List<ProcessHandle> workers = started.process().children().toList();
    assertThat(workers).hasSize(2);
    return workers;
  }

  @Test
  void aCutLinkAndARestartAreTheSameOnTwoJvms() throws Exception {
    for (String run :
        List.of(
            "run examples/permutation.conf --json --set cluster.gpus=128 --set"
                + " faults=[{at=20us,type=link-down,target=\"leaf/0:spine/0\"}]",
            "run examples/node-failure.conf --json --set recovery.policy=shrink --baseline"
                + " --set workload.repeat=4")) {
      JsonNode single = Cli.weft(folder, run).outsideEngine();
      assertThat(single.at("/bytes/dropped").asLong()).isPositive();
      assertThat(Cli.process(folder, run + " --workers 2").outsideEngine()).isEqualTo(single);
    }
  }
}
