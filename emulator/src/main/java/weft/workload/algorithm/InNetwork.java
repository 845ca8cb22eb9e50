package weft.workload.algorithm;

import java.util.Optional;
import weft.topology.DeviceKind;
import weft.topology.Topology;
import weft.topology.listed.ListedFabric;
import weft.traffic.Operation;
import weft.workload.schedule.Algorithm;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Schedule;

/** Collectives in which switches do the summing. {@link InNetworkSchedule} is their schedule. */
enum InNetwork implements Algorithm {
  /** In the NVSwitches of one node. */
  NVLS,
  /** In the NVSwitches of each node, and between nodes in the GPUs of a double binary tree. */
  NVLS_TREE,
  /** In the fabric's switches, along each rail. */
  FABRIC;

  @Override
  public boolean supports(Operation op) {
    return op == Operation.ALL_REDUCE
        || (this == NVLS && (op == Operation.ALL_GATHER || op == Operation.REDUCE_SCATTER));
  }

  @Override
  public Optional<String> obstacle(CollectiveRequest request) {
    if (this != FABRIC && !request.features().nvls()) {
      return Optional.of(
          "needs NVSwitches that reduce, as from Hopper on, and NCCL_NVLS_ENABLE above 0");
    }
    Topology topology = request.topology();
    if (this == FABRIC
        && (topology.nicPorts() == 0
            || topology.count(DeviceKind.GATEWAY) > 0
            || topology.opticalTier().isPresent()
            || topology instanceof ListedFabric)) {
      return Optional.of("needs a preset's own fabric, in one site");
    }
    if (this == FABRIC && request.gpusPerNic() > 1) {
      return Optional.of("needs a NIC for each GPU");
    }
    if (this == NVLS && request.nodes() > 1) {
      return Optional.of("works in one node only");
    }
    if (!request.features().inPlace() || request.ranks() % request.width() != 0) {
      return Optional.of("needs whole nodes of " + request.width() + " GPUs");
    }
    return topology.devices() > Topology.MOST_ENDPOINTS
        ? Optional.of("needs a cluster of fewer devices")
        : Optional.empty();
  }

  @Override
  public Schedule schedule(CollectiveRequest request) {
    return new InNetworkSchedule(request, this == FABRIC);
  }
}
