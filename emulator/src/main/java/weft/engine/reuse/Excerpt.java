package weft.engine.reuse;

import java.util.BitSet;
import java.util.List;
import java.util.Map;
import weft.event.FaultImpacts;
import weft.event.TrafficCounters;
import weft.fault.Fault;
import weft.topology.Medium;

/**
 * Traffic that is emulated on its own, on an otherwise idle cluster.
 *
 * @param parts acts that meet in one stage, side by side
 * @param places the ranks that take part, by their place in a stage
 */
record Excerpt(List<Part> parts, BitSet places, List<Fault> faults, long startPs) {

  /** An act, repeated. A ring stops after {@code steps}. */
  record Part(Act act, int steps, int repetitions) {}

  /**
   * What came of an excerpt.
   *
   * @param takenPs for each part, until its last rank was done; infinite if one never was
   * @param teamsPs the same for the first part, by team
   * @param busyPs by medium, summed over the links
   * @param impacts they name a fault by its position in the excerpt
   */
  record Outcome(
      List<Double> takenPs,
      List<Double> teamsPs,
      TrafficCounters counters,
      Map<Medium, Double> busyPs,
      List<FaultImpacts.Impact> impacts,
      List<FaultImpacts.BrokenConnection> brokenConnections) {}
}
