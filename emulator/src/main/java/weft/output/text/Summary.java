package weft.output.text;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Repair;
import weft.analysis.result.Result;
import weft.fault.Fault;
import weft.fault.FaultType;
import weft.input.Words;
import weft.output.chart.Units;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.read.ScenarioEdits;
import weft.scenario.spec.NetworkSpec;
import weft.scenario.spec.Scenario;
import weft.topology.Topology;
import weft.units.Bytes;
import weft.units.Time;
import weft.workload.core.Finding;
import weft.workload.core.WorkloadReport;

/** A result, for a person to read. */
public final class Summary {
  private static final int FAULTS_SHOWN = 8;
  private static final int FINDINGS_SHOWN = 3;
  private static final int JOBS_SHOWN = 6;
  private static final int RESTARTS_SHOWN = 8;

  private Summary() {}

  public static String of(Scenario scenario, Result result) {
    NetworkSpec network = scenario.network();
    Topology topology = scenario.cluster().topology();
    LabelledLines lines =
        new LabelledLines()
            .add(
                "Cluster",
                "%s, %,d GPU%s%s",
                scenario.cluster().preset(),
                result.gpus(),
                result.gpus() == 1 ? "" : "s",
                topology.nicPorts() > 0
                    ? "; flow control "
                        + Words.of(network.flowControl())
                        + ", routing "
                        + Words.of(network.routing())
                        + ", congestion control "
                        + ScenarioEdits.valueOf(scenario, "network.congestion-control")
                            .orElse("none")
                    : topology.domainOf(0).lattice().map(lattice -> "; " + lattice).orElse(""));
    ScenarioEdits.valueOf(scenario, ClusterKeys.SEGMENT.path())
        .filter(gpus -> !gpus.equals("all"))
        .ifPresent(
            gpus ->
                lines.add(
                    "Placement",
                    "%s of the %s GPUs of each NVLink domain, in %,d domains, so that no group"
                        + " straddles two (cluster.segment)",
                    gpus,
                    ScenarioEdits.valueOf(scenario, ClusterKeys.GPUS_PER_NODE.path()).orElseThrow(),
                    topology.nodes()));
    addWorkload(lines, scenario, result);
    lines.add(
        "Status",
        "%s after %s%s",
        result.status(),
        Time.ofMicros(result.timeUs()),
        WorkloadReport.describeRange(result.timeRangeUs()));
    addOutcome(lines, result);
    addDiagnosis(lines, result);
    Stream.ofNullable(result.tried())
        .flatMap(List::stream)
        .forEach(trial -> lines.add("Tried", "%s", trial.describe()));
    Optional.ofNullable(result.energy()).ifPresent(energy -> addEnergy(lines, energy, scenario));
    addTraffic(lines, result);
    Result.Engine engine = result.engine();
    addReuse(lines, engine);
    return lines
        .add(
            "Engine",
            "%,d actors, %,d chunk-hops%s (%s chunks), %.1f s; JVMs %d, threads each %d",
            engine.actors(),
            engine.chunkHops(),
            engine.mirroredRails() != null ? " on one rail of " + engine.mirroredRails() : "",
            new Bytes(result.network().chunkBytes()),
            engine.wallS(),
            engine.jvms(),
            engine.threads())
        .add("Digest", "%s", result.digest())
        .toString();
  }

  /** The lines that need only the result, and not its scenario. */
  public static String figuresOf(Result result) {
    LabelledLines lines = new LabelledLines();
    result
        .workload()
        .report()
        .flatMap(WorkloadReport::description)
        .ifPresent(description -> lines.add("Workload", "%s", description));
    addOutcome(lines, result);
    addTraffic(lines, result);
    return lines.add("Digest", "%s", result.digest()).toString();
  }

  private static void addReuse(LabelledLines lines, Result.Engine engine) {
    if (engine.emulatedShare() != null && engine.auditError() != null) {
      lines.add(
          "Reuse",
          "%s of the payload was emulated, in %s; the audit found the times %.1f%% off",
          engine.emulatedShare() < 0.001
              ? "under 0.1%"
              : String.format(Locale.ROOT, "%.1f%%", 100 * engine.emulatedShare()),
          Result.Engine.ROUNDS.equals(engine.probes())
              ? "stretches of the whole run"
              : "excerpts of its operations",
          100 * engine.auditError());
    }
  }

  private static void addOutcome(LabelledLines lines, Result result) {
    if (result.reason() != null) {
      lines.add("Reason", "%s", result.reason());
    }
    addFigures(lines, result);
    addRepairs(lines, result);
    addFaults(lines, result);
    addRecovery(lines, result);
  }

  private static void addTraffic(LabelledLines lines, Result result) {
    lines
        .add(
            "Payload",
            "%s delivered, %s dropped, %s retransmitted",
            result.bytes().delivered() < Long.MAX_VALUE
                ? new Bytes(result.bytes().delivered())
                : String.format(
                    Locale.ROOT,
                    "%,.1f EiB",
                    Math.scalb(result.bytes().allDelivered().doubleValue(), -60)),
            new Bytes(result.bytes().dropped()),
            new Bytes(result.bytes().retransmitted()))
        .add(
            "Congestion",
            "%,d PFC pauses, %,d ECN marks, %s%,d timeouts, longest queue %s%s",
            result.network().pfcPauses(),
            result.network().ecnMarks(),
            result.network().trimmedPackets() == 0
                ? ""
                : Words.count(result.network().trimmedPackets()) + " packets trimmed, ",
            result.network().timeouts(),
            new Bytes(result.network().maxQueueBytes()),
            result.engine().excerpts() == null ? "" : " in a probe");
  }

  private static void addWorkload(LabelledLines lines, Scenario scenario, Result result) {

    List<WorkloadReport.JobSummary> jobs = result.jobSummaries();
    if (result.replay() != null && jobs.size() > JOBS_SHOWN) {
      jobs.stream()
          .sorted(
              Comparator.comparingDouble(job -> -Objects.requireNonNullElse(job.slowdown(), 0.0)))
          .limit(JOBS_SHOWN)
          .forEach(job -> lines.add("Job", "%s", job.description()));
      lines.add(
          "",
          "and %,d jobs that were slowed less; jobs.csv lists them all",
          jobs.size() - JOBS_SHOWN);
    } else {
      jobs.forEach(job -> lines.add("Job", "%s", job.description()));
    }
    if (result.phases() != null) {
      result
          .phases()
          .forEach(
              phase ->
                  lines.add(
                      "Phase",
                      "%s of %s, %s%s: %s",
                      phase.op(),
                      new Bytes(phase.sizeBytes()),
                      phase.algorithm(),
                      phase.shape() == null ? "" : ", on a " + phase.shape(),
                      phase.timeUs() == null ? "not finished" : Time.ofMicros(phase.timeUs())));
    } else {
      result
          .workload()
          .report()
          .flatMap(WorkloadReport::description)
          .or(() -> scenario.workload().describe(scenario.ranks()))
          .ifPresent(description -> lines.add("Workload", "%s", description));
    }
  }

  /** A job of several phases has its times in their lines. */
  private static void addFigures(LabelledLines lines, Result result) {
    result
        .workload()
        .report()
        .filter(report -> result.phases() == null)
        .ifPresent(
            report ->
                report
                    .summaryLines()
                    .forEach(line -> lines.add(line.getKey(), "%s", line.getValue())));
  }

  private static void addFaults(LabelledLines lines, Result result) {
    List<Result.FaultReport> faults =
        result.faults().stream().filter(fault -> fault.state() == null).toList();
    for (Result.FaultReport fault : faults.subList(0, Math.min(FAULTS_SHOWN, faults.size()))) {
      if (fault.happenedUs() == null) {
        lines.add("Fault", "%s on %s: the run ended first", fault.type(), fault.target());
        continue;
      }
      if (fault.staysInUse()) {
        lines.add(
            "Fault",
            "drain on %s: it stayed in use, as a job could not do without it; see recovery.policy",
            fault.target());
        continue;
      }
      lines.add(
          "Fault",
          "%s on %s: %s lost, ranks affected %,d%s",
          fault.type(),
          fault.target(),
          new Bytes(fault.bytesLost()),
          fault.ranksAffected(),
          costOf(fault));
      lines.add(
          "",
          "%s",
          step("at", fault.happenedUs())
              + step(", detected", fault.detectedUs())
              + step(", throttled", fault.throttledUs())
              + step(", rerouted", fault.reroutedUs())
              + step(", reconfigured", fault.reconfiguredUs())
              + step(", repaired", fault.repairedUs())
              + step(", recovered", fault.recoveredUs()));
    }
    if (faults.size() > FAULTS_SHOWN) {
      lines.add("", "and %,d more faults; --json lists them all", faults.size() - FAULTS_SHOWN);
    }
  }

  private static void addRepairs(LabelledLines lines, Result result) {
    List<Repair> repairs = result.repairs();
    for (int at = 0; at < Math.min(FAULTS_SHOWN, repairs.size()); at++) {
      lines.add("Repair " + (at + 1), "%s", repairs.get(at).describe(result.rankedUs()));
    }
    if (repairs.size() > FAULTS_SHOWN) {
      lines.add(
          "", "and %,d more links; repairs.csv lists them all", repairs.size() - FAULTS_SHOWN);
    }
  }

  private static String costOf(Result.FaultReport fault) {
    String whom = fault.job() == null ? "" : " " + Words.quote(fault.job());
    return step(
            "; it cost"
                + whom
                + (Boolean.FALSE.equals(fault.costMeasured()) ? " an estimated" : ""),
            fault.costUs())
        + step(", and the slowest requests", fault.tailCostUs());
  }

  /** Of many jobs, those with the largest cause. */
  private static void addDiagnosis(LabelledLines lines, Result result) {
    List<Result.Explanation> all = result.explanations();
    List<Result.Explanation> shown =
        all.stream()
            .sorted(
                Comparator.comparingDouble(
                    each -> -each.findings().stream().mapToDouble(Finding::share).max().orElse(0)))
            .limit(JOBS_SHOWN)
            .toList();
    for (Result.Explanation each : shown) {
      String whose = each.job().map(name -> Words.quote(name) + ": ").orElse("");
      lines.add("Diagnosis", "%s%s", whose, each.describe());
      each.findings().stream()
          .filter(finding -> finding.share() >= Finding.LEAST_SHOWN)
          .limit(FINDINGS_SHOWN)
          .forEach(finding -> lines.add("", "%s", finding.describe()));
    }
    if (all.size() > shown.size()) {
      lines.add(
          "", "and %,d more jobs; --json has the diagnosis of each", all.size() - shown.size());
    }
    shown.stream()
        .flatMap(each -> each.findings().stream())
        .filter(finding -> !finding.advice().isEmpty())
        .findFirst()
        .ifPresent(first -> lines.add("Try", "%s", first.advice()));
  }

  private static void addEnergy(LabelledLines lines, Result.Energy energy, Scenario scenario) {
    lines.add(
        "Energy",
        "%s; mean %s, peak %s%s (assumed figures)",
        Units.JOULES.apply(energy.joules()),
        Units.KILOWATTS.apply(energy.meanKw()),
        Units.KILOWATTS.apply(energy.peakKw()),
        energy.usdPerExaflop() == null
            ? ""
            : String.format(
                Locale.ROOT, "; %.3f USD for a useful exaFLOP", energy.usdPerExaflop()));
    if (energy.battery() != null && energy.usdPerExaflop() != null) {
      lines.add(
          "Battery",
          "leaves the grid a swing of %s, from %s",
          Units.KILOWATTS.apply(energy.battery().gridSwingKw()),
          Units.KILOWATTS.apply(energy.swingKw()));
    }
    scenario.faults().stream()
        .filter(fault -> fault.type() == FaultType.COOLING_DOWN)
        .mapToLong(Fault::onsetPs)
        .min()
        .ifPresent(
            ps ->
                lines.add(
                    "Heat",
                    "the hottest rack reached %.1f C; without cooling it throttles at %s",
                    energy.hottestC(),
                    new Time(ps)));
  }

  private static void addRecovery(LabelledLines lines, Result result) {
    Objects.requireNonNullElse(result.reconfigurations(), List.<Result.Reconfiguration>of())
        .forEach(
            change ->
                lines.add("OCS", "at %s, %s", Time.ofMicros(change.atUs()), change.describe()));
    result.restarts().stream()
        .limit(RESTARTS_SHOWN)
        .forEach(
            restart ->
                lines.add(
                    "Restart",
                    "%sat %s on %,d ranks",
                    restart.job() == null ? "" : "of " + Words.quote(restart.job()) + " ",
                    Time.ofMicros(restart.atUs()),
                    restart.ranks()));
    if (result.restarts().size() > RESTARTS_SHOWN) {
      lines.add(
          "",
          "and %,d more restarts; --json lists them all",
          result.restarts().size() - RESTARTS_SHOWN);
    }
    Result.Baseline baseline = result.baseline();
    if (baseline != null) {
      lines.add(
          "Baseline",
          "%s after %s without the faults%s",
          baseline.status(),
          Time.ofMicros(baseline.timeUs()),
          baseline.slowdown() == null
              ? ""
              : String.format(Locale.ROOT, "; slowdown %,.2fx", baseline.slowdown()));
    }
  }

  private static String step(String label, @Nullable Double micros) {
    return micros == null ? "" : label + " " + Time.ofMicros(micros);
  }
}
