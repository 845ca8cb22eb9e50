package weft.engine.core;

import weft.units.Time;

/**
 * The events of those devices of a shard that have the same window length. None can affect another
 * within a window.
 */
final class DeviceGroup {
  private final long windowPs;
  private final EventCalendar calendar = new EventCalendar();

  DeviceGroup(long windowPs) {
    this.windowPs = windowPs;
  }

  /** The start of the first window that has an event. */
  long nextWindowPs() {
    long first = calendar.firstWindow();
    return first == EventCalendar.NONE ? Time.NEVER_PS : first * windowPs;
  }

  /**
   * Runs every window that starts before {@code endPs}: one message to each device that has events.
   */
  void runUntil(long endPs, Window window, ShardDevices devices) {
    for (long startPs = nextWindowPs(); startPs < endPs; startPs = nextWindowPs()) {
      calendar.take(startPs / windowPs, window.entries());
      window.open(startPs, windowPs);
      for (int index = window.nextDevice(devices); index >= 0; index = window.nextDevice(devices)) {
        devices.tell(index, window);
        window.requireProcessed();
      }
    }
  }

  /** Adds an event of a later window, for the device with an index in its shard. */
  void enqueue(long atPs, int index, int sender, long event) {
    long number = atPs / windowPs;
    calendar.add(number, Window.key(atPs - number * windowPs, sender), event, index);
  }
}
