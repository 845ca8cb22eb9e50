package weft.cli.shared;

import picocli.CommandLine.Mixin;
import weft.experiment.run.MemberPool;
import weft.experiment.run.ScenarioPool;
import weft.experiment.run.WatchedPool;
import weft.runtime.control.TaskGroup;
import weft.server.ServerPool;

/** The options of a command that makes many runs. */
public final class PoolOptions {
  @Mixin private WorkOptions work = new WorkOptions();

  @Mixin private TokenOption token = new TokenOption();

  public WorkOptions work() {
    return work;
  }

  public ScenarioPool open() {
    return open(Integer.MAX_VALUE);
  }

  /** The same, for at most so many runs at once. */
  public ScenarioPool open(int atOnce) {
    ProgressDisplay progress = new ProgressDisplay();
    if (work.isRemote()) {
      return new WatchedPool(
          new ServerPool(work.client(token.get()), atOnce, Terminal::log),
          progress::watch,
          progress::close);
    }
    TaskGroup.Limits limits = work.limits(atOnce);
    LocalCluster cluster = LocalCluster.get();
    cluster.grow(work.jvms());
    return new WatchedPool(
        new MemberPool(cluster.member().tasks(limits)),
        progress::watch,
        () -> {
          progress.close();
          cluster.close();
        });
  }
}
