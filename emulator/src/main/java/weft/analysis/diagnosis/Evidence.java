package weft.analysis.diagnosis;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.engine.path.CriticalPath;
import weft.engine.path.PortRow;
import weft.event.BusyMeters;
import weft.event.FaultImpacts;
import weft.event.TrafficCounters;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.workload.core.WorkloadEvidence;

/**
 * What a finished run has counted of one job.
 *
 * @param computePs what a rank computed on average, at full speed
 * @param outagesPs for each fault: from when it struck until what it had lost was made good
 * @param stallCostsPs for each fault that stalled the job: the work that was lost, and the wait for
 *     a restart
 * @param bookedDelaysPs in a run that reused times, what each fault added to the rounds
 * @param busiestNvLinkPs 0 if that is not known of this job
 * @param ports those of the fabric, and those at its edge that lead to or from the job
 */
public record Evidence(
    Scenario scenario,
    long startPs,
    long endPs,
    boolean completed,
    CriticalPath path,
    WorkloadEvidence workload,
    double computePs,
    long rewiringPs,
    TrafficCounters counters,
    long busiestNvLinkPs,
    BusyMeters meters,
    List<PortRow> ports,
    List<FaultImpacts.Impact> impacts,
    List<Long> outagesPs,
    Map<Integer, Long> stallCostsPs,
    Optional<List<Long>> bookedDelaysPs) {

  Topology topology() {
    return scenario.cluster().topology();
  }

  long timePs() {
    return endPs - startPs;
  }

  /** True if the port's link is attached to a source or a sink of traffic. */
  boolean isAtEdge(PortRow row) {
    return Math.min(row.device(), row.peer()) < topology().gpus()
        || Math.max(row.device(), row.peer()) >= topology().first(DeviceKind.STORAGE);
  }

  /** The median time that a GPU's link needs for its bytes. */
  long typicalEdgePs() {
    long[] allPs =
        ports.stream().filter(this::isAtEdge).mapToLong(PortRow::healthyBusyPs).sorted().toArray();
    return allPs.length == 0 ? 0 : allPs[allPs.length / 2];
  }
}
