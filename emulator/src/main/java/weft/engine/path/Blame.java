package weft.engine.path;

import java.util.List;
import weft.fault.Fault;
import weft.workload.core.WorkloadEvidence;

/**
 * What some time on the critical path is put down to.
 *
 * @param target a device or link; for sending, the medium; otherwise empty
 * @param fault its position in the scenario, if a fault is to blame
 */
public record Blame(Cause cause, String target, int fault) {
  public static final String FABRIC = "fabric";
  public static final String SCALE_UP = "scale-up";

  /** Whether a target is a device or a link, under any name. */
  public static boolean isPlace(String target) {
    return !List.of("", "?", FABRIC, SCALE_UP).contains(target);
  }

  public static Blame on(Cause cause) {
    return on(cause, "");
  }

  public static Blame on(Cause cause, String target) {
    return new Blame(cause, target, Fault.NONE);
  }

  public static Blame onFault(List<Fault> faults, int position) {
    return new Blame(
        Cause.of(faults.get(position)), faults.get(position).target().name(), position);
  }

  /** Within a training job's communication, the ordinary costs go by what it is for. */
  public Blame during(String activity) {
    if (activity.isEmpty() || !cause.isOrdinary()) {
      return this;
    }
    return on(
        switch (activity) {
          case "tensor" -> Cause.TENSOR_COMMUNICATION;
          case "context" -> Cause.CONTEXT_COMMUNICATION;
          case "expert" -> Cause.EXPERT_COMMUNICATION;
          case "data" -> Cause.DATA_COMMUNICATION;
          case WorkloadEvidence.CHECKPOINT -> Cause.CHECKPOINT;
          default -> Cause.PIPELINE_COMMUNICATION;
        },
        cause == Cause.SENDING ? target : "");
  }
}
