package weft.workload.flow;

import java.util.Optional;
import java.util.function.IntFunction;
import weft.input.Words;
import weft.traffic.Traffic;
import weft.workload.core.PlannableSpec;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;

/**
 * Point-to-point flows.
 *
 * @param label the name of the pattern or the file
 * @param among the flows, for a number of ranks
 */
public record FlowSpec(String label, IntFunction<Traffic> among) implements PlannableSpec {
  @Override
  public Workload plan(WorkloadRequest request) {
    return new FlowWorkload(
        among.apply(request.ranks()),
        request.topology(),
        request.scenario().network().classes(),
        request.startPs());
  }

  @Override
  public Optional<String> describe(int ranks) {
    long count = among.apply(ranks).flowCount();
    return Optional.of(label + ", " + Words.count(count) + (count == 1 ? " flow" : " flows"));
  }

  @Override
  public int ranksOn(int gpus) {
    return gpus < 2 ? 0 : gpus;
  }
}
