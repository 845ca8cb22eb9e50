package weft.result;

import org.jspecify.annotations.Nullable;

/**
 * The figures of a run, field for field as {@code result.json} has them. docs/results.md explains
 * them.
 */
public record Result(
    int format,
    String status,
    @Nullable String reason,
    int gpus,
    double timeUs,
    String digest,
    Payload bytes,
    Network network,
    @Nullable Collective collective,
    @Nullable Flows flows,
    Engine engine) {
  public static final int FORMAT = 1;
  public static final String COMPLETED = "completed";
  public static final String FAILED = "failed";
  public static final String DEADLOCK = "deadlock";
  public static final String CANCELLED = "cancelled";

  /** Bytes of payload, end to end. */
  public record Payload(long sent, long delivered, long dropped, long retransmitted) {}

  /** Congestion, and the chunk sizes that were used. */
  public record Network(
      int chunkBytes,
      @Nullable Integer nvlinkChunkBytes,
      long pfcPauses,
      long ecnMarks,
      long maxQueueBytes) {}

  /** Times and bandwidths are of one operation, and absent if none was finished. */
  public record Collective(
      String op,
      long sizeBytes,
      String algorithm,
      long count,
      @Nullable Double timeUs,
      @Nullable Double algbwGbs,
      @Nullable Double busbwGbs) {}

  /** The flows that finished. */
  public record Flows(long count, @Nullable Spread fctUs) {}

  /** A distribution; percentiles are by nearest rank. */
  public record Spread(double min, double mean, double p50, double p99, double max) {}

  /** How the run was computed. Only this may differ between two runs of one scenario. */
  public record Engine(long chunkHops, double wallS, int jvms, int threads, int actors) {}
}
