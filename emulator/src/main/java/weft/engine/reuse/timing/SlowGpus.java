package weft.engine.reuse.timing;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import weft.fault.Fault;

/** The slow GPUs of one replica, which computes at the speed of its slowest. */
public final class SlowGpus {
  /** By rank, the faults that slow its GPU at some time. */
  private final Map<Integer, List<Integer>> slowedBy = new TreeMap<>();

  /** A share of the full speed, and the fault that is to blame for it. */
  public record Speed(double share, int fault) {}

  public void add(int rank, int fault) {
    slowedBy.computeIfAbsent(rank, key -> new ArrayList<>()).add(fault);
  }

  /** While the faults at some positions act. */
  public Speed slowest(List<Fault> faults, List<Integer> positions) {
    Speed slowest = new Speed(1, Fault.NONE);
    for (List<Integer> own : slowedBy.values()) {
      List<Integer> acting = own.stream().filter(positions::contains).toList();
      double share =
          acting.stream()
              .mapToDouble(position -> faults.get(position).level())
              .reduce(1, (a, b) -> a * b);
      if (share < slowest.share) {
        slowest = new Speed(share, acting.get(0));
      }
    }
    return slowest;
  }
}
