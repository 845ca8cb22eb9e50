package weft.workload.progress;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a serving job has yet to do at one time, and what has become of its replicas.
 *
 * @param open the requests that have come and not ended
 * @param overdue those of them that can no longer meet the objective
 * @param unanswered those of the overdue ones that have no first token, and have waited {@code
 *     waitedS} in sum
 */
public record Backlog(
    long open, long overdue, long unanswered, double waitedS, List<ReplicaChange> changes) {
  public static final Backlog NONE = new Backlog(0, 0, 0, 0, List.of());

  /** A replica is lost, loads its weights, or is back. */
  public record ReplicaChange(long atPs, boolean returned, String text) {}

  public Backlog {
    // It crosses between JVMs, and only ArrayList is registered with Kryo.
    changes = new ArrayList<>(changes);
  }

  Backlog and(Backlog other) {
    return new Backlog(
        open + other.open,
        overdue + other.overdue,
        unanswered + other.unanswered,
        waitedS + other.waitedS,
        Stream.concat(changes.stream(), other.changes.stream()).toList());
  }
}
