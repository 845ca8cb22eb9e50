package weft.server.live;

import com.google.common.primitives.Ints;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.engine.core.ShardSample;
import weft.fault.DeviceNames;
import weft.runtime.exchange.RunMessage;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.units.Time;
import weft.workload.progress.Backlog;
import weft.workload.progress.Served;

/**
 * Turns one run's samples into charts and a heat map, and keeps its events. Any thread may call.
 */
public final class Telemetry {
  private static final int MOST_FRAMES = 1200;
  private static final int MOST_EVENTS = 500;

  /** The maps of earlier times may have this many ports together, within the limits below. */
  private static final int KEPT_CELLS = 2_000_000;

  private static final int FEWEST_MOMENTS = 6;
  private static final int MOST_MOMENTS = 120;

  private final Topology topology;
  private final DeviceNames names;
  private final boolean repeatsOneOperation;
  private final List<ChartPoint> frames;
  private final List<Recording.RunEvent> events;
  private final long[] recordedCells;
  private final List<Recording.Moment> moments;
  private double lastWorkUs;
  private @Nullable PortLoads portLoads;
  private Snapshot snapshot = Snapshot.start();
  private final Deque<Snapshot> lastSecond = new ArrayDeque<>(List.of(snapshot));
  private final Set<Backlog.ReplicaChange> noted = new HashSet<>();
  private @Nullable ChartPoint latest;
  private @Nullable Reading reading;
  private RunMessage.@Nullable Counted counts;

  /** The latest figures. Once the run is over, they are of all of it. */
  public record Reading(Snapshot totals, ChartPoint frame, List<PortLoads.HotPort> hotPorts) {}

  Telemetry(Scenario scenario, Recording recording) {
    this.topology = scenario.cluster().topology();
    this.names = scenario.cluster().names();
    this.repeatsOneOperation = scenario.workload().repeatedOperation().isPresent();
    this.frames = new ArrayList<>(recording.frames());
    this.events = new ArrayList<>(recording.events());
    this.latest = recording.latest();
    this.counts = recording.counts();
    this.recordedCells = recording.cells();
    this.moments = new ArrayList<>(Objects.requireNonNullElse(recording.moments(), List.of()));
  }

  public synchronized Optional<Reading> reading() {
    return Optional.ofNullable(reading);
  }

  /** Keeps only what the metrics need. The maps of a large cluster take a hundred megabytes. */
  public synchronized void dropMaps() {
    moments.clear();
    portLoads = null;
  }

  public synchronized Recording recording() {
    return new Recording(
        List.copyOf(frames),
        List.copyOf(events),
        latest,
        portLoads == null ? recordedCells : portLoads.cells(),
        List.copyOf(moments),
        counts);
  }

  synchronized void keep(RunMessage.Counted latestCounts) {
    counts = latestCounts;
  }

  /** The counters of the ports when they were last read. */
  synchronized Optional<RunMessage.Counted> counts() {
    return Optional.ofNullable(counts);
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
    return reading == null ? portLoads().hottest(names, device -> true) : reading.hotPorts();
  }

  synchronized List<Double> momentsUs() {
    return moments.stream().map(Recording.Moment::timeUs).toList();
  }

  /** The first kept sample that reaches a time, or the last. */
  synchronized PortLoads portLoadsAt(double us) {
    return moments.isEmpty()
        ? portLoads()
        : portLoads()
            .with(
                moments.stream()
                    .filter(moment -> moment.timeUs() >= us)
                    .findFirst()
                    .orElse(moments.get(moments.size() - 1))
                    .cells());
  }

  /** The end of the last sample in which something was delivered or computed. */
  synchronized double lastWorkUs() {
    return lastWorkUs;
  }

  public synchronized void note(long nowPs, String kind, String text) {
    if (events.size() == MOST_EVENTS) {
      events.remove(0);
    }
    events.add(new Recording.RunEvent(nowPs / 1e6, kind, text));
  }

  void note(Result.Reconfiguration change) {
    note(Time.ofMicros(change.atUs()).ps(), "repaired", "OCS: " + change.describe());
  }

  synchronized void add(List<ShardSample> parts, boolean overall) {
    Snapshot now = Snapshot.of(parts, topology.gpus());
    long number = frames.isEmpty() ? 1 : frames.get(frames.size() - 1).number() + 1;
    ChartPoint frame =
        ChartPoint.between(
            number,
            overall ? Snapshot.start() : secondBefore(now),
            overall ? Snapshot.start() : snapshot,
            now,
            repeatsOneOperation);
    noteChanges(snapshot, now);
    snapshot = now;
    portLoads = portLoads().with(parts);
    latest = latest == null ? frame : frame.after(latest);
    reading = new Reading(now, latest, portLoads.hottest(names, device -> true));
    if (overall && topology.devices() > RunMessage.Counted.MOST_DEVICES_KEPT) {
      counts = null;
    }
    if (!overall) {
      frames.add(frame);
      lastWorkUs = frame.works() ? frame.timeUs() : lastWorkUs;
      keep(frame, portLoads.cells());
    }
    if (frames.size() > MOST_FRAMES) {
      // The older half keeps every other frame, so a long run still shows from its start.
      for (int index = MOST_FRAMES / 2; index > 0; index -= 2) {
        frames.remove(index);
      }
    }
  }

  /** The latest sample that is a second older, or else the first. Only serving needs any. */
  private Snapshot secondBefore(Snapshot now) {
    Snapshot earlier = lastSecond.remove();
    while (!lastSecond.isEmpty()
        && (lastSecond.element().nowPs() <= now.nowPs() - Time.SECOND_PS
            || now.ranks().served().equals(Served.NONE))) {
      earlier = lastSecond.remove();
    }
    lastSecond.addFirst(earlier);
    lastSecond.add(now);
    return earlier;
  }

  private void noteChanges(Snapshot before, Snapshot now) {
    if (now.ranks().restarts() > before.ranks().restarts()) {
      note(now.ranks().restartPs(), "restart", "Restart " + now.ranks().restarts() + " of the job");
    }
    now.ranks().served().backlog().changes().stream()
        .filter(noted::add)
        .forEach(
            change -> note(change.atPs(), change.returned() ? "repaired" : "lost", change.text()));
  }

  /** The totals of the latest sample. */
  synchronized Snapshot totals() {
    return snapshot;
  }

  /** When there are too many, the one that is closest to the one before it goes. */
  private void keep(ChartPoint frame, long[] cells) {
    boolean idleAgain =
        !frame.works()
            && frames.size() > 2
            && !frames.get(frames.size() - 2).works()
            && !frames.get(frames.size() - 3).works();
    if (idleAgain && !moments.isEmpty()) {
      moments.remove(moments.size() - 1);
    }
    moments.add(new Recording.Moment(frame.timeUs(), cells));
    if (moments.size()
        > Ints.constrainToRange(KEPT_CELLS / cells.length, FEWEST_MOMENTS, MOST_MOMENTS)) {
      moments.remove(
          (int)
              IntStream.range(1, moments.size() - 1)
                  .boxed()
                  .min(
                      Comparator.comparingDouble(
                          at -> moments.get(at + 1).timeUs() - moments.get(at - 1).timeUs()))
                  .orElseThrow());
    }
  }
}
