package weft.result;

import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.event.Incidents;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.input.Words;
import weft.job.Attempt;
import weft.job.Job;
import weft.scenario.RecoverySpec;
import weft.scenario.Scenario;
import weft.units.Time;

/** What became of each fault in a run. Times after the run's end are left out. */
record FaultTimeline(Scenario scenario, Job job, List<Incidents.Toll> tolls, long endPs) {
  List<Result.FaultReport> reports() {
    Map<Integer, List<Incidents.Toll>> byFault =
        tolls.stream().collect(Collectors.groupingBy(Incidents.Toll::fault));
    return IntStream.range(0, scenario.faults().size())
        .mapToObj(
            index -> report(scenario.faults().get(index), byFault.getOrDefault(index, List.of())))
        .toList();
  }

  private Result.FaultReport report(Fault fault, List<Incidents.Toll> own) {
    RecoverySpec recovery = scenario.recovery();
    BitSet gpus = new BitSet();
    own.forEach(toll -> gpus.or(BitSet.valueOf(toll.gpus())));
    if (fault.atPs() <= endPs) {
      fault.target().gpus().forEach(gpus::set);
    }
    // Switches that sum are ends of traffic too, and have the higher numbers.
    int ranksAffected = gpus.get(0, scenario.cluster().topology().gpus()).cardinality();
    boolean cuts = fault.type().cutsLinks();
    boolean nvlinkOnly =
        fault.target().cables().stream()
            .allMatch(
                cable ->
                    scenario
                        .cluster()
                        .topology()
                        .plugged(cable.device(), cable.port())
                        .medium()
                        .isScaleUp());
    long detectedPs = cuts ? fault.atPs() + recovery.detection().ps() : Time.NEVER_PS;
    long reroutedPs = cuts && !nvlinkOnly ? fault.atPs() + recovery.convergedAfterPs() : detectedPs;
    long lostBytes = own.stream().mapToLong(Incidents.Toll::lostBytes).sum();
    return new Result.FaultReport(
        Words.of(fault.type()),
        fault.target().name(),
        micros(fault.atPs()),
        micros(detectedPs),
        micros(
            fault.type() == FaultType.COOLING_DOWN
                ? fault.nextChangePs(fault.atPs() - 1)
                : Time.NEVER_PS),
        micros(reroutedPs),
        micros(
            successorOf(fault)
                .filter(next -> killedRank(fault))
                .flatMap(Attempt::rewiring)
                .map(Attempt.Rewiring::readyPs)
                .orElse(Time.NEVER_PS)),
        micros(fault.endPs()),
        micros(recoveredPs(fault, own, lostBytes, detectedPs)),
        lostBytes,
        ranksAffected);
  }

  /**
   * When the last lost byte arrived, the job restarted, or a slow or storming part was repaired.
   */
  private long recoveredPs(Fault fault, List<Incidents.Toll> own, long lostBytes, long detectedPs) {
    if (killedRank(fault) || own.stream().mapToLong(Incidents.Toll::openGaps).sum() > 0) {
      return successorOf(fault).map(Attempt::startPs).orElse(Time.NEVER_PS);
    }
    long mendedPs = own.stream().mapToLong(Incidents.Toll::mendedPs).max().orElse(0);
    if (fault.type().cutsLinks()) {
      return mendedPs > 0
          ? mendedPs
          : lostBytes > 0 ? Time.NEVER_PS : Math.min(detectedPs, fault.endPs());
    }
    return mendedPs > 0 ? mendedPs : fault.endPs();
  }

  private Attempt struckBy(Fault fault) {
    return job.attempts().stream()
        .filter(attempt -> attempt.startPs() <= Math.max(0, fault.atPs()))
        .reduce((a, b) -> b)
        .orElseThrow();
  }

  private boolean killedRank(Fault fault) {
    return fault.type().killsGpus() && struckBy(fault).isStruckBy(fault);
  }

  /** The first restart after it. */
  private Optional<Attempt> successorOf(Fault fault) {
    return job.attempts().stream()
        .skip(struckBy(fault).number() + 1L)
        .filter(next -> !job.stalls().get(next.number() - 1).phaseOver())
        .findFirst();
  }

  private @Nullable Double micros(long ps) {
    return ps > endPs ? null : Math.max(0, ps) / 1e6;
  }
}
