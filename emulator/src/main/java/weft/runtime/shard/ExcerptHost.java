package weft.runtime.shard;

import java.util.ArrayList;
import java.util.List;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import weft.device.Device;
import weft.device.DeviceActor;
import weft.engine.reuse.excerpt.DeviceHost;
import weft.event.EventBatch;
import weft.runtime.exchange.ActorMessage;

/**
 * The parent of an excerpt's device actors. It runs on the thread that tells it something, so any
 * one thread can have it spawn.
 */
final class ExcerptHost implements DeviceHost {
  private final ActorRef<Errand> actor;
  private final Props deviceProps;

  private interface Errand {
    void runIn(ActorContext<Errand> context);
  }

  ExcerptHost(ActorContext<ActorMessage> shard, Props deviceProps) {
    this.deviceProps = deviceProps;
    actor =
        shard.spawnAnonymous(
            Behaviors.receive(
                (context, errand) -> {
                  errand.runIn(context);
                  return Behaviors.same();
                }),
            DispatcherSelector.fromConfig("weft.device-dispatcher"));
  }

  @Override
  public ActorRef<EventBatch> spawn(Device device) {
    List<ActorRef<EventBatch>> spawned = new ArrayList<>(1);
    actor.tell(
        context -> spawned.add(context.spawnAnonymous(new DeviceActor(device), deviceProps)));
    return spawned.get(0);
  }

  @Override
  public void stopAll() {
    actor.tell(context -> context.getChildren().forEach(context::stop));
  }
}
