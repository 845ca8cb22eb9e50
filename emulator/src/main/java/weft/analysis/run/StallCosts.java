package weft.analysis.run;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import weft.analysis.result.Result;
import weft.engine.recovery.Allocation;
import weft.engine.recovery.Attempt;
import weft.engine.recovery.AttemptEnd;
import weft.event.FaultImpacts;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.units.Time;

/** What the stalls of one job cost it, by the fault that began each. */
record StallCosts(List<Fault> faults, List<FaultImpacts.Impact> impacts, Verdict verdict) {
  /** From the last work that was kept until the restart, or the end. */
  Map<Integer, Long> byFaultPs(List<Allocation> allocations) {
    Map<Integer, Long> costsPs = new TreeMap<>();
    for (Allocation allocation : allocations) {
      Optional<AttemptEnd> end = allocation.end();
      long untilPs =
          Math.min(verdict.timePs(), allocation.next().map(Attempt::startPs).orElse(Time.NEVER_PS));
      if (end.map(own -> own.stalled()).orElse(verdict.status().equals(Result.CANCELLED))) {
        culpritOf(allocation, end.map(AttemptEnd::atPs).orElse(untilPs))
            .ifPresent(
                fault ->
                    costsPs.merge(
                        fault,
                        untilPs
                            - Math.max(
                                allocation.startPs(),
                                allocation.next().isPresent()
                                        && end.orElseThrow().reason() == AttemptEnd.Reason.STALL
                                    ? end.orElseThrow().reached().savedPs()
                                    : faults.get(fault).atPs()),
                        Long::sum));
      }
    }
    return costsPs;
  }

  /** The death of a rank leaves the losses of other faults unmended, so it comes before them. */
  private Optional<Integer> culpritOf(Allocation allocation, long endPs) {
    List<Integer> acting =
        IntStream.range(0, faults.size())
            .boxed()
            .filter(
                at ->
                    faults.get(at).atPs() <= endPs && faults.get(at).endPs() > allocation.startPs())
            .sorted(Comparator.comparingLong(at -> faults.get(at).atPs()))
            .toList();
    return acting.stream()
        .filter(at -> faults.get(at).type().killsGpus() && allocation.isHitBy(faults.get(at)))
        .findFirst()
        .or(
            () ->
                allocation
                    .end()
                    .flatMap(
                        stall ->
                            acting.stream()
                                .filter(this::leftGaps)
                                .findFirst()
                                .or(() -> strongestBrake(acting))));
  }

  private boolean leftGaps(int fault) {
    return !faults.get(fault).type().killsGpus()
        && impacts.stream()
                .filter(impact -> impact.fault() == fault)
                .mapToLong(FaultImpacts.Impact::openGaps)
                .sum()
            > 0;
  }

  /** A fault that loses nothing can still hold packets until their connection gives up. */
  private Optional<Integer> strongestBrake(List<Integer> acting) {
    return acting.stream()
        .filter(
            at ->
                faults.get(at).type().slowsLinks()
                    || faults.get(at).type() == FaultType.PAUSE_STORM)
        .min(
            Comparator.<Integer>comparingDouble(
                    at -> faults.get(at).type().slowsLinks() ? faults.get(at).level() : 0)
                .thenComparingLong(at -> -faults.get(at).endPs()));
  }
}
