package weft.analysis.run;

import com.google.common.base.Strings;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.engine.recovery.Allocation;
import weft.engine.recovery.Attempt;
import weft.engine.recovery.AttemptEnd;
import weft.engine.recovery.UsableGpus;
import weft.event.FaultImpacts;
import weft.fault.CircuitTimeline;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.fault.HealthTimeline;
import weft.input.Words;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.units.Time;

/** What became of each fault in a run. Times after the run's end are left out. */
record FaultTimeline(
    Scenario scenario,
    List<Allocation> allocations,
    List<FaultImpacts.Impact> impacts,
    long endPs) {
  List<Result.FaultReport> reports() {
    Map<Integer, List<FaultImpacts.Impact>> byFault =
        impacts.stream().collect(Collectors.groupingBy(FaultImpacts.Impact::fault));
    return IntStream.range(0, scenario.faults().size())
        .mapToObj(
            index -> report(scenario.faults().get(index), byFault.getOrDefault(index, List.of())))
        .toList();
  }

  private Result.FaultReport report(Fault fault, List<FaultImpacts.Impact> own) {
    RecoverySpec recovery = scenario.recovery();
    BitSet gpus = new BitSet();
    own.forEach(impact -> gpus.or(BitSet.valueOf(impact.gpus())));
    if (fault.atPs() <= endPs) {
      fault.target().gpus().forEach(gpus::set);
    }
    // A switch that reduces is an end of traffic too. Its number is above those of the GPUs.
    int ranksAffected = gpus.get(0, scenario.cluster().topology().gpus()).cardinality();
    boolean cuts = fault.type().cutsLinks();
    boolean drains = fault.type() == FaultType.DRAIN;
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
    long reroutedPs =
        drains
            ? leftPs(fault)
            : cuts && !nvlinkOnly ? fault.atPs() + recovery.convergedAfterPs() : detectedPs;
    long lostBytes = own.stream().mapToLong(FaultImpacts.Impact::lostBytes).sum();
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
                .map(CircuitTimeline.Change::readyPs)
                .orElse(Time.NEVER_PS)),
        micros(fault.endPs()),
        micros(recoveredPs(fault, own, lostBytes, detectedPs)),
        lostBytes,
        ranksAffected,
        null,
        null,
        null,
        null,
        Strings.emptyToNull(fault.target().state()));
  }

  /**
   * When the last lost byte arrived, the job restarted, or a slow or storming part was repaired.
   */
  private long recoveredPs(
      Fault fault, List<FaultImpacts.Impact> own, long lostBytes, long detectedPs) {
    if (killedRank(fault) || own.stream().mapToLong(FaultImpacts.Impact::openGaps).sum() > 0) {
      return successorOf(fault).map(Attempt::startPs).orElse(Time.NEVER_PS);
    }
    long mendedPs = own.stream().mapToLong(FaultImpacts.Impact::recoveredPs).max().orElse(0);
    if (fault.type().cutsLinks()) {
      return mendedPs > 0
          ? mendedPs
          : lostBytes > 0 ? Time.NEVER_PS : Math.min(detectedPs, fault.endPs());
    }
    return mendedPs > 0 ? mendedPs : fault.endPs();
  }

  /** The allocation of each job that was under way when a fault struck, or else its first. */
  private Collection<Allocation> struckBy(Fault fault) {
    Map<Integer, Allocation> byJob = new TreeMap<>();
    allocations.forEach(
        allocation ->
            byJob.merge(
                allocation.job(),
                allocation,
                (before, later) -> later.startPs() <= Math.max(0, fault.atPs()) ? later : before));
    return byJob.values();
  }

  /** When the target of a drain was out of use; never, if a job could not do without it. */
  private long leftPs(Fault drain) {
    Topology topology = scenario.cluster().topology();
    BitSet usable =
        UsableGpus.at(
            scenario,
            new HealthTimeline(
                topology,
                scenario.faults().stream()
                    .filter(other -> other.type() == FaultType.DRAIN)
                    .toList()),
            drain.atPs());
    long leftPs = drain.atPs();
    for (Allocation allocation : struckBy(drain)) {
      if (!allocation.gpus().stream().allMatch(usable::get)) {
        leftPs = Math.max(leftPs, allocation.end().map(AttemptEnd::atPs).orElse(Time.NEVER_PS));
      }
    }
    return leftPs < drain.endPs() ? leftPs : Time.NEVER_PS;
  }

  private boolean killedRank(Fault fault) {
    return fault.type().killsGpus()
        && struckBy(fault).stream().anyMatch(allocation -> allocation.isHitBy(fault));
  }

  /** The first restart after the fault, of a job that it can have stalled. */
  private Optional<Attempt> successorOf(Fault fault) {
    boolean killed = killedRank(fault);
    return struckBy(fault).stream()
        .filter(struck -> !killed || struck.isHitBy(fault))
        .flatMap(
            struck ->
                allocations.stream()
                    .filter(
                        allocation ->
                            allocation.job() == struck.job()
                                && allocation.startPs() >= struck.startPs()))
        .flatMap(allocation -> allocation.restart().stream())
        .min(Comparator.comparingLong(Attempt::startPs));
  }

  private @Nullable Double micros(long ps) {
    return ps > endPs ? null : Math.max(0, ps) / 1e6;
  }
}
