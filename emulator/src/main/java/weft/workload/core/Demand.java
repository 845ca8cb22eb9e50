package weft.workload.core;

import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import weft.topology.DeviceKind;
import weft.topology.Medium;
import weft.topology.Topology;
import weft.transport.ChunkSizes;
import weft.workload.schedule.Kernel;

/**
 * An estimate of what a workload asks of the network, in one repetition.
 *
 * @param messages a sample, in which each message represents {@code weight} similar ones
 * @param idleSteps steps that ranks pass through with nothing to send
 * @param openMessages how many messages can be under way at once, in all
 * @param stream present if the data is passed on as it arrives
 * @param repetitions infinite for a run without end
 */
public record Demand(
    List<SampledMessage> messages,
    double idleSteps,
    double openMessages,
    Optional<Stream> stream,
    double repetitions) {
  private static final double IDLE_STEPS_PER_CHUNK_HOP = 10;

  /** Messages of about {@code bytes} that {@code depth} GPUs in a row pass on, piece by piece. */
  public record Stream(long bytes, int depth, int fabricDepth, Kernel kernel) {}

  /** One message of the sample, over {@code hops} links. */
  public record SampledMessage(Medium medium, int hops, long bytes, double weight) {
    public SampledMessage times(double factor) {
      return new SampledMessage(medium, hops, bytes, weight * factor);
    }

    public static SampledMessage of(
        Topology topology, int src, int dst, long bytes, double weight) {
      Medium medium = topology.mediumBetween(src, dst);
      // A switch that sums sends as much back to the GPUs as it gets from them.
      return dst < topology.gpus() || topology.kind(dst) == DeviceKind.STORAGE
          ? new SampledMessage(medium, topology.hops(src, dst), bytes, weight)
          : new SampledMessage(medium, 1, bytes, 2 * weight);
    }
  }

  public double bytes(Medium medium) {
    return sum(medium, sample -> (double) sample.bytes());
  }

  /** The mean message size, weighted by bytes; 0 if the medium is not used. */
  public double typicalMessageBytes(Medium medium) {
    return sum(medium, sample -> (double) sample.bytes() * sample.bytes())
        / Math.max(1, bytes(medium));
  }

  /** The work of emulating the demand. */
  public double chunkHops(Topology topology, ChunkSizes chunks) {
    boolean striped = stream.map(own -> own.kernel().near().encoding().striped()).orElse(true);
    int stripes = striped && topology.count(DeviceKind.NVSWITCH) > 0 ? topology.scaleUpPorts(0) : 1;
    return sum(
            Medium.FABRIC,
            message -> message.hops() * turns(message, 1, chunks.fabricBytes(), chunks))
        + sum(
            Medium.NVLINK,
            message -> {
              // A message to an NVSwitch itself is not striped.
              int ways = message.hops() == 1 ? 1 : stripes;
              return message.hops() * ways * turns(message, ways, chunks.nvlinkBytes(), chunks);
            })
        + idleSteps / IDLE_STEPS_PER_CHUNK_HOP;
  }

  /** The round-robin turns that a message takes, each of a given number of chunks. */
  public double turns(SampledMessage message, int ways, int chunkBytes, ChunkSizes chunks) {
    return Math.max(
        stream.map(own -> own.kernel().pieces(own.bytes(), chunks.fabricBytes())).orElse(1),
        Math.ceil((double) message.bytes() / ways / chunkBytes));
  }

  /** A measure of each message, summed over all on a medium. */
  public double sum(Medium medium, ToDoubleFunction<SampledMessage> measure) {
    return messages.stream()
        .filter(sample -> sample.medium() == medium)
        .mapToDouble(sample -> sample.weight() * measure.applyAsDouble(sample))
        .sum();
  }

  /**
   * Up to {@code most} numbers below {@code count}, spaced so that they do not align with rails or
   * leaves.
   */
  public static long[] spread(long count, int most) {
    double golden = (Math.sqrt(5) - 1) / 2;
    return count <= most
        ? LongStream.range(0, count).toArray()
        : LongStream.rangeClosed(1, most).map(i -> (long) (i * golden % 1 * count)).toArray();
  }
}
