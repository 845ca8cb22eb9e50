package weft.runtime.shard;

import java.util.Arrays;
import org.apache.pekko.actor.ActorCell;
import org.apache.pekko.actor.ActorRefWithCell;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.internal.adapter.ActorAdapter;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.dispatch.Envelope;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.DeviceActor;
import weft.engine.core.DeviceHost;
import weft.event.EventBatch;
import weft.event.ReadAhead;
import weft.runtime.exchange.ActorMessage;

/**
 * The parent of a shard's device actors. It runs on the thread that tells it something, so any one
 * thread can have it spawn.
 */
final class ActorHost implements DeviceHost {
  private static final Props INLINE = DispatcherSelector.fromConfig("weft.device-dispatcher");

  private final ActorRef<Errand> actor;

  /**
   * An {@code ActorRef} would make an envelope for each batch, and is two more objects to fetch.
   */
  private ActorCell[] cells = {};

  private @Nullable Envelope envelope;

  private interface Errand {
    void runIn(ActorContext<Errand> context);
  }

  ActorHost(ActorContext<ActorMessage> entity) {
    actor =
        entity.spawnAnonymous(
            Behaviors.receive(
                (context, errand) -> {
                  errand.runIn(context);
                  return Behaviors.same();
                }),
            INLINE);
  }

  @Override
  public void spawn(int index, String name, Device device) {
    if (index >= cells.length) {
      cells = Arrays.copyOf(cells, Math.max(index + 1, 2 * cells.length));
    }
    actor.tell(
        context -> {
          ActorRef<EventBatch> child =
              context.spawn(new DeviceActor(device), name.replace('/', '-'), INLINE);
          cells[index] = (ActorCell) ((ActorRefWithCell) Adapter.toClassic(child)).underlying();
        });
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // A shard's batch is always the same object.
  public void tell(int index, EventBatch batch) {
    if (envelope == null || envelope.message() != batch) {
      envelope = Envelope.apply(batch, cells[index].system().deadLetters());
    }
    cells[index].sendMessage(envelope);
  }

  @Override
  public void readAhead(int depth, int index) {
    ActorCell cell = cells[index];
    if (depth == 0) {
      ReadAhead.touch(cell.actor());

    } else if (cell.actor() instanceof ActorAdapter<?> adapter) {
      ReadAhead.touch(adapter.currentBehavior()._tag());
      ReadAhead.touch(adapter.ctx().classicContext());
      ReadAhead.touch(cell.currentMessage());
    }
  }

  @Override
  public void stopAll() {
    actor.tell(context -> context.getChildren().forEach(context::stop));
    cells = new ActorCell[0];
    envelope = null;
  }
}
