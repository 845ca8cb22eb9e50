package weft.server.live;

import org.jspecify.annotations.Nullable;
import weft.fault.Fault;
import weft.input.Words;
import weft.scenario.spec.Scenario;
import weft.units.Time;

/**
 * One of a run's faults.
 *
 * @param number its position among them
 * @param endUs absent if it is never repaired
 * @param active whether it has begun and is not over
 * @param level the share of the speed that is left, or the rate of errors
 */
public record FaultView(
    int number,
    String type,
    String target,
    double atUs,
    @Nullable Double endUs,
    boolean active,
    @Nullable Double level) {
  static FaultView of(Scenario scenario, int number, long nowPs) {
    Fault fault = scenario.faults().get(number);
    return new FaultView(
        number,
        Words.of(fault.type()),
        fault.target().name(),
        Math.max(0, fault.atPs()) / 1e6,
        fault.endPs() == Time.NEVER_PS ? null : fault.endPs() / 1e6,
        fault.atPs() <= nowPs && nowPs < fault.endPs(),
        fault.level() > 0 ? fault.level() : null);
  }
}
