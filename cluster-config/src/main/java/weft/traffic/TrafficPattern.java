package weft.traffic;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The generated patterns. Every flow has the same size and starts at time zero. */
public enum TrafficPattern {
  /** Every GPU sends to one other and receives from one other, drawn from the seed. */
  PERMUTATION,
  /** Every other GPU sends to GPU 0. */
  INCAST,
  /** Every GPU sends to every other. */
  ALL_TO_ALL,
  /** Every GPU writes to a storage server. */
  CHECKPOINT;

  /**
   * The GPUs are assigned round-robin to the servers, which are the devices from {@code
   * firstServer} on.
   */
  public static Traffic toStorage(int gpus, long flowBytes, int firstServer, int servers) {
    return new Generated(0, gpus, 1, flowBytes, (src, nth) -> firstServer + src % servers);
  }

  /** The pattern among two or more GPUs. */
  public Traffic among(int gpus, long flowBytes, long seed) {
    return switch (this) {
      case PERMUTATION -> {
        int[] partner = cycle(gpus, seed);
        yield new Generated(0, gpus, 1, flowBytes, (src, nth) -> partner[src]);
      }
      case CHECKPOINT -> throw new IllegalArgumentException("a checkpoint goes to storage");
      case INCAST -> new Generated(1, gpus, 1, flowBytes, (src, nth) -> 0);
      case ALL_TO_ALL ->
          new Generated(0, gpus, gpus - 1, flowBytes, (src, nth) -> (src + nth + 1) % gpus);
    };
  }

  /** Sattolo's shuffle, which leaves no GPU paired with itself. */
  private static int[] cycle(int gpus, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    int[] partner = IntStream.range(0, gpus).toArray();
    for (int i = gpus - 1; i > 0; i--) {
      int other = random.nextInt(i);
      int kept = partner[i];
      partner[i] = partner[other];
      partner[other] = kept;
    }
    return partner;
  }

  private interface Destinations {
    int of(int src, int nth);
  }

  private record Generated(
      int firstSender, int gpus, int flowsEach, long flowBytes, Destinations destinations)
      implements Traffic {
    @Override
    public long flowCount() {
      return (long) (gpus - firstSender) * flowsEach;
    }

    @Override
    public double totalBytes() {
      return (double) flowCount() * flowBytes;
    }

    @Override
    public List<Flow> from(int gpu) {
      long first = (long) (gpu - firstSender) * flowsEach;
      return gpu < firstSender
          ? List.of()
          : LongStream.range(first, first + flowsEach).mapToObj(this::flow).toList();
    }

    @Override
    public Flow flow(long id) {
      int src = firstSender + (int) (id / flowsEach);
      return new Flow(id, src, destinations.of(src, (int) (id % flowsEach)), flowBytes);
    }
  }
}
