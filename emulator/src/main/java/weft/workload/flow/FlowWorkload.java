package weft.workload.flow;

import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import weft.program.RankProgram;
import weft.topology.Topology;
import weft.traffic.Flow;
import weft.traffic.Traffic;
import weft.workload.core.Demand;
import weft.workload.core.ProgressLog;
import weft.workload.core.Workload;

/** Point-to-point flows, from a pattern or a file. Their times count from {@code startPs}. */
public record FlowWorkload(Traffic traffic, Topology topology, int classes, long startPs)
    implements Workload {
  private static final int SAMPLED_FLOWS = 4096;

  public FlowWorkload startingAt(long ps) {
    return new FlowWorkload(traffic, topology, classes, ps);
  }

  @Override
  public RankProgram programFor(int rank, ProgressLog progress) {
    FlowProgram program = new FlowProgram(traffic, rank, classes, startPs, progress);
    progress.follow(program::row);
    return program;
  }

  @Override
  public Demand demand() {

    List<Flow> flows =
        LongStream.of(Demand.spread(traffic.flowCount(), SAMPLED_FLOWS))
            .mapToObj(traffic::flow)
            .toList();
    // Weighted so that the bytes add up even when a few flows dwarf the rest.
    double weight = traffic.totalBytes() / flows.stream().mapToDouble(Flow::bytes).sum();
    return new Demand(
        flows.stream()
            .map(
                flow ->
                    Demand.SampledMessage.of(
                        topology, flow.src(), flow.dst(), flow.bytes(), weight))
            .toList(),
        0,
        (double) traffic.flowCount(),
        Optional.empty(),
        1);
  }
}
