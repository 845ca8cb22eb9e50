package weft.engine;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import org.apache.pekko.actor.typed.ActorRef;
import weft.event.Batch;
import weft.event.ChunkPool;
import weft.units.Time;

/** Devices of one shard that cannot affect each other within a window of the same length. */
final class DeviceGroup {
  private final int[] ids;
  private final long windowPs;
  private final Calendar calendar = new Calendar();
  private final LongArrayList entries = new LongArrayList();
  private final List<ActorRef<Batch>> actors = new ArrayList<>();

  private final Window window;
  private long windowStartPs;
  private int running;

  DeviceGroup(int[] ids, long windowPs, ChunkPool chunks, boolean hasGpus) {
    this.ids = ids;
    this.windowPs = windowPs;
    this.window = new Window(ids.length, chunks, hasGpus);
  }

  /** Adds the next of the group's devices. */
  void add(ActorRef<Batch> actor) {
    actors.add(actor);
  }

  /** The start of the first window that has an event. */
  long nextWindowPs() {
    long first = calendar.firstWindow();
    return first == Calendar.NONE ? Time.NEVER_PS : first * windowPs;
  }

  /**
   * Runs every window that starts before {@code endPs}: one message to each device that has events.
   */
  void runUntil(long endPs) {
    for (long startPs = nextWindowPs(); startPs < endPs; startPs = nextWindowPs()) {
      windowStartPs = startPs;
      calendar.take(startPs / windowPs, entries);
      window.open(startPs, entries);
      for (int index = window.nextDevice(); index >= 0; index = window.nextDevice()) {
        running = ids[index];
        actors.get(index).tell(window);
        window.requirePlayed();
      }
    }
  }

  /** The device whose batch is being played. */
  int running() {
    return running;
  }

  long nowPs() {
    return window.nowPs();
  }

  boolean inRunningWindow(long atPs) {
    return atPs - windowStartPs < windowPs;
  }

  /** Adds an event to the running device's own batch. */
  void addOwn(long atPs, long event) {
    window.addOwn(Window.key(atPs - windowStartPs, running), event);
  }

  /** Files an event of a later window for the group's {@code index}th device. */
  void file(long atPs, int index, int sender, long event) {
    long number = atPs / windowPs;
    calendar.add(number, Window.key(atPs - number * windowPs, sender), event, index);
  }
}
