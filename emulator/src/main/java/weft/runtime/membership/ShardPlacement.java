package weft.runtime.membership;

import java.util.List;
import java.util.Optional;

/** The members that a run is spread over, and the shards on each. */
public record ShardPlacement(List<MemberInfo> members, int threads) {
  public static final int MOST_SHARDS = 256;

  /** With fewer devices for each thread, a round has too little work to pay for its barrier. */
  private static final int DEVICES_PER_THREAD = 512;

  /** Chooses the members of a run from those that are up. */
  public interface Chooser {
    /** Returns empty to be asked again in a moment. */
    Optional<ShardPlacement> choose(List<MemberInfo> up);
  }

  /** As many threads on each member as this number of devices can use. */
  public static ShardPlacement fitting(List<MemberInfo> members, int threadsEach, int devices) {
    int useful = Math.min(MOST_SHARDS, devices / DEVICES_PER_THREAD) / members.size();
    return new ShardPlacement(members, Math.max(1, Math.min(threadsEach, useful)));
  }

  public int shards() {
    return members.size() * threads;
  }

  /** Only the first member, with the threads of all as far as it has cores for them. */
  public ShardPlacement onFirstMember() {
    return new ShardPlacement(
        members.subList(0, 1), Math.max(threads, Math.min(shards(), members.get(0).threads())));
  }
}
