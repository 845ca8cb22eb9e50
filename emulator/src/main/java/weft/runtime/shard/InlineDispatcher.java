package weft.runtime.shard;

import com.typesafe.config.Config;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.ActorCell;
import org.apache.pekko.dispatch.Dispatcher;
import org.apache.pekko.dispatch.DispatcherPrerequisites;
import org.apache.pekko.dispatch.Envelope;
import org.apache.pekko.dispatch.MessageDispatcher;
import org.apache.pekko.dispatch.MessageDispatcherConfigurator;
import scala.concurrent.duration.Duration;
import weft.event.EventBatch;

/**
 * Runs an actor on the thread that sends it a message. A shard's devices thus share its thread and
 * its caches, and an activation costs no hand-over. The Pekko profiles name this class.
 */
public final class InlineDispatcher extends MessageDispatcherConfigurator {
  private final MessageDispatcher dispatcher;

  public InlineDispatcher(Config config, DispatcherPrerequisites prerequisites) {
    super(config, prerequisites);
    dispatcher = new Direct(this, config.getString("id"));
  }

  @Override
  public MessageDispatcher dispatcher() {
    return dispatcher;
  }

  /**
   * Only one thread at a time tells a device its batch, which thus needs no mailbox and no fence.
   */
  private static final class Direct extends Dispatcher {
    Direct(InlineDispatcher configurator, String id) {
      super(
          configurator,
          id,
          Integer.MAX_VALUE,
          Duration.Zero(),
          (name, threads) -> Inline::new,
          Duration.create(1, TimeUnit.SECONDS));
    }

    @Override
    public void dispatch(ActorCell receiver, Envelope envelope) {
      if (envelope.message() instanceof EventBatch) {
        receiver.invoke(envelope);
      } else {
        super.dispatch(receiver, envelope);
      }
    }
  }

  /** It owns no thread, so there is nothing to shut down. */
  private static final class Inline extends AbstractExecutorService {
    @Override
    public void execute(Runnable mailbox) {
      mailbox.run();
    }

    @Override
    public void shutdown() {}

    @Override
    public List<Runnable> shutdownNow() {
      return List.of();
    }

    @Override
    public boolean isShutdown() {
      return false;
    }

    @Override
    public boolean isTerminated() {
      return false;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
      return true;
    }
  }
}
