package weft.e2e.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.analysis.result.JobScore;
import weft.analysis.result.Result;
import weft.e2e.support.Cli;
import weft.e2e.support.Runs;

/** Parts that are taken out of use by plan. */
class MaintenanceTest {
  private static final String FABRIC =
      "cluster { preset = superpod-h100, gpus = 32, radix = 8, rails = 1, tiers = 2 }, workload {"
          + " type = collective, op = all-to-all, size = 4MiB, repeat = 3 }";

  @TempDir private Path folder;

  @Test
  void eachWaveLosesNothingAndKeepsItsBoundAndOneMoreBreaksIt() throws IOException {
    JsonNode waves =
        Cli.weft(folder, "drain examples/maintenance.conf --tier spine --max-slowdown 1.05 --json")
            .succeeded()
            .json()
            .get("waves");
    List<List<String>> targets =
        Streams.stream(waves)
            .map(wave -> Streams.stream(wave.get("targets")).map(JsonNode::asText).toList())
            .toList();
    assertThat(targets.stream().flatMap(List::stream))
        .containsExactlyInAnyOrder("spine/0", "spine/1", "spine/2", "spine/3");
    for (int at = 0; at < targets.size(); at++) {
      assertThat(slowdownWithout(targets.get(at)))
          .isLessThanOrEqualTo(1.05)
          .isCloseTo(waves.get(at).get("slowdown").asDouble(), within(1e-5));
    }
    assertThat(
            slowdownWithout(
                Lists.asList(targets.get(1).get(0), targets.get(0).toArray(String[]::new))))
        .isGreaterThan(1.05);
  }

  @Test
  void aLeafThatAJobNeedsCannotBeDrained() {
    Cli done = Cli.weft(folder, "drain examples/incident.conf --tier leaf");
    assertThat(done.status()).isEqualTo(3);
    assertThat(done.out()).containsPattern("ib-leaf-01 +a job cannot do without it");
  }

  @ParameterizedTest
  @CsvSource({"infiniband, spine/0", "roce, spine/0", "roce, leaf/0:spine/0", "uec, spine/1"})
  void aDrainUnderTrafficLosesNoByte(String profile, String target) {
    Result result =
        Runs.run(
            FABRIC,
            "network.profile=" + profile,
            "faults=[{at=100us,for=150us,type=drain,target=\"" + target + "\"}]");
    assertThat(result.status()).isEqualTo(Result.COMPLETED);
    assertThat(result.faults().get(0).bytesLost()).isZero();
    if (!profile.equals("uec")) {
      assertThat(result.bytes().dropped()).isZero();
    }
  }

  @Test
  void aJobLeavesADrainedNodeForASpareWithoutLoss() {
    Result result =
        Runs.run(
            FABRIC,
            "recovery.policy=spare",
            "recovery.restart=1ms",
            "faults=[{at=100us,type=drain,target=node/0}]");
    assertThat(result.status()).isEqualTo(Result.COMPLETED);
    assertThat(result.restarts()).hasSize(1);
    assertThat(result.bytes().dropped() + result.bytes().inFlight()).isZero();
  }

  private static double slowdownWithout(List<String> targets) {
    Result drained =
        Runs.example(
            "maintenance",
            targets.stream()
                .map(target -> "{at=0,type=drain,target=" + target + "}")
                .collect(Collectors.joining(",", "faults=[", "]")));
    assertThat(drained.bytes().dropped()).isZero();
    return Streams.zip(
            JobScore.of(drained).stream(),
            JobScore.of(Runs.example("maintenance")).stream(),
            JobScore::slowdownFrom)
        .reduce(0.0, Math::max);
  }
}
