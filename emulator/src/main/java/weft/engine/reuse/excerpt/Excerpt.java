package weft.engine.reuse.excerpt;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import weft.engine.core.ShardReport;
import weft.engine.path.Blame;
import weft.fault.Cable;
import weft.fault.Fault;
import weft.trace.Task;
import weft.workload.core.GroupTraffic;

/**
 * What is emulated of one operation, and of its rivals. Equal excerpts of one machine and job come
 * out equal.
 *
 * @param groups the GPUs of each group, by position
 * @param task the operation, whatever its groups
 * @param variant tells apart operations that were planned differently, as for ranks on any GPUs
 * @param runs how often it is run, with a pause of {@code gapPs} between
 * @param freeShares what the streams that are left out leave of the ports that they share with it
 */
public record Excerpt(
    List<List<Integer>> groups,
    Task task,
    int variant,
    GroupTraffic.Extent extent,
    int runs,
    long gapPs,
    List<Fault> faults,
    long startPs,
    Map<Cable, Double> freeShares,
    List<Rival> rivals,
    long headStartPs) {
  /** The rivals that fit the bits of a tag and a token. */
  public static final int MOST_RIVALS = 100;

  /** Some groups of another operation, which runs over and over beside the excerpt's own. */
  public record Rival(
      List<List<Integer>> groups, Task task, int variant, GroupTraffic.Extent extent) {}

  /** The same, beside rivals that begin so much earlier. */
  public Excerpt beside(List<Rival> others, long earlierPs) {
    return new Excerpt(
        groups, task, variant, extent, runs, gapPs, faults, startPs, freeShares, others, earlierPs);
  }

  /** This, as the rival of another excerpt. */
  public Rival asRival() {
    return new Rival(groups, task, variant, extent);
  }

  /**
   * What came of an excerpt.
   *
   * @param runsPs for each run and each group, until its last member was done; infinite if one
   *     never was
   * @param leadPs the least that a group's first member was done before its last
   * @param progressPs from the start until the last thing moved
   * @param report its impacts name a fault by its position in the excerpt
   * @param shares of the critical path of its last run; these too name a fault by its position in
   *     the excerpt
   */
  public record Outcome(
      List<double[]> runsPs,
      double leadPs,
      long progressPs,
      ShardReport report,
      Map<Blame, Double> shares) {
    public int runs() {
      return runsPs.size();
    }

    /**
     * Each group's mean over so many occurrences. Those after the last run are like the later half
     * of the runs.
     */
    public double[] meanPs(double occurrences) {
      double[] meanPs = new double[runsPs.get(0).length];
      int later = runs() - runs() / 2;
      for (int run = 0; run < runs(); run++) {
        double weight =
            (1 + (run < runs() / 2 ? 0 : Math.max(0, occurrences - runs()) / later))
                / Math.max(occurrences, runs());
        double[] own = runsPs.get(run);
        Arrays.setAll(meanPs, group -> meanPs[group] + weight * own[group]);
      }
      return meanPs;
    }

    /** Each group's time in the first run. */
    public double[] takenPs() {
      return runsPs.get(0);
    }
  }
}
