package weft.workload;

import weft.program.RankProgram;
import weft.scenario.Scenario;
import weft.scenario.WorkloadSpec;

/** What the GPUs of a run do. */
public sealed interface Workload permits CollectiveWorkload, FlowWorkload {
  /** Refuses a workload that cannot be carried out. */
  static Workload of(Scenario scenario) {
    if (scenario.workload() instanceof WorkloadSpec.Collective collective) {
      return new CollectiveWorkload(collective, scenario);
    }
    return new FlowWorkload(
        (WorkloadSpec.Flows) scenario.workload(), scenario.cluster().topology());
  }

  /** The program of one GPU, which writes what it achieves into the journal. */
  RankProgram programFor(int gpu, Journal journal);

  /** What the workload asks of the network, from a sample of its GPUs. */
  Demand demand();
}
