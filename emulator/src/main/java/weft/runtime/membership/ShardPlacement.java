package weft.runtime.membership;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import weft.engine.plan.Forecast;

/**
 * The members that a run is spread over. Shards are of equal size.
 *
 * @param threads the most that each member uses
 * @param shardsEach how many shards each member holds
 */
public record ShardPlacement(
    List<MemberInfo> members, List<Integer> threads, List<Integer> shardsEach) {
  public static final int MOST_SHARDS = 256;

  /** With fewer devices for each thread, a round has too little work to pay for its barrier. */
  private static final int DEVICES_PER_THREAD = 512;

  /** Chooses the members of a run from those that are up. */
  public interface Chooser {
    /** Returns empty to be asked again in a moment. */
    Optional<ShardPlacement> choose(List<MemberInfo> up);
  }

  /** As many threads on every member, each with a shard. */
  public ShardPlacement(List<MemberInfo> members, int threadsEach) {
    this(
        members,
        Collections.nCopies(members.size(), threadsEach),
        Collections.nCopies(members.size(), threadsEach));
  }

  /** As many threads on each member as this number of devices can use. */
  public static ShardPlacement fitting(List<MemberInfo> members, int threadsEach, int devices) {
    return new ShardPlacement(
        members, Math.max(1, Math.min(threadsEach, usefulShards(devices) / members.size())));
  }

  /**
   * Shares by the members' cores. A member whose heap would not hold its share of {@code heapBytes}
   * gets less, and the others more.
   */
  public static ShardPlacement byCoresAndHeaps(
      List<MemberInfo> members, int devices, double heapBytes) {
    List<Integer> cores = members.stream().map(MemberInfo::threads).toList();
    int shards =
        Math.max(
            members.size(),
            Math.min(usefulShards(devices), cores.stream().mapToInt(Integer::intValue).sum()));
    ShardPlacement placement =
        new ShardPlacement(members, cores, List.of()).resharded(shards, heapBytes);
    // Smaller shards follow the heaps more closely.
    while (placement.fullestHeap(heapBytes) > 1 && 2 * placement.shards() <= MOST_SHARDS) {
      placement = placement.resharded(2 * placement.shards(), heapBytes);
    }
    return placement;
  }

  /** The same members with so many shards in all, or as many members as there are shards. */
  public ShardPlacement resharded(int shards, double heapBytes) {
    int[] counts = new int[Math.min(members.size(), shards)];
    Arrays.fill(counts, 1);
    Comparator<Integer> best =
        Comparator.<Integer>comparingDouble(
                at -> Math.max(1, (counts[at] + 1) * heapBytes / shards / roomBytes(at)))
            .thenComparingDouble(at -> (counts[at] + 1.0) / threads.get(at));
    for (int placed = counts.length; placed < shards; placed++) {
      counts[IntStream.range(0, counts.length).boxed().min(best).orElseThrow()]++;
    }
    return new ShardPlacement(
        members.subList(0, counts.length), threads.subList(0, counts.length), Ints.asList(counts));
  }

  /** The largest share of a member's heap that its part of {@code heapBytes} takes. */
  public double fullestHeap(double heapBytes) {
    return IntStream.range(0, members.size())
        .mapToDouble(at -> shardsEach.get(at) * heapBytes / shards() / roomBytes(at))
        .max()
        .orElseThrow();
  }

  public int shards() {
    return shardsEach.stream().mapToInt(Integer::intValue).sum();
  }

  /** The number of each member's first shard, and then the count of all. */
  public List<Integer> firstShards() {
    List<Integer> firsts = Lists.newArrayList(0);
    shardsEach.forEach(count -> firsts.add(firsts.get(firsts.size() - 1) + count));
    return firsts;
  }

  /** The most threads that one member uses. */
  public int mostThreads() {
    return IntStream.range(0, members.size())
        .map(at -> Math.min(threads.get(at), shardsEach.get(at)))
        .max()
        .orElseThrow();
  }

  /**
   * Only the member with the largest heap, with the shards of all as far as it has cores for them.
   */
  public ShardPlacement onOneMember() {
    MemberInfo largest =
        members.stream().max(Comparator.comparingLong(MemberInfo::heapBytes)).orElseThrow();
    return new ShardPlacement(
        List.of(largest),
        Math.max(shardsEach.get(members.indexOf(largest)), Math.min(shards(), largest.threads())));
  }

  /** The same shards, on fewer threads where other runs use so many on each member. */
  public ShardPlacement leaving(int taken) {
    return new ShardPlacement(
        members,
        IntStream.range(0, members.size())
            .mapToObj(
                at -> Ints.constrainToRange(members.get(at).threads() - taken, 1, threads.get(at)))
            .toList(),
        shardsEach);
  }

  private double roomBytes(int member) {
    return Math.max(1, members.get(member).heapBytes() - Forecast.BYTES_PER_JVM);
  }

  private static int usefulShards(int devices) {
    return Math.min(MOST_SHARDS, devices / DEVICES_PER_THREAD);
  }
}
