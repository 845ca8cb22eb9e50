package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;
import net.jqwik.api.lifecycle.AfterProperty;
import weft.analysis.result.Result;
import weft.bench.DrawnScenario;
import weft.bench.ReuseError;
import weft.e2e.support.Runs;
import weft.experiment.run.ScenarioRunner;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.Scenario;

/**
 * Compares reuse with the whole emulation on drawn scenarios. The limits are those that the manual
 * gives.
 */
class ReuseAgreesTest {
  private static final List<Integer> GPUS = List.of(32, 32, 32, 64, 64, 128, 256);

  private final List<DrawnScenario> scenarios = new ArrayList<>();

  @Tag("draws")
  @Property(tries = 15, seed = "1", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void aDrawnScenarioComesOutAlike(@ForAll long seed) {
    scenarios.add(DrawnScenario.of(seed, GPUS));
  }

  private static ReuseError checkedError(DrawnScenario drawn) {
    ReuseError error = ReuseError.of(drawn, new ScenarioRunner(Runs.MEMBER));

    assertThat(error.reused().engine().excerpts()).as("%s", drawn).isTrue();
    assertThat(error.whole().engine().excerpts()).as("%s", drawn).isNull();
    assertThat(error.reused().status()).as("%s", drawn).isEqualTo(error.whole().status());
    assertThat(Math.abs(error.timeError())).as("%s", drawn).isLessThan(0.15);
    if (error.whole().status().equals(Result.COMPLETED)) {
      assertThat(error.tierError()).as("%s", drawn).isLessThan(0.01);
      Scenario scenario = drawn.read();
      if (scenario.network().routing() == NetworkSpec.RoutingMode.ECMP
          && scenario.faults().stream().noneMatch(fault -> fault.type().cutsLinks())) {
        assertThat(error.portError()).as("%s", drawn).isLessThan(0.01);
      }
    }
    return error;
  }

  /**
   * A property's tries run one after another, so the drawn scenarios are run here, on all cores.
   */
  @AfterProperty
  void eachIsCloseAndOnAverageReuseSavesWork() {
    List<ReuseError> errors =
        scenarios.parallelStream().map(ReuseAgreesTest::checkedError).toList();
    assertThat(
            errors.stream()
                .mapToDouble(error -> Math.abs(error.timeError()))
                .average()
                .orElseThrow())
        .isLessThan(0.045);
    assertThat(
            errors.stream()
                .filter(
                    error ->
                        2 * error.reused().engine().chunkHops()
                            < error.whole().engine().chunkHops()))
        .hasSizeGreaterThan(errors.size() / 2);
  }
}
