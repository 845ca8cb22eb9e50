package weft.diagnosis;

/** What can keep a run from its ideal, and what to try against it. */
enum Cause {
  SLOW_LINK("Take the link out (type = link-down), or set network.routing = adaptive."),
  SLOW_GPU("Replace the GPU; --baseline gives the time without it."),
  FAILED_LINK("Shorten recovery.timeout and recovery.convergence."),
  FAILED_DEVICE("Shorten recovery.watchdog, and set recovery.policy = spare or shrink."),
  PFC_PAUSE_STORM("Set network.pfc.watchdog, which confines the storm to its own port."),
  RETRANSMISSION("Set recovery.retransmission = selective, or shorten recovery.timeout."),
  DEADLOCK("Set network.pfc.watchdog, or on a torus network.datelines = on."),
  OVERSUBSCRIPTION("Lower cluster.oversubscription, or keep more of the traffic under one switch."),
  HASH_COLLISION("Set network.routing = adaptive, or raise network.queue-pairs."),
  PFC_SPREADING("Set network.congestion-control = hpcc, or raise network.buffer."),
  BACK_PRESSURE("Set network.congestion-control = hpcc, or raise network.buffer."),
  CONGESTION_CONTROL("Try another network.congestion-control."),
  RECONFIGURATION("Shorten cluster.ocs.link-up, or change the shape less often."),
  SOFTWARE("Try another workload.protocol or workload.algorithm."),
  LATENCY("Send more at once, or try a workload.algorithm with fewer steps."),
  PIPELINE_BUBBLE("Raise workload.global-batch or workload.interleave, or lower workload.pp."),
  TENSOR_COMMUNICATION("Lower workload.tp, and keep it within a node."),
  CONTEXT_COMMUNICATION("Lower workload.cp."),
  EXPERT_COMMUNICATION("Lower workload.ep, so that fewer tokens leave their node."),
  DATA_COMMUNICATION("Raise workload.global-batch, or lower workload.zero.");

  final String advice;

  Cause(String advice) {
    this.advice = advice;
  }
}
