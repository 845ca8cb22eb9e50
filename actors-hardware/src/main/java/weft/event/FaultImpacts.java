package weft.event;

import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** What faults have done to the traffic of one shard. */
public final class FaultImpacts {
  private static final int MOST_BROKEN_CONNECTIONS = 16;
  private static final Comparator<BrokenConnection> EARLIEST =
      Comparator.comparingLong(BrokenConnection::atPs)
          .thenComparingInt(BrokenConnection::src)
          .thenComparingInt(BrokenConnection::dst);

  private final Map<Integer, ImpactSoFar> byFault = new TreeMap<>();

  @SuppressWarnings(
      "UnnecessaryMethodReference") // A comparator of the JDK could not be saved with the run.
  private final TreeSet<BrokenConnection> brokenConnections =
      new TreeSet<>((one, other) -> EARLIEST.compare(one, other));

  /**
   * What one fault has cost.
   *
   * @param gpus the senders and receivers of the traffic that it lost or slowed, as the words of a
   *     bit set
   * @param openGaps the messages that still miss bytes which it lost
   * @param recoveredPs when the last message that it damaged was complete again
   * @param computeDelayPs the most compute time that it added on one GPU
   * @param fabricDelayPs the most sending time that it added on one fabric port
   * @param scaleUpDelayPs the most sending time that it added on one scale-up port
   */
  public record Impact(
      int fault,
      long lostBytes,
      long[] gpus,
      long openGaps,
      long recoveredPs,
      long computeDelayPs,
      long fabricDelayPs,
      long scaleUpDelayPs) {
    /** The same losses without a time, for an excerpt that stands for many. */
    public Impact timeless() {
      return new Impact(fault, lostBytes, gpus, openGaps, 0, 0, 0, 0);
    }
  }

  /** A connection that gave up after its last retry. */
  public record BrokenConnection(int src, int dst, long atPs) {}

  private static final class ImpactSoFar {
    final BitSet gpus = new BitSet();
    final Long2LongOpenHashMap computeDelaysPs = new Long2LongOpenHashMap(2);
    final Long2LongOpenHashMap fabricDelaysPs = new Long2LongOpenHashMap(2);
    final Long2LongOpenHashMap scaleUpDelaysPs = new Long2LongOpenHashMap(2);
    long lostBytes;
    long openGaps;
    long recoveredPs;
  }

  /** A fault has slowed traffic between two GPUs, or lost some of it. */
  public void addAffected(int fault, int src, int dst, long lostBytes) {
    ImpactSoFar soFar = impactOf(fault);
    soFar.gpus.set(src);
    soFar.gpus.set(dst);
    soFar.lostBytes += lostBytes;
  }

  /** A fault has added {@code ps} to a GPU's compute time. */
  public void delayCompute(int fault, int gpu, long ps) {
    impactOf(fault).computeDelaysPs.addTo(gpu, ps);
  }

  /** A fault has added {@code ps} to a port's sending time. */
  public void delayLink(int fault, int device, int port, boolean scaleUp, long ps) {
    (scaleUp ? impactOf(fault).scaleUpDelaysPs : impactOf(fault).fabricDelaysPs)
        .addTo((long) device << 32 | port, ps);
  }

  /**
   * Adds the losses of an impact from an excerpt, so many times over, to the fault at a position.
   */
  public void add(Impact impact, int fault, double times) {
    ImpactSoFar soFar = impactOf(fault);
    soFar.gpus.or(BitSet.valueOf(impact.gpus()));
    soFar.lostBytes += Math.round(impact.lostBytes() * times);
    soFar.openGaps += impact.openGaps();
    soFar.recoveredPs = Math.max(soFar.recoveredPs, impact.recoveredPs());
  }

  public void gapOpened(int fault) {
    impactOf(fault).openGaps++;
  }

  public void gapClosed(int fault, long atPs) {
    ImpactSoFar soFar = impactOf(fault);
    soFar.openGaps--;
    soFar.recoveredPs = Math.max(soFar.recoveredPs, atPs);
  }

  public void addBrokenConnection(BrokenConnection connection) {
    brokenConnections.add(connection);
    if (brokenConnections.size() > MOST_BROKEN_CONNECTIONS) {
      brokenConnections.pollLast();
    }
  }

  /** Forgets the connections of an attempt that is over. */
  public void clearBrokenConnections() {
    brokenConnections.clear();
  }

  public List<Impact> impacts() {
    List<Impact> impacts = new ArrayList<>();
    byFault.forEach(
        (fault, soFar) ->
            impacts.add(
                new Impact(
                    fault,
                    soFar.lostBytes,
                    soFar.gpus.toLongArray(),
                    soFar.openGaps,
                    soFar.recoveredPs,
                    most(soFar.computeDelaysPs),
                    most(soFar.fabricDelaysPs),
                    most(soFar.scaleUpDelaysPs))));
    return impacts;
  }

  /** The first few, earliest first. */
  public List<BrokenConnection> brokenConnections() {
    return new ArrayList<>(brokenConnections);
  }

  public static Optional<BrokenConnection> earliest(Stream<BrokenConnection> brokenConnections) {
    return brokenConnections.min(EARLIEST);
  }

  private ImpactSoFar impactOf(int fault) {
    return byFault.computeIfAbsent(fault, key -> new ImpactSoFar());
  }

  private static long most(Long2LongOpenHashMap delaysPs) {
    return delaysPs.values().longStream().max().orElse(0);
  }
}
