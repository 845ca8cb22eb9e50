package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import weft.analysis.run.FinishedRun;
import weft.bench.ContendedScenario;
import weft.bench.ReuseBenchmark;
import weft.bench.Yardstick;
import weft.e2e.support.Runs;
import weft.scenario.spec.Scenario;

/** A sample of {@code tests/bench reuse}, held to its limits. */
@Order(6)
class DrawnContentionTest {
  private static final int CASES = 10;

  @Test
  @Tag("draws")
  void reuseAgreesWithTheWholeRuns() {
    Function<Scenario, FinishedRun> run = scenario -> Runs.finish(scenario, 1);
    List<ReuseBenchmark.Outcome> outcomes =
        LongStream.rangeClosed(1, CASES)
            .parallel()
            .mapToObj(
                seed -> {
                  ContendedScenario drawn = ContendedScenario.of(seed, List.of(64));
                  return ReuseBenchmark.Outcome.of(
                      seed, drawn, Yardstick.of(drawn, run), List.of(), run);
                })
            .toList();

    assertThat(outcomes)
        .allSatisfy(
            each -> {
              assertThat(each.whole().hasStatusesOf(each.figures())).isTrue();
              assertThat(each.worstError()).isLessThan(0.06).isLessThan(each.auditError() + 0.03);
              assertThat(each.whole().tierError(each.figures())).isLessThan(0.01);
            });
    assertThat(
            outcomes.stream()
                .flatMapToDouble(ReuseBenchmark.Outcome::errors)
                .average()
                .orElseThrow())
        .isLessThan(0.02);
    assertThat(outcomes)
        .filteredOn(each -> each.engine().chunkHops() < each.whole().chunkHops())
        .hasSizeGreaterThanOrEqualTo(CASES / 2);
  }
}
