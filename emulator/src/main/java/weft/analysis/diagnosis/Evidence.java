package weft.analysis.diagnosis;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.engine.core.PortRow;
import weft.event.FaultImpacts;
import weft.event.TrafficCounters;
import weft.scenario.spec.Scenario;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.traffic.Flow;
import weft.workload.core.WorkloadEvidence;

/**
 * What a finished run has counted.
 *
 * @param idlePs when the flow or job that ended last was started
 * @param lastFlow the flow that ended last, between its GPUs, if flows are all that ran
 * @param computePs what a rank computed on average, at full speed
 * @param kernelPs what the software of a collective needs for its bytes, on links of any speed
 * @param streams whether a collective keeps all of its links busy at once
 * @param nicDuty the share of the time that this software keeps a NIC sending
 * @param outagesPs for each fault: from when it struck until what it had lost was made good
 * @param stallCostsPs for each fault that stalled the job: the work that was lost, and the wait for
 *     a restart
 * @param bookedDelaysPs in a run that reused times, what each fault added to the rounds
 * @param waitsPs what a training rank waited for on average, by {@code TimeSplit}'s names
 * @param cycle the switches round a deadlock, if there was one
 */
public record Evidence(
    Scenario scenario,
    long endPs,
    long idlePs,
    Optional<Flow> lastFlow,
    double computePs,
    WorkloadEvidence.ComputeOverlap computeOverlap,
    double kernelPs,
    boolean streams,
    double nicDuty,
    long rewiringPs,
    TrafficCounters counters,
    List<PortRow> ports,
    List<FaultImpacts.Impact> impacts,
    List<Long> outagesPs,
    Map<Integer, Long> stallCostsPs,
    Optional<List<Long>> bookedDelaysPs,
    Map<String, Double> waitsPs,
    List<String> cycle) {

  Topology topology() {
    return scenario.cluster().topology();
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

  String linkOf(PortRow row) {
    return topology().name(row.device()) + ":" + topology().name(row.peer());
  }
}
