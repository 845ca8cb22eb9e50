package weft.device;

import weft.event.ReadAhead;
import weft.port.DevicePorts;

/** A piece of hardware. It owns its state, and other devices reach it only through events. */
public interface Device {
  void onEvent(long event);

  DevicePorts ports();

  /** How long it has computed by a time, which must not be in the past. */
  default long computedPs(long nowPs) {
    return 0;
  }

  /** See {@link ReadAhead}. */
  default void readAhead(int depth, long event) {}
}
