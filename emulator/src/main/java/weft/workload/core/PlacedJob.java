package weft.workload.core;

import com.google.common.collect.ContiguousSet;
import java.util.List;
import weft.scenario.spec.WorkloadSpec;
import weft.units.Time;

/**
 * The latest attempt at one job of a run. A run with a single workload has a list of one.
 *
 * @param name empty for a single workload
 * @param ranks for each of its own ranks, the rank that it is in the run
 * @param gpus the GPU of each
 * @param earlier its attempts that have stalled
 * @param failedPs when it was given up; never, if it was not
 */
public record PlacedJob(
    String name,
    WorkloadSpec spec,
    Workload workload,
    List<Integer> ranks,
    List<Integer> gpus,
    long startPs,
    List<EndedAttempt> earlier,
    long failedPs) {
  /** A workload that has the run to itself. */
  public static PlacedJob alone(
      WorkloadSpec spec,
      Workload workload,
      List<Integer> gpus,
      long startPs,
      List<EndedAttempt> earlier) {
    return new PlacedJob(
        "",
        spec,
        workload,
        ContiguousSet.closedOpen(0, gpus.size()).asList(),
        gpus,
        startPs,
        earlier,
        Time.NEVER_PS);
  }

  public boolean failed() {
    return failedPs != Time.NEVER_PS;
  }

  public PlacedJob startingAt(long ps) {
    return new PlacedJob(name, spec, workload, ranks, gpus, ps, earlier, failedPs);
  }

  public PlacedJob failedAt(long ps) {
    return new PlacedJob(name, spec, workload, ranks, gpus, startPs, earlier, ps);
  }

  /** Its rounds, for a caller that knows that it has some. */
  public Scripted scripted() {
    return workload.scripted().orElseThrow();
  }
}
