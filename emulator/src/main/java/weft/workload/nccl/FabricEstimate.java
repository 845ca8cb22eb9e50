package weft.workload.nccl;

import weft.scenario.spec.Protocol;
import weft.traffic.Operation;
import weft.workload.schedule.CollectiveRequest;
import weft.workload.schedule.Kernel;

/**
 * The times that a collective is expected to take across nodes: its steps' latencies and its bytes
 * at the slowest speed on their way, as NCCL reckons, but from this machine's own figures.
 */
final class FabricEstimate {
  /** NCCL expects its trees to fall this short of its rings. */
  private static final double TREE_SHARE = 0.92;

  private static final double NVLS_TREE_SHARE = 45.5 / 48;

  /** NCCL expects each step of a Simple all-reduce ring to take this many times its latency. */
  private static final double RING_PLATEAU = 1.4;

  private FabricEstimate() {}

  static double picos(CollectiveRequest request, NcclChoice choice) {
    Kernel kernel = choice.kernel();
    CollectiveRequest.Costs costs = request.costs();
    int width = request.width();
    int nodes = request.nodes();
    double nearPs = width > 1 ? costs.latencyPs(0, 1) + kernel.near().delayPs() : 0;
    double fixedPs = (double) kernel.launchPs() + kernel.finishPs();
    double nicPsPerByte =
        costs.nicPsPerByte() / kernel.far().encoding().nicDuty() / choice.protocol().payloadShare();
    double climbPs = 0;
    for (int reach = 1; reach < nodes; reach *= 2) {
      climbPs += costs.latencyPs(0, reach * width) + kernel.far().delayPs();
    }
    double bytes = (double) request.bytes();
    double channelPs = bytes / choice.emulatedChannels() * nicPsPerByte;
    return fixedPs
        + switch (choice.algorithm()) {
          case RING -> ringPs(request, choice, nearPs, nicPsPerByte);
          case TREE ->
              2 * ((width - 1) * nearPs + climbPs)
                  + Math.max(
                      2 * channelPs / TREE_SHARE,
                      bytes / choice.emulatedChannels() / 2 * kernel.channelPsPerByte());
          case NVLS_TREE ->
              2 * (nearPs + climbPs)
                  + bytes
                      * Math.max(
                          kernel.channelPsPerByte(),
                          (nodes > 2 ? 2 : 1) * nicPsPerByte / width / NVLS_TREE_SHARE);
          default ->
              2 * nearPs
                  + costs.latencyPs(0, (nodes - 1) * width)
                  + kernel.far().delayPs()
                  + bytes * Math.max(kernel.channelPsPerByte(), nicPsPerByte / width);
        };
  }

  private static double ringPs(
      CollectiveRequest request, NcclChoice choice, double nearPs, double nicPsPerByte) {
    Kernel kernel = choice.kernel();
    double laps = request.op().busFactor(request.ranks());
    double channelBytes = (double) request.bytes() / choice.emulatedChannels();
    double farPs = request.costs().latencyPs(0, request.width()) + kernel.far().delayPs();
    double lapPs = (request.ranks() - request.nodes()) * nearPs + request.nodes() * farPs;
    double streamPs = channelBytes * Math.max(nicPsPerByte, kernel.channelPsPerByte());
    boolean plateau = request.op() == Operation.ALL_REDUCE && choice.protocol() == Protocol.SIMPLE;
    return laps * (lapPs * (plateau ? RING_PLATEAU : 1) + streamPs);
  }
}
