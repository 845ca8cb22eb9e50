package weft.engine.reuse;

import com.google.common.primitives.Doubles;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.engine.core.ProgramAssignment;
import weft.engine.recovery.Attempt;
import weft.trace.Script;
import weft.trace.Task;
import weft.trace.Trace;
import weft.workload.core.StagedScripts;

/** An excerpt as a trace, and the clock on each of its parts. */
final class ExcerptScripts {
  private static final int HOST_STREAM = 1;

  private final Excerpt excerpt;
  private final StagedScripts workload;
  private final List<Script> scripts;

  /** The last task of each part, on the ranks that receive. */
  private final int[] lastTasks;

  private final int[] ranksDone;
  private final long[] endPs;
  private final int teamRanks;
  private final double[] teamsPs;

  ExcerptScripts(Excerpt excerpt, StagedScripts whole) {
    this.excerpt = excerpt;
    Trace trace = whole.trace();
    scripts = Stream.generate(Script::new).limit(trace.scripts().size()).toList();
    scripts.forEach(script -> script.add("wait", new Task.Compute(excerpt.startPs(), HOST_STREAM)));
    lastTasks = IntStream.range(0, excerpt.parts().size()).map(this::write).toArray();
    ranksDone = new int[lastTasks.length];
    endPs = new long[lastTasks.length];
    teamRanks = whole.modelParallelRanks();
    teamsPs = new double[trace.width() / teamRanks];
    Map<Task, Integer> steps = new HashMap<>();
    excerpt.parts().forEach(part -> steps.put(part.act().task(), part.steps()));
    workload = whole.excerpt(Trace.ofStages(trace.ranks(), scripts, trace.groups()), steps);
  }

  /** On the GPUs that the ranks have in an attempt. */
  ProgramAssignment assignment(Attempt attempt, int clusterGpus) {
    int width = workload.trace().width();
    BitSet gpus = new BitSet();
    excerpt.parts().stream()
        .flatMap(part -> Stream.of(part.act().stage(), part.act().target()))
        .forEach(
            stage ->
                excerpt.places().stream()
                    .forEach(place -> gpus.set(attempt.gpus().get(stage * width + place))));
    return new ProgramAssignment(
        gpus,
        attempt.programs(
            clusterGpus,
            workload,
            rank ->
                workload.programWith(
                    rank, (task, ps) -> onEnd(rank / width, rank % width, task, ps))));
  }

  List<Double> takenPs() {
    return IntStream.range(0, endPs.length)
        .mapToObj(
            part ->
                ranksDone[part] < excerpt.places().cardinality()
                    ? Double.POSITIVE_INFINITY
                    : (double) (endPs[part] - excerpt.startPs()))
        .toList();
  }

  List<Double> teamsPs() {
    return Doubles.asList(teamsPs);
  }

  private void onEnd(int stage, int place, int task, long nowPs) {
    for (int part = 0; part < lastTasks.length; part++) {
      if (task == lastTasks[part] && stage == excerpt.parts().get(part).act().target()) {
        ranksDone[part]++;
        endPs[part] = Math.max(endPs[part], nowPs);
        if (part == 0) {
          teamsPs[place / teamRanks] =
              Math.max(teamsPs[place / teamRanks], (double) (nowPs - excerpt.startPs()));
        }
      }
    }
  }

  private int write(int number) {
    Excerpt.Part part = excerpt.parts().get(number);
    Act act = part.act();
    Script own = scripts.get(act.stage());
    if (act.kind() != Act.SENDS) {
      return chain(own, act.task(), part.repetitions());
    }
    chain(own, new Task.Send(act.bytes(), act.target(), number), part.repetitions());
    return chain(
        scripts.get(act.target()),
        new Task.Receive(act.bytes(), act.stage(), number),
        part.repetitions());
  }

  private static int chain(Script script, Task task, int count) {
    int last = 0;
    for (int i = 0; i < count; i++) {
      int next = script.add("excerpt", task);
      script.require(next, last, true);
      last = next;
    }
    return last;
  }
}
