package weft.device;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import weft.event.ReadAhead;
import weft.port.Port;

/** A piece of hardware. It owns its state, and other devices reach it only through events. */
public interface Device {
  void onEvent(long event);

  /** The ports that are plugged in. */
  List<Port> ports();

  /** A device keeps its ports by number, with a gap for each that is not plugged in. */
  static List<Port> plugged(Port[] ports) {
    return Stream.of(ports).filter(Objects::nonNull).toList();
  }

  /** How long it has computed by a time, which must not be in the past. */
  default long computedPs(long nowPs) {
    return 0;
  }

  /** See {@link ReadAhead}. */
  default void readAhead(int depth, long event) {}
}
