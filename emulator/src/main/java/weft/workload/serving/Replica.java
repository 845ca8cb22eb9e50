package weft.workload.serving;

import java.util.stream.IntStream;
import weft.workload.expert.ExpertTraffic;

/**
 * One copy of the model, on neighbouring ranks, stage after stage. It has a tensor group for each
 * {@code tp} of them, with a batch and a KV cache of its own. The tensor groups of one micro-batch
 * share the experts, and so work in step. A pipeline keeps a micro-batch in each stage.
 *
 * @param first its first rank, which leads it
 * @param cacheBytes what each GPU has left for the KV cache
 */
record Replica(
    Role role, int first, Shape shape, CacheSize cache, long cacheBytes, ExpertTraffic experts) {
  /** The phases of a request that it does. */
  enum Role {
    BOTH,
    PREFILL,
    DECODE
  }

  /**
   * How the model is divided.
   *
   * @param expertCopies of each layer, with the redundant ones
   */
  record Shape(int tp, int ep, int pp, int expertCopies) {
    int stageRanks() {
      return Math.max(tp, ep);
    }

    int stageTensorGroups() {
      return stageRanks() / tp;
    }

    int ranks() {
      return stageRanks() * pp;
    }
  }

  int tp() {
    return shape.tp;
  }

  int ranks() {
    return shape.ranks();
  }

  int tensorGroups() {
    return ranks() / tp();
  }

  IntStream members() {
    return IntStream.range(first, first + ranks());
  }

  Replica at(int rank) {
    return new Replica(role, rank, shape, cache, cacheBytes, experts);
  }

  /** The tokens that a request has here in the end. */
  long roomFor(Request request) {
    return role == Role.PREFILL ? request.promptTokens() : request.allTokens();
  }

  boolean holds(Request request) {
    return cache.bytesOf(roomFor(request)) <= cacheBytes;
  }
}
