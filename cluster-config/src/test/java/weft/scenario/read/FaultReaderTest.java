package weft.scenario.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.fault.FaultType;
import weft.fault.HealthTimeline;
import weft.fault.Target;
import weft.input.BadInputException;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;

class FaultReaderTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "type = link-down, target = \"leaf/0:spine/0\" | 2 | 0",
        "type = link-down, target = \"Spine/0 : Leaf/0#1\" | 1 | 0",
        "type = link-down, target = \"gpu/0:nvswitch/3\" | 5 | 0",
        "type = link-down, target = gpu/9 | 1 | 0",
        "type = switch-down, target = spine/3 | 64 | 0",
        "type = node-down, target = rack/1 | 160 | 32",
        "type = cooling-down, target = node/127 | 40 | 8",
        "type = link-down, target { tier = leaf-spine, fraction = 0.01 } | 10 | 0",
        "type = gpu-down, target { tier = gpu, count = 3 } | 15 | 3"
      })
  void targetsResolveToLinksAndGpus(String fault, int cables, int gpus) {
    Scenario scenario = read("at = 1ms, " + fault);
    Target target = scenario.faults().get(0).target();
    assertThat(target.cables()).hasSize(cables).doesNotHaveDuplicates();
    assertThat(target.gpus()).hasSize(gpus);
    assertThat(ScenarioReader.read(scenario.source(), List.of()).faults())
        .isEqualTo(scenario.faults());
    assertThat(ScenarioEdits.withoutFaults(scenario).faults()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "at = 0, type = switch-down, target = spine/16 | f.conf:3: target: there is no spine/16:"
            + " the cluster has spine/0 to spine/15",
        "at = 0, type = node-down, target = rack/32 | rack/0 to rack/31",
        "at = 0, type = switch-down, target = core/0 | the cluster has no core",
        "at = 0, type = link-down, target = \"gpu/1:leaf/0\" | gpu/1 has links to nvswitch/0 ..."
            + " nvswitch/3 and leaf/1",
        "at = 0, type = link-down, target = \"leaf/0:spine/0#2\" | #0 to #1",
        "at = 0, type = link-down, target = spin/0 | did you mean \"spine\"?",
        "at = 0, type = node-down, target = leaf/0 | node-down cannot strike a leaf",
        "at = 0, type = link-down, target { tier = spine-core, count = 1 } | has nothing in this"
            + " cluster",
        "at = 0, type = link-down, target { tier = leaf, fration = 1 } | did you mean"
            + " \"target.fraction\"?",
        "at = 0, type = link-degrade, target = gpu/0 | f.conf:3: \"to\" is missing",
        "at = 5, type = link-down, target = gpu/0 | has no unit",
        "at = 0, type = link-flap, target = gpu/0, period = 1us, for = 1h | over the limit of"
            + " 100,000"
      })
  void aFaultThatCannotHappenIsRefused(String fault, String message) {
    assertThatThrownBy(() -> read(fault))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(message);
  }

  @Test
  void aFlappingLinkIsDownForHalfOfEachPeriod() {
    Scenario scenario =
        read("at = 10ns, type = link-flap, target = gpu/0, period = 20ns, for = 45ns");
    HealthTimeline health = new HealthTimeline(scenario.cluster().topology(), scenario.faults());
    assertThat(health.changesPs(FaultType::cutsLinks))
        .containsExactly(10_000, 20_000, 30_000, 40_000, 50_000, 55_000);
    assertThat(
            LongStream.of(9_999, 10_000, 20_000, 54_999, 55_000)
                .mapToObj(ps -> health.down(0, 0, ps)))
        .containsExactly(false, true, false, true, false);
  }

  private static Scenario read(String fault) {
    return ScenarioReader.read(
        new ScenarioSource(
            "f.conf",
            "cluster.preset = superpod-h100, workload.type = none\n"
                + "faults = [\n"
                + "{ "
                + fault
                + " }\n]",
            List.of()),
        List.of());
  }
}
