package weft.device;

import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.ExtensibleBehavior;
import org.apache.pekko.actor.typed.Signal;
import org.apache.pekko.actor.typed.TypedActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import weft.event.EventBatch;

/** The actor of a device. It passes each window's batch of events to the {@link Device}. */
public final class DeviceActor extends ExtensibleBehavior<EventBatch> {
  private final Device device;

  public DeviceActor(Device device) {
    this.device = device;
  }

  @Override
  public Behavior<EventBatch> receive(TypedActorContext<EventBatch> context, EventBatch batch) {
    try {
      while (batch.advance()) {
        device.onEvent(batch.event());
      }
    } catch (RuntimeException | AssertionError | OutOfMemoryError e) {
      batch.fail(e);
    }
    return Behaviors.same();
  }

  @Override
  public Behavior<EventBatch> receiveSignal(TypedActorContext<EventBatch> context, Signal signal) {
    return Behaviors.same();
  }
}
