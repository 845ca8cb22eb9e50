package weft.engine.path;

import java.util.EnumSet;
import weft.fault.Fault;

/** What takes the time of a run. The first three are its ideal. */
public enum Cause {
  COMPUTE,
  SENDING,
  NOT_STARTED,
  /** Waiting for the receiver's own link, which other senders use too. */
  INCAST,
  QUEUEING,
  UNATTRIBUTED,
  PIPELINE_COMMUNICATION,
  SLOW_LINK,
  SLOW_GPU,
  FAILED_LINK,
  FAILED_DEVICE,
  DRAINED,
  PFC_PAUSE_STORM,
  RETRANSMISSION,
  DEADLOCK,
  OVERSUBSCRIPTION,
  HASH_COLLISION,
  PFC_SPREADING,
  BACK_PRESSURE,
  CONGESTION_CONTROL,
  /** A channel has filled its buffer, and waits for an acknowledgement from far away. */
  ROUND_TRIP,
  /** Traffic on the fabric of groups that one NVLink domain could hold. */
  STRADDLED_GROUPS,
  RECONFIGURATION,
  SOFTWARE,
  LATENCY,
  EXPOSED_COMMUNICATION,
  PIPELINE_BUBBLE,
  TENSOR_COMMUNICATION,
  CONTEXT_COMMUNICATION,
  EXPERT_COMMUNICATION,
  DATA_COMMUNICATION,
  CHECKPOINT,
  /** Time that only the repair of several faults would gain. */
  FAULTS_TOGETHER;

  public static Cause of(Fault fault) {
    return switch (fault.type()) {
      case LINK_DOWN, LINK_FLAP -> FAILED_LINK;
      case SWITCH_DOWN, NODE_DOWN, GPU_DOWN -> FAILED_DEVICE;
      case DRAIN -> DRAINED;
      case LINK_DEGRADE -> SLOW_LINK;
      case GPU_SLOW, COOLING_DOWN -> SLOW_GPU;
      case LINK_ERRORS -> RETRANSMISSION;
      case PAUSE_STORM -> PFC_PAUSE_STORM;
    };
  }

  public boolean isIdeal() {
    return this == COMPUTE || this == SENDING || this == NOT_STARTED;
  }

  /** Whether it is the wait for one kind of a training job's collectives. */
  public boolean isOfCollectives() {
    return this == TENSOR_COMMUNICATION
        || this == CONTEXT_COMMUNICATION
        || this == EXPERT_COMMUNICATION
        || this == DATA_COMMUNICATION;
  }

  /** Whether the job would have it on a healthy network that nothing else uses. */
  public boolean isOfTheJobItself() {
    return isIdeal()
        || isOrdinary()
        || isOfCollectives()
        || EnumSet.of(PIPELINE_BUBBLE, PIPELINE_COMMUNICATION, EXPOSED_COMMUNICATION, CHECKPOINT)
            .contains(this);
  }

  /** Whether every message has some of it, on any network. */
  public boolean isOrdinary() {
    return this == SENDING || this == LATENCY || this == SOFTWARE || this == INCAST;
  }
}
