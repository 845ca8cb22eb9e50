package weft.experiment.run;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A pool that shows each run to a watcher as it starts, and does something more when it is closed.
 */
public record WatchedPool(
    ScenarioPool pool, Consumer<CompletableFuture<?>> watcher, Runnable onClose)
    implements ScenarioPool {
  @Override
  public List<CompletableFuture<ScenarioTask.Output>> start(List<ScenarioTask> tasks) {
    List<CompletableFuture<ScenarioTask.Output>> outputs = pool.start(tasks);
    outputs.forEach(watcher);
    return outputs;
  }

  @Override
  public String build() {
    return pool.build();
  }

  @Override
  public int jvms() {
    return pool.jvms();
  }

  @Override
  public void close() {
    pool.close();
    onClose.run();
  }
}
