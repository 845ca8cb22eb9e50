package weft.engine.core;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;
import weft.event.ChunkPool;
import weft.event.EventBatch;
import weft.units.Time;

/**
 * The devices of one shard that have the same window length. None can affect another within a
 * window.
 */
final class DeviceGroup {
  private final int[] ids;
  private final long windowPs;
  private final EventCalendar calendar = new EventCalendar();
  private final LongArrayList entries = new LongArrayList();
  private final List<@Nullable ActorRef<EventBatch>> actors;
  private final IntFunction<ActorRef<EventBatch>> spawner;

  private final Window window;
  private long windowStartPs;
  private int running;

  /** {@code spawner} spawns the device of a number. */
  DeviceGroup(
      int[] ids,
      long windowPs,
      ChunkPool chunks,
      boolean hasGpus,
      IntFunction<ActorRef<EventBatch>> spawner) {
    this.spawner = spawner;
    this.actors = new ArrayList<>(Collections.nCopies(ids.length, null));
    this.ids = ids;
    this.windowPs = windowPs;
    this.window = new Window(ids.length, chunks, hasGpus);
  }

  void spawnAll() {
    IntStream.range(0, ids.length).forEach(this::actor);
  }

  /** The start of the first window that has an event. */
  long nextWindowPs() {
    long first = calendar.firstWindow();
    return first == EventCalendar.NONE ? Time.NEVER_PS : first * windowPs;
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
        actor(index).tell(window);
        window.requireProcessed();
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

  /** Adds an event of a later window for the group's {@code index}th device. */
  void enqueue(long atPs, int index, int sender, long event) {
    long number = atPs / windowPs;
    calendar.add(number, Window.key(atPs - number * windowPs, sender), event, index);
  }

  private ActorRef<EventBatch> actor(int index) {
    ActorRef<EventBatch> actor = actors.get(index);
    if (actor == null) {
      actor = spawner.apply(ids[index]);
      actors.set(index, actor);
    }
    return actor;
  }
}
