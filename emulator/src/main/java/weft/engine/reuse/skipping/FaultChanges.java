package weft.engine.reuse.skipping;

import com.google.common.math.LongMath;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import weft.fault.Fault;
import weft.fault.HealthTimeline;
import weft.scenario.spec.RecoverySpec;
import weft.scenario.spec.Scenario;
import weft.units.Time;

/**
 * The times at which the faults change what traffic meets: as they come and go, and as devices
 * notice.
 */
record FaultChanges(List<Fault> faults, RecoverySpec recovery, List<Long> circuitsPs) {
  static FaultChanges of(Scenario scenario, List<Fault> faults) {
    return new FaultChanges(
        faults,
        scenario.recovery(),
        new HealthTimeline(scenario.cluster().topology(), faults)
            .circuits().stream()
                .flatMap(circuits -> circuits.changesPs().boxed())
                .collect(Collectors.toCollection(ArrayList::new)));
  }

  /** The first after a time; never, if there is none. */
  long nextPs(long afterPs) {
    return faults.stream()
        .flatMapToLong(
            fault ->
                delaysPs(fault)
                    .map(
                        delayPs ->
                            LongMath.saturatedAdd(fault.nextChangePs(afterPs - delayPs), delayPs)))
        .reduce(
            circuitsPs.stream().filter(ps -> ps > afterPs).findFirst().orElse(Time.NEVER_PS),
            Math::min);
  }

  /** The faults that routes have to allow for at a time. */
  List<Fault> activeAt(long ps) {
    return faults.stream().filter(fault -> fault.activeAt(ps)).toList();
  }

  /** Whether routes may go down and up again at a time, so that any round can end in a deadlock. */
  boolean bouncesAt(long ps) {
    return recovery.localRepair() == RecoverySpec.LocalRepair.BOUNCE
        && faults.stream()
            .anyMatch(
                fault ->
                    fault.type().cutsLinks()
                        && fault.nextChangePs(ps - recovery.convergedAfterPs()) <= ps);
  }

  private LongStream delaysPs(Fault fault) {
    return fault.type().cutsLinks()
        ? LongStream.of(
            0,
            recovery.detection().ps(),
            recovery.repairedLocallyAfterPs(),
            recovery.convergedAfterPs())
        : LongStream.of(0, recovery.detection().ps());
  }
}
