package weft.e2e.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.e2e.support.Cli;
import weft.e2e.support.Runs;
import weft.topology.DeviceKind;
import weft.topology.Topology;

/** Optical switches above the pods, and prices by the part. */
class NextClusterTest {
  private static final String PODS =
      "cluster { preset = superpod-h100, gpus = 128, radix = 16, rails = 1, pod-gpus = 32,"
          + " leaf-gpus = 8, top-tier = ocs }, workload { type = collective, op = all-gather, size"
          + " = 32MiB, algorithm = ring }";

  @TempDir private Path folder;

  @Test
  void circuitsFollowTheRingAndReuseAgrees() {
    FinishedRun run = Runs.finish(Runs.read(PODS, List.of()), 1);
    Topology topology = run.plan().topology();
    assertThat(topology.count(DeviceKind.CORE)).isZero();
    assertThat(run.ports().filter(port -> topology.kind(port.device()) == DeviceKind.OCS))
        .isNotEmpty();
    assertThat(run.result().timeUs())
        .isCloseTo(Runs.run(PODS, "cluster.top-tier=packet").timeUs(), withinPercentage(5));
    assertThat(Runs.run(PODS, "engine.whole-hops=0", "engine.round-hops=0").timeUs())
        .isCloseTo(run.result().timeUs(), withinPercentage(3));
  }

  @Test
  void theCircuitsAreSetAgainAfterAFailure() {
    Result result = Runs.example("optical-core");
    assertThat(result.status()).isEqualTo(Result.COMPLETED);
    assertThat(result.reconfigurations())
        .singleElement()
        .extracting(Result.Reconfiguration::change)
        .isEqualTo("after the loss of ocs/0");
  }

  @Test
  void thePartsAddUpAndEachChoiceOfCablesHasItsPrice() throws IOException {
    JsonNode plain = topo("--bom parts.csv");
    assertThat(
            Files.readAllLines(folder.resolve("parts.csv")).stream()
                .skip(1)
                .mapToDouble(line -> Double.parseDouble(line.split(",")[4]))
                .sum())
        .isCloseTo(plain.get("capex_usd").asDouble(), within(1.0));
    for (String cheaper : List.of("cluster.media.gpu-leaf=copper", "cluster.optics.twin-port=on")) {
      assertThat(topo("--set " + cheaper).get("network_usd").asDouble())
          .as(cheaper)
          .isLessThan(plain.get("network_usd").asDouble());
    }
    String planes = "--set cluster.planes=4 --set cluster.link-speed=100Gbps";
    assertThat(topo(planes + " --set cluster.optics.breakout=4").get("transceivers").asLong())
        .isEqualTo(topo(planes).get("transceivers").asLong() / 4);
  }

  private JsonNode topo(String options) throws IOException {
    return Cli.weft(
            folder, "topo examples/all-reduce.conf --json --set cluster.gpus=1024 " + options)
        .succeeded()
        .json();
  }
}
