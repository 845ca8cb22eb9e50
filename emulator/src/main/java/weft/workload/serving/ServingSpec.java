package weft.workload.serving;

import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import weft.input.Words;
import weft.workload.collective.CollectiveSpec;
import weft.workload.core.PlannableSpec;
import weft.workload.core.Workload;
import weft.workload.core.WorkloadRequest;

/**
 * A model that is served.
 *
 * @param requests in the order in which they come
 * @param template what its collectives have in common
 */
record ServingSpec(
    ModelCosts costs,
    List<Replica> replicas,
    List<Request> requests,
    Limits limits,
    CollectiveSpec template)
    implements PlannableSpec {
  /**
   * What the scheduler keeps to.
   *
   * @param batch the sequences of one tensor group
   * @param chunkTokens the tokens of one tensor group's iteration, past which prompts wait or are
   *     cut
   * @param clients that each send their next request when the last has ended; empty if requests
   *     come at their own times
   * @param preempts whether a KV cache grows with its request, and is not set aside whole
   * @param loadPs from a repair until a replica takes requests again
   * @param timeoutPs after which a request is given up
   */
  record Limits(
      int batch,
      int chunkTokens,
      Optional<Integer> clients,
      boolean preempts,
      boolean cachesPrefixes,
      long loadPs,
      long timeoutPs,
      long firstTokenSloPs,
      long tokenSloPs) {
    boolean isWithinSlo(long firstTokenPs, double tokenPs) {
      return firstTokenPs <= firstTokenSloPs && tokenPs <= tokenSloPs;
    }
  }

  @Override
  public Workload plan(WorkloadRequest request) {
    return new ServingWorkload(this, request);
  }

  @Override
  public boolean goesOnThroughFaults() {
    return true;
  }

  @Override
  public Optional<String> describe(int ranks) {
    return Optional.of(
        costs.model().name()
            + ", "
            + Words.count(requests.size())
            + " requests; "
            + replicas.stream()
                .collect(Collectors.groupingBy(Replica::role, TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(
                    pool ->
                        Words.count(pool.size())
                            + (pool.get(0).role() == Replica.Role.BOTH
                                ? ""
                                : " " + Words.of(pool.get(0).role()))
                            + (pool.size() == 1 ? " replica" : " replicas")
                            + " of tp "
                            + pool.get(0).tp()
                            + ", ep "
                            + pool.get(0).shape().ep()
                            + (pool.get(0).shape().pp() > 1
                                ? ", pp " + pool.get(0).shape().pp()
                                : ""))
                .collect(Collectors.joining("; ")));
  }

  /**
   * Whether a request goes from one pool to the other. Its first token then reaches the client only
   * when it is there.
   */
  boolean handsOver(Request request) {
    return replicas.get(0).role() == Replica.Role.PREFILL && request.outputTokens() > 1;
  }
}
