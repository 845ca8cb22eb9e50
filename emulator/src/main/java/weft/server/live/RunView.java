package weft.server.live;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.engine.plan.RunPlan;
import weft.fault.HealthTimeline;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.WorkloadReport;

/** What the page and the metrics show of a run. */
public final class RunView {
  private static final int FAULTS_SHOWN = 200;

  /** An injection happens within this long of the time that the run stands at. */
  private static final long AT_ONCE_PS = 1000;

  private final LiveRun run;

  /** What the page polls for. {@code moments} are the times for which the map has been kept. */
  public record Update(
      RunStatus run,
      @Nullable ChartPoint latest,
      List<ChartPoint> frames,
      List<Recording.RunEvent> events,
      List<FaultView> faults,
      List<PortLoads.HotPort> hotPorts,
      List<String> warnings,
      @Nullable Hang hang,
      List<Double> moments) {}

  /**
   * What does not change while a run goes on, and what its result falls short by.
   *
   * @param pace as its scenario has it
   * @param needsPace whether it would use up the clock at once without one
   * @param names what an imported fabric's operator calls Weft's devices
   */
  public record Facts(
      double pace,
      boolean needsPace,
      boolean reusesTimes,
      boolean hasFiles,
      Map<String, String> names,
      @Nullable String shortcoming) {}

  public Facts facts() {
    Scenario scenario = run.scenario();
    boolean endless =
        !run.status().over()
            && !scenario.workload().ends()
            && RunPlan.of(scenario).isEndlessReuse();
    Optional<WorkloadReport> report =
        run.status().digest() == null ? Optional.empty() : run.result().workload().report();
    return new Facts(
        scenario.engine().pace(),
        endless,
        scenario.engine().shortcuts(),
        !scenario.source().files().isEmpty(),
        scenario.cluster().imported().aliases().shown(),
        report
            .flatMap(own -> own.shortcoming(scenario.cluster().gpuMemoryBytes()))
            .map(WorkloadReport.Shortcoming::reason)
            .orElse(null));
  }

  RunView(LiveRun run) {
    this.run = run;
  }

  /** The temperature of its hottest rack now. */
  public double hottestC() {
    Scenario scenario = run.scenario();
    return scenario.cluster().energy().thermal().hottestC(scenario.faults(), run.nowPs());
  }

  public List<FaultView> faults() {
    return IntStream.range(0, run.scenario().faults().size()).mapToObj(this::fault).toList();
  }

  /** The frames after one, and everything else as it is now. */
  public Update update(long afterFrame) {
    List<FaultView> faults = faults();
    Telemetry telemetry = run.telemetry();
    return new Update(
        run.status(),
        telemetry.latest(),
        telemetry.framesAfter(afterFrame),
        telemetry.events(),
        faults.subList(Math.max(0, faults.size() - FAULTS_SHOWN), faults.size()),
        telemetry.hotPorts(),
        run.scenario().warnings(),
        hang().orElse(null),
        telemetry.momentsUs());
  }

  /** The map as it is now, or as it was kept for an earlier time. */
  public FabricMap map(Optional<Double> atUs) {
    Scenario scenario = run.scenario();

    return new FabricMap(
        scenario,
        new HealthTimeline(scenario.cluster().topology(), scenario.faults()),
        atUs.map(run.telemetry()::portLoadsAt).orElseGet(run.telemetry()::portLoads),
        atUs.map(us -> Time.ofMicros(us).ps()).orElse(run.nowPs() + AT_ONCE_PS));
  }

  FaultView fault(int number) {
    return FaultView.of(run.scenario(), number, run.nowPs() + AT_ONCE_PS);
  }

  Optional<Hang> hang() {
    return run.status().over()
        ? Optional.empty()
        : Hang.of(
            run.scenario(),
            run.telemetry().totals(),
            Time.ofMicros(run.telemetry().lastWorkUs()).ps());
  }
}
