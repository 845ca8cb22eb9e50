package weft.engine.plan;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import weft.event.MessageLog;
import weft.event.MessageLogs;
import weft.input.BadInputException;
import weft.scenario.spec.ClusterSpec;
import weft.scenario.spec.EngineSpec;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.units.Bytes;
import weft.workload.core.Demand;

/**
 * What a run will take, estimated before it starts.
 *
 * @param payloadBytes that the GPUs will deliver; infinite for a run without end
 * @param heapBytes over all JVMs
 * @param endPs 0 unless the workload can tell
 */
public record Forecast(double payloadBytes, double chunkHops, double heapBytes, long endPs) {
  /**
   * Measured on two cores at 100,000 GPUs. It lies between the speeds of trees and of lock-step
   * algorithms.
   */
  private static final double CHUNK_HOPS_PER_THREAD_SECOND = 4.5e5;

  private static final double LONG_RUN_SECONDS = 1800;

  /** Measured sizes on the heap, with room for the collector to work. */
  public static final double BYTES_PER_JVM = 96 << 20;

  private static final double BYTES_PER_DEVICE = 2600;
  private static final double BYTES_PER_PORT = 120;
  private static final double BYTES_PER_OPEN_MESSAGE = 380;
  private static final double BYTES_PER_SAMPLED_MESSAGE = 130;
  private static final double BYTES_PER_ANALYSED_PORT = 300;
  private static final double BYTES_PER_CHUNK = 220;
  private static final int TYPICAL_LOG_ENTRIES = 1024;

  public static Forecast of(RunPlan plan) {
    return IntStream.range(0, plan.demands().size())
        .mapToObj(phase -> of(plan, phase))
        .reduce(
            (one, next) ->
                new Forecast(
                    one.payloadBytes + next.payloadBytes,
                    one.chunkHops + next.chunkHops,
                    Math.max(one.heapBytes, next.heapBytes),
                    0))
        .orElseThrow();
  }

  private static Forecast of(RunPlan plan, int phase) {
    Demand demand = plan.demands().get(phase);
    ChunkSizes chunks = plan.chunksByPhase().get(phase);
    Topology topology = plan.topology();

    double fabricChunks =
        demand.sum(
            Medium.FABRIC, message -> demand.turns(message, 1, chunks.fabricBytes(), chunks));
    double hops =
        plan.reuse()
            .map(ReusePlan::chunkHops)
            .orElseGet(() -> plan.chunkHops(phase) * demand.repetitions());
    double ports = IntStream.range(0, topology.devices()).mapToDouble(topology::ports).sum();
    double heapBytes =
        topology.devices() * BYTES_PER_DEVICE
            + ports * BYTES_PER_PORT
            + demand.messages().size() * BYTES_PER_SAMPLED_MESSAGE
            + (plan.playsOperations()
                ? 0
                : plan.workload().heapBytes() + logBytes(topology.gpus(), plan.scenario().engine()))
            + (demand.openMessages() * BYTES_PER_OPEN_MESSAGE
                    + Math.min(fabricChunks, chunksInFlight(plan)) * BYTES_PER_CHUNK)
                / plan.reuse().map(ReusePlan::mirroredRails).orElse(1);
    double payloadBytes = demand.bytes(Medium.FABRIC) + demand.bytes(Medium.NVLINK);
    // The devices are gone by the time of the analysis.
    double analysisBytes =
        ports * BYTES_PER_ANALYSED_PORT
            + (plan.playsOperations() ? 0 : logBytes(topology.gpus(), plan.scenario().engine()));
    return new Forecast(
        payloadBytes * demand.repetitions(),
        hops,
        Math.max(heapBytes, analysisBytes),
        plan.workload().expectedEndPs());
  }

  /** The logs for the critical path. They are copied once when the run ends. */
  private static double logBytes(int gpus, EngineSpec engine) {
    return 2.0
        * gpus
        * Math.min(TYPICAL_LOG_ENTRIES, engine.pathEntries().orElse(MessageLogs.entriesEach(gpus)))
        * MessageLog.WORDS
        * Long.BYTES;
  }

  /** Every GPU keeps its path full, with about one buffer's backlog on the way. */
  private static double chunksInFlight(RunPlan plan) {
    ClusterSpec cluster = plan.scenario().cluster();
    long pathPs = cluster.longestRoundTripPs() / 2;
    double bytes =
        (double) cluster.linkSpeed().bytesIn(pathPs)
            + plan.scenario().network().buffers().typicalLimitBytes();
    return cluster.topology().gpus() * Math.ceil(bytes / plan.chunks().fabricBytes());
  }

  /** Refuses a run that would overflow the heap of each of its JVMs, or the host's memory. */
  public void requireFit(String place, int jvms, long heapBytesPerJvm, long hostBytes) {
    double eachBytes = heapBytes / jvms + BYTES_PER_JVM;
    String smaller = "use fewer GPUs or flows, or a larger network.chunk";
    if (eachBytes * jvms > hostBytes) {
      throw new BadInputException(
          place,
          "the run needs about "
              + size(eachBytes * jvms)
              + " of memory and this machine has "
              + new Bytes(hostBytes)
              + "; "
              + smaller);
    }
    if (eachBytes > heapBytesPerJvm) {
      throw new BadInputException(
          place,
          "the run needs about "
              + size(eachBytes)
              + " of memory in a JVM whose heap is "
              + new Bytes(heapBytesPerJvm)
              + "; set JAVA_OPTS=-Xmx"
              + (long) Math.ceil(eachBytes * 1.25 / (1 << 30))
              + "g, or "
              + smaller);
    }
  }

  /** A warning, with remedies, if the run has an end and it is far off. */
  public Optional<String> longRunWarning(int threads) {
    double seconds = chunkHops / CHUNK_HOPS_PER_THREAD_SECOND / threads;
    if (seconds < LONG_RUN_SECONDS || Double.isInfinite(seconds) || Double.isNaN(seconds)) {
      return Optional.empty();
    }
    return Optional.of(
        String.format(
            Locale.ROOT,
            "this run has about %.1e chunk-hops and may take %.1f hours; a larger network.chunk,"
                + " fewer GPUs or fewer repetitions would shorten it, and engine.shortcuts must be"
                + " on for times to be reused",
            chunkHops,
            seconds / 3600));
  }

  private static Bytes size(double bytes) {
    return new Bytes((long) bytes);
  }

  /**
   * How much of a run is done, if it has an end, from 0 to just short of 1: the payload is an
   * estimate. The clock stands while an excerpt is emulated, so that work counts for {@code
   * excerptShare}.
   */
  public double progress(
      EngineSpec engine, long nowPs, double deliveredBytes, double excerptShare) {
    if (Double.isInfinite(payloadBytes) && engine.stopAt().isEmpty()) {
      return 0;
    }
    double byClock = engine.stopAt().map(end -> (double) nowPs / end.ps()).orElse(0.0);
    double byPayload = payloadBytes > 0 ? deliveredBytes / payloadBytes : 0;
    double booked = Math.max(endPs > 0 ? (double) nowPs / endPs : byPayload, byClock);
    return Math.min(0.999, 1 - (1 - booked) * (1 - excerptShare));
  }
}
