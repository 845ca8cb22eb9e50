package weft.device;

import java.util.List;
import weft.port.Port;

/** A piece of hardware. It owns its state, and hears of the world only through events. */
public interface Device {
  void onEvent(long event);

  /** The ports that are plugged in. */
  List<Port> ports();
}
