package weft.runtime.shard;

import com.typesafe.config.Config;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.dispatch.Envelope;
import org.apache.pekko.dispatch.MailboxType;
import org.apache.pekko.dispatch.MessageQueue;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * The mailbox of a device, which only its shard's thread fills and empties, one batch at a time. A
 * concurrent queue would cost a node, a cache miss and a fence for each. The Pekko profiles name
 * this class.
 */
public final class OneMessageMailbox implements MailboxType {
  public OneMessageMailbox(ActorSystem.Settings settings, Config config) {}

  @Override
  public MessageQueue create(Option<ActorRef> owner, Option<ActorSystem> system) {
    return new Slot();
  }

  private static final class Slot implements MessageQueue {
    private @Nullable Envelope waiting;

    @Override
    public void enqueue(ActorRef receiver, Envelope envelope) {
      if (waiting != null) {
        throw new IllegalStateException(receiver + " still has its last batch");
      }
      waiting = envelope;
    }

    @Override
    public @Nullable Envelope dequeue() {
      Envelope envelope = waiting;
      waiting = null;
      return envelope;
    }

    @Override
    public int numberOfMessages() {
      return waiting == null ? 0 : 1;
    }

    @Override
    public boolean hasMessages() {
      return waiting != null;
    }

    @Override
    public void cleanUp(ActorRef owner, MessageQueue deadLetters) {
      waiting = null;
    }
  }
}
