package weft.program;

/** The program of a device with nothing to do. Its transport still acknowledges what it is sent. */
public final class IdleProgram implements RankProgram {
  @Override
  public void onStart(Rank rank) {}

  @Override
  public void onData(Rank rank, int src, long tag, long bytes, long tailPs) {}

  @Override
  public void onWake(Rank rank, long token) {}

  @Override
  public boolean done() {
    return true;
  }
}
