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
public final class Incidents {
  private static final int MOST_BREAKS = 16;
  private static final Comparator<Break> EARLIEST =
      Comparator.comparingLong(Break::atPs)
          .thenComparingInt(Break::src)
          .thenComparingInt(Break::dst);

  private final Map<Integer, Account> accounts = new TreeMap<>();
  private final TreeSet<Break> breaks = new TreeSet<>(EARLIEST);

  /**
   * One fault's toll.
   *
   * @param gpus the ends of the traffic that it lost or slowed, as the words of a bit set
   * @param openGaps messages that still miss bytes it lost
   * @param mendedPs when the last of the others was made whole
   * @param computeDelayPs the most that it has added to the work of one GPU
   * @param fabricDelayPs to that of one port of the fabric
   * @param scaleUpDelayPs and to that of one in a scale-up domain
   */
  public record Toll(
      int fault,
      long lostBytes,
      long[] gpus,
      long openGaps,
      long mendedPs,
      long computeDelayPs,
      long fabricDelayPs,
      long scaleUpDelayPs) {}

  /** A connection that gave up after its last retry. */
  public record Break(int src, int dst, long atPs) {}

  private static final class Account {
    final BitSet gpus = new BitSet();
    final Long2LongOpenHashMap computeDelaysPs = new Long2LongOpenHashMap(2);
    final Long2LongOpenHashMap fabricDelaysPs = new Long2LongOpenHashMap(2);
    final Long2LongOpenHashMap scaleUpDelaysPs = new Long2LongOpenHashMap(2);
    long lostBytes;
    long openGaps;
    long mendedPs;
  }

  /** A fault has slowed traffic between two GPUs, or lost some of it. */
  public void hit(int fault, int src, int dst, long lostBytes) {
    Account account = account(fault);
    account.gpus.set(src);
    account.gpus.set(dst);
    account.lostBytes += lostBytes;
  }

  /** A fault has made a GPU compute for so much longer. */
  public void delayCompute(int fault, int gpu, long ps) {
    account(fault).computeDelaysPs.addTo(gpu, ps);
  }

  /** A fault has made a port send for so much longer. */
  public void delayLink(int fault, int device, int port, boolean scaleUp, long ps) {
    (scaleUp ? account(fault).scaleUpDelaysPs : account(fault).fabricDelaysPs)
        .addTo((long) device << 32 | port, ps);
  }

  /** Adds what a fault did elsewhere. */
  public void add(Toll toll) {
    Account account = account(toll.fault());
    account.gpus.or(BitSet.valueOf(toll.gpus()));
    account.lostBytes += toll.lostBytes();
    account.openGaps += toll.openGaps();
    account.mendedPs = Math.max(account.mendedPs, toll.mendedPs());
  }

  public void gapOpened(int fault) {
    account(fault).openGaps++;
  }

  public void gapClosed(int fault, long atPs) {
    Account account = account(fault);
    account.openGaps--;
    account.mendedPs = Math.max(account.mendedPs, atPs);
  }

  public void broke(Break connection) {
    breaks.add(connection);
    if (breaks.size() > MOST_BREAKS) {
      breaks.pollLast();
    }
  }

  /** Forgets the connections of an attempt that is over. */
  public void forgetBreaks() {
    breaks.clear();
  }

  public List<Toll> tolls() {
    List<Toll> tolls = new ArrayList<>();
    accounts.forEach(
        (fault, account) ->
            tolls.add(
                new Toll(
                    fault,
                    account.lostBytes,
                    account.gpus.toLongArray(),
                    account.openGaps,
                    account.mendedPs,
                    most(account.computeDelaysPs),
                    most(account.fabricDelaysPs),
                    most(account.scaleUpDelaysPs))));
    return tolls;
  }

  /** The first few, earliest first. */
  public List<Break> breaks() {
    return new ArrayList<>(breaks);
  }

  public static Optional<Break> earliest(Stream<Break> breaks) {
    return breaks.min(EARLIEST);
  }

  private Account account(int fault) {
    return accounts.computeIfAbsent(fault, key -> new Account());
  }

  private static long most(Long2LongOpenHashMap delaysPs) {
    return delaysPs.values().longStream().max().orElse(0);
  }
}
