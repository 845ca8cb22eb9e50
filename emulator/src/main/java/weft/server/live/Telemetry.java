package weft.server.live;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.engine.core.ShardSample;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;

/**
 * Turns one run's samples into charts and a heat map, and keeps its events. Any thread may call.
 */
public final class Telemetry {
  private static final int MOST_FRAMES = 1200;
  private static final int MOST_EVENTS = 500;
  private static final int HOT_PORTS = 10;

  private final Topology topology;
  private final boolean repeatsOneOperation;
  private final List<ChartPoint> frames;
  private final List<Recording.RunEvent> events;
  private final long[] recordedCells;
  private @Nullable PortLoads portLoads;
  private Snapshot snapshot = Snapshot.start();
  private @Nullable ChartPoint latest;
  private @Nullable Reading reading;

  /** The latest figures. Once the run is over, they are of all of it. */
  public record Reading(Snapshot totals, ChartPoint frame, List<PortLoads.HotPort> hotPorts) {}

  Telemetry(Scenario scenario, Recording recording) {
    this.topology = scenario.cluster().topology();
    this.repeatsOneOperation = scenario.workload().repeatedOperation().isPresent();
    this.frames = new ArrayList<>(recording.frames());
    this.events = new ArrayList<>(recording.events());
    this.latest = recording.latest();
    this.recordedCells = recording.cells();
  }

  public synchronized Optional<Reading> reading() {
    return Optional.ofNullable(reading);
  }

  public synchronized Recording recording() {
    return new Recording(
        List.copyOf(frames),
        List.copyOf(events),
        latest,
        portLoads == null ? recordedCells : portLoads.cells());
  }

  synchronized List<ChartPoint> framesAfter(long number) {
    return frames.stream().filter(frame -> frame.number() > number).toList();
  }

  synchronized List<Recording.RunEvent> events() {
    return List.copyOf(events);
  }

  synchronized @Nullable ChartPoint latest() {
    return latest;
  }

  synchronized PortLoads portLoads() {
    portLoads = portLoads == null ? PortLoads.of(topology, recordedCells) : portLoads;
    return portLoads;
  }

  synchronized List<PortLoads.HotPort> hotPorts() {
    return reading == null ? portLoads().hottest(HOT_PORTS) : reading.hotPorts();
  }

  synchronized void note(long nowPs, String kind, String text) {
    if (events.size() == MOST_EVENTS) {
      events.remove(0);
    }
    events.add(new Recording.RunEvent(nowPs / 1e6, kind, text));
  }

  synchronized void add(List<ShardSample> parts, boolean overall) {
    Snapshot now = Snapshot.of(parts, topology.gpus());
    long number = frames.isEmpty() ? 1 : frames.get(frames.size() - 1).number() + 1;
    ChartPoint frame =
        ChartPoint.between(number, overall ? Snapshot.start() : snapshot, now, repeatsOneOperation);
    snapshot = now;
    portLoads = portLoads().with(parts);
    latest = latest == null ? frame : frame.after(latest);
    reading = new Reading(now, latest, portLoads.hottest(HOT_PORTS));
    if (!overall) {
      frames.add(frame);
    }
    if (frames.size() > MOST_FRAMES) {
      // The older half keeps every other frame, so a long run still shows from its start.
      for (int index = MOST_FRAMES / 2; index > 0; index -= 2) {
        frames.remove(index);
      }
    }
  }
}
