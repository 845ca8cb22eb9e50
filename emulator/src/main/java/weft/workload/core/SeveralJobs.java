package weft.workload.core;

import java.util.BitSet;
import java.util.List;

/** A workload of jobs that stall, restart and fail each by itself. Its ranks are the GPUs. */
public interface SeveralJobs {
  /** The GPUs that belong to any job, also to one that has ended. */
  BitSet heldGpus();

  /** The same jobs, after one starts again. */
  Workload restarted(int job, EndedAttempt ended, List<Integer> gpus, long startPs);

  /** The same jobs, after one has been given up. */
  Workload failed(int job, long atPs);
}
