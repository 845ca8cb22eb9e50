package weft.workload.flow;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import weft.program.RankProgram;
import weft.topology.Topology;
import weft.traffic.Flow;
import weft.traffic.Traffic;
import weft.workload.core.Demand;
import weft.workload.core.DetailTable;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadEvidence;
import weft.workload.core.WorkloadOutcome;
import weft.workload.core.WorkloadReport;
import weft.workload.progress.ProgressLog;

/** Point-to-point flows, from a pattern or a file. Their times count from {@code startPs}. */
public record FlowWorkload(Traffic traffic, Topology topology, int classes, long startPs)
    implements Workload {
  private static final int SAMPLED_FLOWS = 4096;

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

  @Override
  public Stream<Flow> flows() {
    return LongStream.range(0, traffic.flowCount()).mapToObj(traffic::flow);
  }

  @Override
  public boolean timesEachMessage() {
    return true;
  }

  @Override
  public Optional<WorkloadReport> report(WorkloadOutcome outcome) {
    return Optional.of(FlowReport.of(traffic, outcome));
  }

  @Override
  public WorkloadEvidence evidence(WorkloadOutcome outcome) {
    Optional<ProgressLog.FlowRow> last =
        outcome.completed()
            ? outcome
                .flows()
                .get()
                .max(
                    Comparator.comparingLong(ProgressLog.FlowRow::endPs)
                        .thenComparingLong(ProgressLog.FlowRow::id))
            : Optional.empty();
    return new WorkloadEvidence() {
      @Override
      public long duePs() {
        return last.filter(row -> traffic.flow(row.id()).startTrigger() == Flow.NO_TRIGGER)
            .map(ProgressLog.FlowRow::startPs)
            .orElse(0L);
      }

      @Override
      public Optional<Flow> lastFlow() {
        return last.map(row -> onDevices(row, outcome.gpus()));
      }
    };
  }

  @Override
  public List<DetailTable> tables(WorkloadOutcome outcome) {
    return List.of(
        new DetailTable(
            "flows.csv",
            "src,dst,bytes,start_us,fct_us",
            outcome
                .flows()
                .get()
                .sorted(Comparator.comparingLong(ProgressLog.FlowRow::id))
                .map(row -> cells(row, onDevices(row, outcome.gpus())))));
  }

  private List<?> cells(ProgressLog.FlowRow row, Flow flow) {
    return List.of(
        flow.src(),
        flow.dst() < topology.gpus() ? flow.dst() : topology.name(flow.dst()),
        flow.bytes(),
        DetailTable.micros(row.startPs()),
        DetailTable.micros(row.endPs() - row.startPs()));
  }

  /** A finished flow, with its GPUs in place of its ranks. A storage server keeps its number. */
  private Flow onDevices(ProgressLog.FlowRow row, List<Integer> gpus) {
    Flow flow = traffic.flow(row.id());
    return new Flow(
        flow.id(),
        gpus.get(flow.src()),
        flow.dst() < gpus.size() ? gpus.get(flow.dst()) : flow.dst(),
        flow.bytes());
  }
}
