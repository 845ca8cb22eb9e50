package weft.workload;

import weft.program.Rank;
import weft.program.RankProgram;
import weft.trace.Task;

/** An NVSwitch under a trace. It joins a collective when the first chunk of it comes. */
final class SummingProgram implements RankProgram {
  private final TraceWorkload workload;
  private final Calls calls;

  SummingProgram(TraceWorkload workload, Calls calls) {
    this.workload = workload;
    this.calls = calls;
  }

  @Override
  public void onStart(Rank rank) {
    // It has nothing of its own to do.
  }

  @Override
  public void onData(Rank rank, int src, long tag, long bytes, long tailPs) {
    int number = Calls.numberIn(tag);
    if (!calls.isRunning(number)) {
      Task.Collective collective = workload.trace().collectives().get(number);
      calls.start(
          rank,
          number,
          workload.trace().groups().get(collective.group()),
          src,
          workload.planOf(collective, src),
          () -> {});
    }
    calls.onData(src, tag, bytes, tailPs);
  }

  @Override
  public void onSent(Rank rank, long tag, long tailPs) {
    calls.onSent(tag, tailPs);
  }

  @Override
  public void onWake(Rank rank, long token) {
    calls.onWake(token);
  }

  @Override
  public boolean done() {
    return false;
  }
}
