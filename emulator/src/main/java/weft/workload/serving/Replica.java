package weft.workload.serving;

import java.util.stream.IntStream;
import weft.workload.expert.ExpertTraffic;

/**
 * One copy of the model, on neighbouring ranks. Each {@code tp} of them are a lane, with a batch
 * and a KV cache of its own. The lanes share the experts, and so work in step.
 *
 * @param first its first rank, which leads it
 * @param cacheTokens what each lane's KV cache holds
 */
record Replica(Role role, int first, int tp, int ep, long cacheTokens, ExpertTraffic experts) {
  /** The phases of a request that it does. */
  enum Role {
    BOTH,
    PREFILL,
    DECODE
  }

  int ranks() {
    return Math.max(tp, ep);
  }

  int lanes() {
    return ranks() / tp;
  }

  IntStream members() {
    return IntStream.range(first, first + ranks());
  }

  /** The room that a request needs here. */
  long roomFor(Request request) {
    return role == Role.PREFILL ? request.promptTokens() : request.allTokens();
  }
}
