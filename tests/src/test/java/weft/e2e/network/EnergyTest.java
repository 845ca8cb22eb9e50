package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import org.junit.jupiter.api.Test;
import weft.analysis.result.Result;
import weft.e2e.support.Runs;
import weft.output.text.Datasheet;
import weft.scenario.spec.Scenario;

class EnergyTest {
  private static final String STEPS =
      "cluster { preset = superpod-h100, gpus = 64, nodes-per-rack = 4 }\n"
          + "workload { type = collective, op = all-reduce, size = 1MiB, algorithm = hierarchical,"
          + " compute = 1s, repeat = 30 }";

  @Test
  void aLinkSpendsItsPicojoulesOnEveryBitItCarries() {
    Result result =
        Runs.runFlows(
            "0->127 start 0 size 40960000",
            "cluster.idle-share.network=0",
            "cluster.pj-per-bit.optical=20");
    assertThat(result.energy().joulesByPart().get("fabric_links"))
        .isCloseTo(6 * 10_000 * 4160 * 8 * 20e-12, withinPercentage(0.5));
  }

  @Test
  void aRunThatOnlyComputesCostsForEachFlopAboutWhatTheDatasheetSays() {
    Scenario scenario = Runs.read(STEPS, List.of(), "cluster.idle-share.network=1");
    Datasheet sheet = Datasheet.of(scenario.cluster());
    Result.Energy energy = Runs.finish(scenario, 1).result().energy();
    assertThat(energy.meanKw()).isCloseTo(sheet.powerKw(), withinPercentage(0.1));
    assertThat(energy.facilityJoules())
        .isCloseTo(1.2 * 30 * sheet.powerKw() * 1000, withinPercentage(0.1));
    double usdPerSecond =
        sheet.powerKw() / 3600 * 1.2 * 0.08 + sheet.capexUsd() / (4 * 365.25 * 86_400);
    assertThat(List.of(energy.usdPerExaflop(), sheet.usdPerExaflop()))
        .allSatisfy(
            usd ->
                assertThat(usd)
                    .isCloseTo(usdPerSecond / (64 * 989e12 * 0.4) * 1e18, withinPercentage(0.1)));
  }

  @Test
  void aBatterySmoothsTheSwingAsFarAsItsPowerAllows() {
    String text =
        STEPS
            + "\n"
            + "workload { size = 1GiB, compute = 10ms, repeat = 4 }, cluster { gpus = 8,"
            + " battery.kwh = 1 }";
    Result.Energy strong = Runs.run(text).energy();
    assertThat(strong.swingKw()).isCloseTo(8 * 1.19 * 0.7, withinPercentage(5));
    assertThat(strong.battery().gridSwingKw()).isLessThan(strong.swingKw() / 100);
    assertThat(Runs.run(text, "cluster.battery.kw=1").energy().battery().gridSwingKw())
        .isCloseTo(strong.swingKw() - 2, withinPercentage(2));
  }

  @Test
  void aRackWithoutCoolingHeatsUpAndOnlyThenThrottles() {
    double warmingS = (92 - 65) * 400 / 1190.0;
    Result brief =
        Runs.run(STEPS, "faults=[{at = 2s, type = cooling-down, target = rack/1, for = 5s}]");
    assertThat(brief.timeUs()).isEqualTo(Runs.run(STEPS).timeUs());
    assertThat(brief.energy().hottestC()).isCloseTo(65 + 27 * 5 / warmingS, within(0.01));
    assertThat(brief.faults().get(0).throttledUs()).isNull();

    Result lasting = Runs.run(STEPS, "faults=[{at = 2s, type = cooling-down, target = rack/1}]");
    assertThat(lasting.faults().get(0).throttledUs() / 1e6).isCloseTo(2 + warmingS, within(1e-3));
    assertThat(lasting.timeUs() / 1e6).isCloseTo(12 + 18 * 2, within(0.1));
    assertThat(lasting.energy().hottestC()).isEqualTo(92);
  }

  @Test
  void aRackThatIsStillWarmThrottlesSooner() {
    Result result =
        Runs.run(
            STEPS,
            "faults=[{at = 0, type = cooling-down, target = rack/0, for = 8s}, {at = 9s, type ="
                + " cooling-down, target = rack/0}, {at = 9s, type = cooling-down, target ="
                + " rack/1}]");
    assertThat(result.faults().get(1).throttledUs())
        .isBetween(9e6, result.faults().get(2).throttledUs() - 7e6);
  }
}
