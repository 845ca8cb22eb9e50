package weft.engine.reuse.excerpt;

import org.apache.pekko.actor.typed.ActorRef;
import weft.device.Device;
import weft.event.EventBatch;

/**
 * Makes actors of an excerpt's devices, and ends them. Each thread of a run has a host of its own.
 */
public interface DeviceHost {
  /** As {@link Shard.Spawner#spawn}. */
  ActorRef<EventBatch> spawn(Device device);

  void stopAll();
}
