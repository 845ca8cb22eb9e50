package weft.workload.core;

import java.util.List;
import java.util.stream.IntStream;

/**
 * One job of a run that can reuse times.
 *
 * @param ranks for each of its own ranks, the rank that it is in the run
 */
public record ScriptedJob(Scripted scripted, List<Integer> ranks, long startPs) {
  /** The only job of a run. */
  public static List<ScriptedJob> alone(Scripted scripted, int ranks) {
    return List.of(new ScriptedJob(scripted, IntStream.range(0, ranks).boxed().toList(), 0));
  }
}
