package weft.server.live;

import com.google.common.math.LongMath;
import java.math.RoundingMode;
import java.util.Comparator;
import java.util.Optional;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.input.Words;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.topology.Medium;
import weft.topology.Topology;

/** A job that does nothing: since when, on what, and what will happen at the end of the wait. */
public record Hang(double sinceUs, String on, double untilUs, String then) {
  /** After a loss, a job that is idle for so many times the detection waits for a timeout. */
  private static final int DETECTIONS = 3;

  private record Retry(long number, long atPs, boolean backsOff) {
    String why(RecoverySpec recovery) {
      return backsOff
          ? ": NVLink waits twice as long after each retry that fails"
          : ": what it lost is sent again only after a timeout of " + recovery.timeout();
    }

    /** A retry that has failed over the fabric will fail again, until a repair. */
    boolean isWorthAwaiting() {
      return number == 1 || backsOff;
    }
  }

  /**
   * Present if nothing has been delivered or computed for long, since a fault that stops traffic.
   */
  static Optional<Hang> of(Scenario scenario, Snapshot now, long sincePs) {
    RecoverySpec recovery = scenario.recovery();
    long patiencePs =
        now.counters().droppedBytes > 0
            ? Math.min(recovery.timeout().ps(), DETECTIONS * recovery.detection().ps())
            : recovery.timeout().ps();
    if (scenario.workload().goesOnThroughFaults() || now.nowPs() - sincePs <= patiencePs) {
      return Optional.empty();
    }
    // A fault that is over may have lost something that only a timeout brings back.
    return scenario.faults().stream()
        .filter(fault -> fault.atPs() >= 0 || now.nowPs() - sincePs > recovery.timeout().ps())
        .filter(
            fault ->
                fault.atPs() <= now.nowPs()
                    && !fault.type().slowsLinks()
                    && fault.type() != FaultType.DRAIN
                    && fault.endPs() >= sincePs - patiencePs)
        .max(
            Comparator.<Fault, Boolean>comparing(fault -> fault.type().killsGpus())
                .thenComparingLong(Fault::atPs))
        .map(
            fault ->
                on(fault, recovery, nextTry(scenario, fault, sincePs, now.nowPs()), now, sincePs));
  }

  private static Hang on(
      Fault fault, RecoverySpec recovery, Retry retry, Snapshot now, long sincePs) {
    String name = Words.of(fault.type()) + " on " + fault.target().name();
    long nowPs = now.nowPs();
    if (now.ranks().restartPs() > nowPs) {
      return new Hang(
          sincePs / 1e6, name, now.ranks().restartPs() / 1e6, "the job will start again");
    }
    long deadlinePs = Math.max(sincePs, now.ranks().restartPs()) + recovery.watchdog().ps();

    boolean repaired = fault.endPs() <= nowPs;
    if (!fault.type().killsGpus()
        && !repaired
        && fault.endPs() < Math.min(deadlinePs, retry.atPs)) {
      return new Hang(sincePs / 1e6, name, fault.endPs() / 1e6, "the fault will end");
    }
    if (!fault.type().killsGpus()
        && retry.number <= recovery.retries()
        && retry.atPs < deadlinePs
        && (repaired || retry.isWorthAwaiting())) {
      return new Hang(
          sincePs / 1e6,
          name + (repaired ? ", which is repaired" : "") + retry.why(recovery),
          retry.atPs / 1e6,
          "the senders will try again");
    }
    boolean restarts = recovery.policy() != RecoverySpec.Policy.ABORT;
    return new Hang(
        sincePs / 1e6,
        name
            + (fault.type().killsGpus()
                ? ", whose ranks no repair brings back"
                : repaired ? ", which was repaired after a connection had run out of retries" : ""),
        (deadlinePs + (restarts ? recovery.restart().ps() : 0)) / 1e6,
        restarts ? "the job will start again" : "the watchdog will end the job");
  }

  /**
   * The fabric's senders try again after each timeout. NVLink's begin after the detection, and back
   * off.
   */
  private static Retry nextTry(Scenario scenario, Fault fault, long sincePs, long nowPs) {
    RecoverySpec recovery = scenario.recovery();
    Topology topology = scenario.cluster().topology();
    if (fault.target().cables().stream()
        .anyMatch(
            cable -> topology.plugged(cable.device(), cable.port()).medium() == Medium.FABRIC)) {
      long number = (nowPs - sincePs) / recovery.timeout().ps() + 1;
      return new Retry(number, sincePs + number * recovery.timeout().ps(), false);
    }
    long firstPs = Math.max(1, recovery.detection().ps());
    int number = LongMath.log2((nowPs - sincePs) / firstPs + 1, RoundingMode.FLOOR) + 1;
    return new Retry(number, sincePs + firstPs * ((1L << number) - 1), true);
  }
}
