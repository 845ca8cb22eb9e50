package weft.workload.progress;

import java.util.List;

/** What became of the jobs of a replay that had begun by some time. */
public record ReplayLog(List<JobRun> jobs, List<Interference> pairs) {
  /**
   * One job's time on its GPUs.
   *
   * @param job its position among the replay's
   * @param steps with the share that it did of its last
   * @param alonePs what those steps would take on the same GPUs with the other jobs idle
   * @param wellPlacedPs what they would take packed onto an idle, healthy cluster
   */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  public record JobRun(
      int job,
      int[] gpus,
      String status,
      long startPs,
      long endPs,
      double steps,
      double alonePs,
      double wellPlacedPs) {}

  /**
   * What one job did to another while they shared links.
   *
   * @param slowdown of the victim's steps, had only these two run
   * @param measured whether the two were timed by themselves; otherwise the slowdown is the
   *     culprit's share of the victim's whole delay
   * @param lostPs the culprit's share of the time that the victim lost to all others
   * @param device with {@code port}, where their loads met most
   */
  public record Interference(
      int victim,
      int culprit,
      double overlapPs,
      double slowdown,
      boolean measured,
      double lostPs,
      int device,
      int port) {
    /** With that of a later time. */
    public Interference and(Interference later) {
      double bothPs = overlapPs + later.overlapPs;
      return new Interference(
          victim,
          culprit,
          bothPs,
          (slowdown * overlapPs + later.slowdown * later.overlapPs) / Math.max(1, bothPs),
          measured && later.measured,
          lostPs + later.lostPs,
          device,
          port);
    }

    /** That of a share of its time. */
    public Interference times(double share) {
      return new Interference(
          victim, culprit, share * overlapPs, slowdown, measured, share * lostPs, device, port);
    }
  }
}
