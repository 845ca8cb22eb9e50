package weft.engine.recovery;

import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import weft.fault.Fault;

/**
 * The time that one job spent on one set of GPUs.
 *
 * @param job its position among the run's jobs
 * @param end empty if neither a stall nor the next phase has ended it
 * @param next the attempt that starts the job again
 */
public record Allocation(
    int job, long startPs, List<Integer> gpus, Optional<AttemptEnd> end, Optional<Attempt> next) {
  /** Whether a fault strikes one of its GPUs. */
  public boolean isHitBy(Fault fault) {
    return !fault.target().gpus().isEmpty()
        && !Collections.disjoint(new HashSet<>(fault.target().gpus()), gpus);
  }

  /** The attempt that follows a stall. */
  public Optional<Attempt> restart() {
    return next.filter(attempt -> !end.orElseThrow().phaseOver());
  }
}
