package weft.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.util.DoubleSummaryStatistics;
import org.junit.jupiter.api.Test;
import weft.e2e.support.Runs;
import weft.experiment.run.ScenarioRunner;
import weft.validation.ReferenceCase;

/**
 * Holds the transports to the results of the HPCC authors' ns-3 and of Ultra Ethernet's simulator.
 */
class ReferenceAgreementTest {
  private final ScenarioRunner runner = new ScenarioRunner(Runs.MEMBER);

  /** The web search trace takes most of a minute, and is left to {@code tests/validate}. */
  @Test
  void roceAgreesWithNs3() throws IOException {
    DoubleSummaryStatistics errors = new DoubleSummaryStatistics();
    for (ReferenceCase one :
        ReferenceCase.ofNs3(
            Runs.sharedData("references/ns3/results.csv"), Runs.sharedData("hpcc/fat.txt"))) {
      if (!one.name().startsWith("websearch")) {
        ReferenceCase.Outcome exact = runWithin(one, 9.5);
        errors.accept(Math.abs(exact.meanUs() / one.meanUs() - 1));
        errors.accept(Math.abs(exact.tailUs() / one.tailUs() - 1));
        assertThat(exact.count())
            .as("pauses of %s", one)
            .isBetween(one.count() / 2, one.count() * 2);
      }
    }
    assertThat(errors.getAverage()).isPositive().isLessThan(0.023);
  }

  @Test
  void ultraEthernetAgreesWithItsSimulator() throws IOException {
    for (ReferenceCase one : ReferenceCase.ofUec(Runs.sharedData("references/uec/results.csv"))) {
      ReferenceCase.Outcome exact = runWithin(one, 5);
      assertThat((double) exact.count())
          .as("resent packets of %s", one)
          .isCloseTo((double) one.count(), within(0.25 * Math.max(1000, one.count())));
    }
  }

  private ReferenceCase.Outcome runWithin(ReferenceCase one, double percent) {
    ReferenceCase.Outcome exact = one.run(runner, true);
    ReferenceCase.Outcome auto = one.run(runner, false);
    assertThat(exact.meanUs())
        .as("mean of %s", one)
        .isCloseTo(one.meanUs(), withinPercentage(percent));
    assertThat(exact.tailUs())
        .as("tail of %s", one)
        .isCloseTo(one.tailUs(), withinPercentage(percent));
    assertThat(auto.meanUs())
        .as("auto's mean of %s", one)
        .isCloseTo(exact.meanUs(), withinPercentage(10));
    assertThat(auto.tailUs())
        .as("auto's tail of %s", one)
        .isCloseTo(exact.tailUs(), withinPercentage(10));
    return exact;
  }
}
