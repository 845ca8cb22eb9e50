package weft.server.metrics;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import weft.engine.core.TierLoad;
import weft.event.TrafficCounters;
import weft.fault.FaultType;
import weft.input.Words;
import weft.scenario.spec.WorkloadSpec;
import weft.server.live.ChartPoint;
import weft.server.live.FaultView;
import weft.server.live.LiveRun;
import weft.server.live.PortLoads;
import weft.server.live.RunStatus;
import weft.server.live.Snapshot;
import weft.server.live.Telemetry;
import weft.units.Time;

/** The series of the latest runs, each summed over all members at one emulated time. */
public final class RunSeries implements Consumer<Exporter.Rows> {
  private static final String RUN = "run";
  private static final int MOST_FAULTS = 50;

  /** Prometheus keeps every label that it has ever seen, so a run may name only so many ports. */
  private static final int MOST_PORT_NAMES = 1000;

  private final Supplier<List<LiveRun>> runs;
  private final Map<String, Set<String>> namedPorts = new HashMap<>();

  public RunSeries(Supplier<List<LiveRun>> runs) {
    this.runs = runs;
  }

  @Override
  public void accept(Exporter.Rows rows) {
    List<LiveRun> latest = runs.get();
    namedPorts.keySet().retainAll(latest.stream().map(LiveRun::id).toList());
    for (LiveRun run : latest) {
      describe(rows, run);
      faults(rows, run);
      run.telemetry()
          .reading()
          .ifPresent(
              reading -> {
                traffic(rows, run, reading);
                job(rows, run.id(), reading);
                reading.totals().tiers().forEach(tier -> tier(rows, run.id(), tier));
                hotPorts(rows, run.id(), reading.hotPorts());
              });
    }
  }

  private static void describe(Exporter.Rows rows, LiveRun run) {
    RunStatus now = run.status();
    rows.gauge(
        "run.gpus",
        "GPUs, with the run's name and preset",
        now.gpus(),
        RUN,
        now.id(),
        "name",
        now.name(),
        "preset",
        run.scenario().cluster().preset());
    for (String status : RunStatus.ALL) {
      rows.gauge(
          "run.status",
          "1 for the run's status",
          status.equals(now.status()) ? 1 : 0,
          RUN,
          now.id(),
          "status",
          status);
    }
    rows.gauge(
        "run.progress.ratio", "The share of the run that is done", now.progress(), RUN, now.id());
    rows.gauge("temperature.celsius", "Of the hottest rack", run.view().hottestC(), RUN, now.id());
    rows.counter(
        "run.failed.saves", "Saves of the run that failed", run.failedSaves(), RUN, now.id());
    rows.counter(
        "run.replays", "Times that the run has lost a member", run.losses(), RUN, now.id());
  }

  private static void traffic(Exporter.Rows rows, LiveRun run, Telemetry.Reading reading) {
    String id = run.id();
    Snapshot totals = reading.totals();
    TrafficCounters counters = totals.counters();
    rows.counter(
        "emulated.seconds", "Emulated time", Time.seconds((double) totals.nowPs()), RUN, id);
    rows.counter(
        "chunk.hops", "Chunks times the links they crossed", (double) counters.chunkHops, RUN, id);
    Map.of(
            "sent",
            counters.allSentBytes(),
            "delivered",
            counters.allDeliveredBytes(),
            "dropped",
            (double) counters.droppedBytes,
            "retransmitted",
            (double) counters.retransmittedBytes)
        .forEach(
            (fate, bytes) ->
                rows.counter("payload.bytes", "Payload, end to end", bytes, RUN, id, "fate", fate));
    rows.counter(
        "trimmed.packets",
        "Packets whose payload a switch cut off",
        (double) counters.trimmedPackets,
        RUN,
        id);
    rows.counter("timeouts", "Retransmission timeouts", (double) counters.timeouts, RUN, id);
    rows.gauge(
        "throughput.bytes.per.second",
        "Payload delivered per emulated second",
        reading.frame().throughputGbs() * 1e9,
        RUN,
        id);
    rows.gauge(
        "gpu.busy.ratio",
        "The mean utilisation of each GPU's busiest link",
        totals.gpuBusy(),
        RUN,
        id);
    Double collectiveUs = reading.frame().collectiveUs();
    Optional<WorkloadSpec.RepeatedOperation> operation =
        run.scenario().workload().repeatedOperation();
    if (collectiveUs != null && operation.isPresent()) {
      String op = Words.of(operation.get().op());
      rows.gauge(
          "collective.seconds",
          "Emulated time of the latest operations",
          collectiveUs / 1e6,
          RUN,
          id,
          "op",
          op);
      rows.gauge(
          "collective.size.bytes",
          "The size of an operation",
          (double) operation.get().size().count(),
          RUN,
          id,
          "op",
          op);
    }
  }

  private static void tier(Exporter.Rows rows, String id, TierLoad tier) {
    String[] labels = {RUN, id, "tier", tier.name};
    rows.counter("link.bytes", "Bytes on the wire", tier.wireBytes, labels);
    rows.counter("pfc.pauses", "Pause frames received", (double) tier.pauses, labels);
    rows.counter("ecn.marks", "Packets marked", (double) tier.marks, labels);
    rows.counter("dropped.bytes", "Payload lost at ports", (double) tier.droppedBytes, labels);
    rows.gauge(
        "link.utilisation.ratio",
        "Mean utilisation of the ports",
        tier.busyPorts / tier.ports,
        labels);
    rows.gauge(
        "link.utilisation.peak.ratio",
        "Utilisation of the busiest port",
        tier.peakUtilisation,
        labels);
    rows.gauge(
        "queue.mean.bytes",
        "Mean of the ports' longest queues",
        (double) tier.queueBytes / tier.ports,
        labels);
    rows.gauge("queue.peak.bytes", "The longest queue", (double) tier.peakQueueBytes, labels);
    rows.gauge(
        "stopped.ports",
        "Ports held back by their peers for a whole sample",
        (double) tier.stoppedPorts,
        labels);
  }

  private void hotPorts(Exporter.Rows rows, String id, List<PortLoads.HotPort> ports) {
    Set<String> named = namedPorts.computeIfAbsent(id, key -> new HashSet<>());
    for (PortLoads.HotPort port : ports) {
      String name = port.device() + " port " + port.port() + " to " + port.peer();
      if (named.size() < MOST_PORT_NAMES) {
        named.add(name);
      }
      String[] labels = {
        RUN, id, "port", named.contains(name) ? name : "other " + ports.indexOf(port)
      };
      rows.gauge(
          "hot.port.utilisation.ratio",
          "Utilisation of the ten busiest ports",
          port.utilisation(),
          labels);
      if (port.queueBytes() != null) {
        rows.gauge(
            "hot.port.queue.bytes",
            "Longest queue of the ten busiest ports",
            port.queueBytes(),
            labels);
      }
    }
  }

  private static void faults(Exporter.Rows rows, LiveRun run) {
    double nowUs = run.status().timeUs();
    List<FaultView> begun =
        run.view().faults().stream()
            .filter(fault -> fault.active() || fault.atUs() <= nowUs)
            .sorted(Comparator.comparingDouble(FaultView::atUs).reversed())
            .toList();
    for (FaultType type : FaultType.values()) {
      String name = Words.of(type);
      List<FaultView> own = begun.stream().filter(fault -> fault.type().equals(name)).toList();
      rows.counter("faults", "Faults that have begun", own.size(), RUN, run.id(), "type", name);
      rows.gauge(
          "faults.active",
          "Faults that last",
          (double) own.stream().filter(FaultView::active).count(),
          RUN,
          run.id(),
          "type",
          name);
    }
    begun.stream()
        .limit(MOST_FAULTS)
        .forEach(
            fault ->
                rows.gauge(
                    "fault.lasting",
                    "1 while one of the latest faults lasts",
                    fault.active() ? 1 : 0,
                    RUN,
                    run.id(),
                    "number",
                    String.valueOf(fault.number()),
                    "type",
                    fault.type(),
                    "target",
                    fault.target()));
  }

  private static void job(Exporter.Rows rows, String id, Telemetry.Reading reading) {
    rows.counter(
        "job.restarts",
        "Times that the job has been started again",
        reading.totals().ranks().restarts(),
        RUN,
        id);
    rows.gauge(
        "gpu.computing.ratio",
        "The share of the GPUs that compute",
        Objects.requireNonNullElse(reading.frame().gpuComputing(), 0.0),
        RUN,
        id);
    Optional.ofNullable(reading.frame().serving())
        .ifPresent(
            recent -> ServingSeries.write(rows, id, reading.totals().ranks().served(), recent));
    ChartPoint.Steps steps = reading.frame().training();
    if (steps != null) {
      rows.gauge(
          "step.seconds",
          "Emulated time of the latest training step",
          steps.stepUs() / 1e6,
          RUN,
          id);
      rows.gauge(
          "goodput.ratio",
          "The share of the run that its steps so far would take a healthy cluster",
          steps.goodput(),
          RUN,
          id);
    }
  }
}
