package weft.engine.core;

import weft.device.Device;
import weft.event.EventBatch;
import weft.event.ReadAhead;

/**
 * Makes actors of one shard's devices, and tells them their batches. A device is known by its
 * index.
 */
public interface DeviceHost {
  void spawn(int index, String name, Device device);

  /** The device has played the batch when this returns. */
  void tell(int index, EventBatch batch);

  /** Prepares to {@link #tell} the first so many of some devices: see {@link ReadAhead}. */
  default void readAhead(int[] indexes, int count) {}

  void stopAll();
}
