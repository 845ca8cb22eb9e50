package weft.workload;

import weft.program.RankProgram;
import weft.scenario.Scenario;
import weft.scenario.WorkloadSpec;

/** What the GPUs of a run do. */
public sealed interface Workload permits CollectiveWorkload, FlowWorkload {
  /**
   * The workload on some ranks, less the repetitions that are done. Refuses one that cannot be
   * carried out.
   */
  static Workload of(Scenario scenario, int ranks, long finishedBefore) {
    if (scenario.workload() instanceof WorkloadSpec.Collective collective) {
      return new CollectiveWorkload(collective, scenario, ranks, finishedBefore);
    }
    WorkloadSpec.Flows flows = (WorkloadSpec.Flows) scenario.workload();
    return new FlowWorkload(
        flows.among().apply(ranks), scenario.cluster().topology(), scenario.network().classes());
  }

  /** The program of one rank, which writes what it achieves into the journal. */
  RankProgram programFor(int rank, Journal journal);

  /** What the workload asks of the network, from a sample of its GPUs. */
  Demand demand();
}
