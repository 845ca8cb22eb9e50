package weft.workload.trace;

import java.util.List;
import weft.program.Rank;
import weft.program.RankProgram;
import weft.trace.Task;

/** An NVSwitch under a trace. It joins a collective when the first chunk of it comes. */
final class ReducingSwitchProgram implements RankProgram {
  private final TraceWorkload workload;
  private final RunningCollectives collectives;

  ReducingSwitchProgram(TraceWorkload workload, RunningCollectives collectives) {
    this.workload = workload;
    this.collectives = collectives;
  }

  @Override
  public void onStart(Rank rank) {
    // The switch acts only on what it receives.
  }

  @Override
  public void onData(Rank rank, int src, long tag, long bytes, long tailPs) {
    int number = RunningCollectives.numberIn(tag);
    if (!collectives.isRunning(number)) {
      List<Task.Collective> all = workload.trace().collectives();
      Task.Collective collective = all.get(number % all.size());
      collectives.start(
          rank,
          number,
          workload.trace().groups().get(collective.group()),
          src,
          workload.planOf(collective, src),
          () -> {});
    }
    collectives.onData(src, tag, bytes, tailPs);
  }

  @Override
  public void onSent(Rank rank, long tag, long tailPs) {
    collectives.onSent(tag, tailPs);
  }

  @Override
  public void onWake(Rank rank, long token) {
    collectives.onWake(token);
  }

  @Override
  public boolean done() {
    return false;
  }
}
