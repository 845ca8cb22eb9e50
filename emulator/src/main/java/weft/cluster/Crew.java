package weft.cluster;

import java.util.List;
import java.util.Optional;

/** The members that a run is spread over, and the shards on each. */
public record Crew(List<Seat> seats, int threads) {
  public static final int MOST_SHARDS = 256;

  /** With fewer devices a round holds too little work to pay for the meeting of two threads. */
  private static final int DEVICES_PER_THREAD = 512;

  /** Chooses a crew from the members that are up. */
  public interface Picker {
    /** Empty, to be asked again in a moment. */
    Optional<Crew> pick(List<Seat> up);
  }

  /** As many threads on each of the members as so many devices can use. */
  public static Crew fitting(List<Seat> seats, int threadsEach, int devices) {
    int useful = Math.min(MOST_SHARDS, devices / DEVICES_PER_THREAD) / seats.size();
    return new Crew(seats, Math.max(1, Math.min(threadsEach, useful)));
  }

  int shards() {
    return seats.size() * threads;
  }
}
