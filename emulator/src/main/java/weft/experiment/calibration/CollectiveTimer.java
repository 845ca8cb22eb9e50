package weft.experiment.calibration;

import java.util.List;
import java.util.Objects;
import weft.analysis.result.Result;
import weft.engine.plan.ReusePlan;
import weft.experiment.run.ScenarioRunner;
import weft.runtime.control.Member;
import weft.scenario.spec.Scenario;
import weft.workload.collective.CollectiveReport;

/** Emulates many collectives on one member. */
public final class CollectiveTimer {
  private final Member member;

  public CollectiveTimer(Member member) {
    this.member = member;
  }

  /**
   * The time of one operation, as the mean of {@code iterations} run back to back. With shortcuts
   * on, its time is reused however small it is.
   */
  public double timeUs(CollectiveCase one, int iterations) {
    return timeUs(
        one.with(
                iterations == 1
                    ? List.of()
                    : List.of(
                        "workload.repeat=" + iterations,
                        "engine.whole-hops=0",
                        "engine.excerpt-hops=" + ReusePlan.WHOLE_HOPS))
            .scenario());
  }

  /** The emulated time of each measurement, under further overrides. */
  public double[] timesUs(List<Measurement> measurements, List<String> settings) {
    return measurements.parallelStream()
        .mapToDouble(row -> timeUs(row.collective().with(settings).scenario()))
        .toArray();
  }

  /** The time of one operation in any scenario of a collective. */
  public double timeUs(Scenario scenario) {
    return Objects.requireNonNull(
        completed(scenario).workload().as(CollectiveReport.class).timeUs());
  }

  /** The result of any scenario, however it ends. */
  public Result run(Scenario scenario) {
    return new ScenarioRunner(member).run(scenario).result();
  }

  /** The result of a scenario that has to complete. */
  public Result completed(Scenario scenario) {
    Result result = run(scenario);
    if (!result.status().equals(Result.COMPLETED)) {
      throw new Unfinished(String.valueOf(result.reason()));
    }
    return result;
  }

  /** A collective that did not complete, under the faults that the user gave it. */
  public static final class Unfinished extends RuntimeException {
    private static final long serialVersionUID = 1;

    Unfinished(String reason) {
      super(reason);
    }
  }
}
