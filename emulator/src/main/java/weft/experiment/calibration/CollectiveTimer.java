package weft.experiment.calibration;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import weft.analysis.result.Result;
import weft.engine.plan.ReusePlan;
import weft.experiment.run.ScenarioRunner;
import weft.runtime.control.Member;
import weft.scenario.spec.Scenario;
import weft.workload.collective.CollectivePlan;
import weft.workload.collective.CollectiveReport;

/** Emulates many collectives on one member. */
public final class CollectiveTimer {
  private final Member member;
  private final Map<List<Object>, Double> knownUs = new ConcurrentHashMap<>();

  private final Multiset<String> warnings = ConcurrentHashMultiset.create();
  private final AtomicInteger runs = new AtomicInteger();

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
                        "engine.round-hops=0",
                        "engine.excerpt-hops=" + ReusePlan.WHOLE_HOPS))
            .scenario());
  }

  /** The emulated time of each measurement, under overrides of NCCL's costs. */
  public double[] timesUs(List<Measurement> measurements, List<String> settings) {
    return measurements.parallelStream()
        .mapToDouble(row -> rememberedUs(row.collective(), settings))
        .toArray();
  }

  /** The time of one operation in any scenario of a collective. */
  public double timeUs(Scenario scenario) {
    return Objects.requireNonNull(
        completed(scenario).workload().as(CollectiveReport.class).timeUs());
  }

  /** The result of any scenario, however it ends. */
  public Result run(Scenario scenario) {
    runs.incrementAndGet();
    warnings.addAll(Set.copyOf(scenario.warnings()));
    return new ScenarioRunner(member).run(scenario).result();
  }

  /** What all its scenarios so far have warned of, such as a setting that none has read. */
  public List<String> commonWarnings() {
    return warnings.elementSet().stream()
        .filter(warning -> warnings.count(warning) == runs.get())
        .sorted()
        .toList();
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

  /**
   * Costs act only through NCCL's choice and its kernel, so most changes of one cost leave most
   * times as they were.
   */
  private double rememberedUs(CollectiveCase one, List<String> costs) {
    Scenario scenario = one.with(costs).scenario();
    List<Object> key = List.of(one, scenario.engine(), CollectivePlan.of(scenario).nccl());
    Double known = scenario.engine().shortcuts() ? knownUs.get(key) : null;
    double timeUs = known == null ? timeUs(scenario) : known;
    knownUs.put(key, timeUs);
    return timeUs;
  }
}
