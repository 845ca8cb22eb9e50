package weft.analysis.diagnosis;

import java.util.List;
import weft.event.FaultImpacts;
import weft.fault.Fault;
import weft.fault.FaultType;

/**
 * What each fault cost where the critical path was not followed: in a stall, in a run that reused
 * times, or before the logs begin.
 */
record FaultEstimates(Evidence run) {
  double offPathPs(int number) {
    Long stallPs = run.stallCostsPs().get(number);
    if (stallPs != null) {
      return stallPs;
    }
    if (run.bookedDelaysPs().isPresent()) {
      return run.bookedDelaysPs().get().get(number);
    }
    Fault fault = run.scenario().faults().get(number);
    long fromPs = Math.max(run.startPs(), fault.onsetPs());
    long toPs =
        Math.min(
            run.endPs(),
            Math.max(
                fault.type().cutsLinks() ? 0 : fault.endPs(),
                fromPs + run.outagesPs().get(number)));
    long onPathPs =
        Math.max(0, Math.min(toPs, run.path().toPs()) - Math.max(fromPs, run.path().fromPs()));
    // Flows do not wait for each other, so only the last one's path counts.
    return toPs <= fromPs || run.workload().lastFlow().isPresent()
        ? 0
        : wholePs(number, toPs - fromPs) * (1 - (double) onPathPs / (toPs - fromPs));
  }

  private double wholePs(int number, long lastedPs) {
    Fault fault = run.scenario().faults().get(number);
    List<FaultImpacts.Impact> impacts =
        run.impacts().stream().filter(impact -> impact.fault() == number).toList();
    if (fault.type().slowsLinks()) {
      return (double)
          impacts.stream()
              .mapToLong(
                  impact ->
                      impact.computeDelayPs()
                          + Math.max(impact.fabricDelayPs(), impact.scaleUpDelayPs()))
              .max()
              .orElse(0);
    }
    boolean lost = impacts.stream().anyMatch(impact -> impact.lostBytes() > 0);
    return fault.type() == FaultType.PAUSE_STORM || (lost && !fault.type().killsGpus())
        ? (double) lastedPs
        : 0;
  }
}
