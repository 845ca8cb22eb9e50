package weft.workload.core;

import java.util.Optional;
import weft.program.RankProgram;
import weft.scenario.spec.JobPhase;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.WorkloadSpec;
import weft.trace.Task;
import weft.transport.ChunkSizes;
import weft.workload.collective.CollectiveWorkload;
import weft.workload.collective.RankPlacement;
import weft.workload.flow.FlowWorkload;
import weft.workload.job.JobsWorkload;
import weft.workload.trace.TraceWorkload;

/** What the GPUs of a run do. */
public interface Workload {
  /**
   * The workload on some ranks, less the repetitions that are done. Refuses one that cannot be
   * carried out. Ranks that are {@code relocated} may be on any GPUs.
   */
  static Workload of(
      Scenario scenario, JobPhase phase, int ranks, long finishedBefore, boolean relocated) {
    if (phase.workload() instanceof WorkloadSpec.Collective) {
      return new CollectiveWorkload(
          phase,
          scenario,
          RankPlacement.whole(scenario.cluster().topology(), ranks, relocated),
          finishedBefore,
          Task.Skew.NONE);
    }
    if (phase.workload() instanceof WorkloadSpec.Recorded recorded) {
      return new TraceWorkload(scenario, recorded, relocated);
    }
    if (phase.workload() instanceof WorkloadSpec.Jobs jobs) {
      return new JobsWorkload(scenario, jobs);
    }
    WorkloadSpec.Flows flows = (WorkloadSpec.Flows) phase.workload();
    return new FlowWorkload(
        flows.among().apply(ranks), scenario.cluster().topology(), scenario.network().classes(), 0);
  }

  /** The program of one rank, which writes what it achieves into the journal. */
  RankProgram programFor(int rank, ProgressLog progress);

  /** What a switch does with chunks that are addressed to it. */
  default Optional<RankProgram> programForSwitch(int device) {
    return Optional.empty();
  }

  /** What the workload asks of the network, from a sample of its GPUs. */
  Demand demand();

  /** The largest chunks that it is to be sent in. */
  default ChunkSizes chunks(Scenario scenario, WorkloadSpec spec, Demand asked, int ranks) {
    return ChunkChoice.choose(scenario, spec, asked, ranks);
  }
}
