package weft.engine.core;

import java.util.HashMap;
import java.util.Map;
import weft.device.Device;
import weft.event.EventBatch;

/** Calls devices where a run would tell their actors. */
public final class DirectHost implements DeviceHost {
  private final Map<Integer, Device> devices = new HashMap<>();

  @Override
  public void spawn(int index, String name, Device device) {
    devices.put(index, device);
  }

  @Override
  public void tell(int index, EventBatch batch) {
    while (batch.advance()) {
      devices.get(index).onEvent(batch.event());
    }
  }

  @Override
  public void stopAll() {
    devices.clear();
  }
}
