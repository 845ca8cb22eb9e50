package weft.server.live;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.fault.HealthTimeline;
import weft.input.Words;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.units.Time;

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

  /** A job that does nothing: since when, on what, and what happens at the end of the wait. */
  public record Hang(double sinceUs, String on, double untilUs, String then) {}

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

  /**
   * A job hangs if nothing has been delivered or computed since a fault that stops traffic, for
   * longer than a timeout.
   */
  Optional<Hang> hang() {
    Scenario scenario = run.scenario();
    RecoverySpec recovery = scenario.recovery();
    long nowPs = run.nowPs();
    long sincePs = Time.ofMicros(run.telemetry().lastWorkUs()).ps();
    if (run.status().over()
        || scenario.workload().goesOnThroughFaults()
        || Time.ofMicros(run.telemetry().sampledUs()).ps() - sincePs < recovery.timeout().ps()) {
      return Optional.empty();
    }
    long deadlinePs = sincePs + recovery.watchdog().ps();
    boolean restarts = recovery.policy() != RecoverySpec.Policy.ABORT;
    return scenario.faults().stream()
        .filter(
            fault ->
                fault.atPs() <= nowPs
                    && !fault.type().slowsLinks()
                    && fault.type() != FaultType.DRAIN
                    && fault.endPs() >= sincePs)
        .max(
            Comparator.<Fault, Boolean>comparing(fault -> fault.type().killsGpus())
                .thenComparingLong(Fault::atPs))
        .map(
            fault -> {
              String name = Words.of(fault.type()) + " on " + fault.target().name();
              boolean kills = fault.type().killsGpus();
              boolean mends = !kills && fault.endPs() > nowPs && fault.endPs() < deadlinePs;
              long untilPs =
                  mends ? fault.endPs() : deadlinePs + (restarts ? recovery.restart().ps() : 0);
              return new Hang(
                  sincePs / 1e6,
                  kills ? name + ", whose ranks no repair brings back" : name,
                  untilPs / 1e6,
                  mends
                      ? "the fault ends"
                      : restarts ? "the job has been restarted" : "the watchdog ends the job");
            });
  }
}
