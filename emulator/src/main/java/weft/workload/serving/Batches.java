package weft.workload.serving;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The requests of one replica: those that wait, and the batch and the KV cache of each lane. A
 * request has room set aside for all its tokens, so none is ever put out.
 */
final class Batches {
  private final ServingSpec spec;
  private final Replica replica;
  private final Deque<Sequence> waiting = new ArrayDeque<>();
  private final Map<Integer, Sequence> byId = new HashMap<>();
  private final List<List<Sequence>> running;
  private final int[] members;
  private final long[] usedTokens;

  /** One request on this replica. */
  static final class Sequence {
    final int id;
    final Request request;

    /** The leader that has its cache, if this replica only decodes. */
    final int source;

    int lane = -1;
    int prefilled;
    int generated;

    /** Its tokens in the iteration that is under way. */
    int planned;

    /** While its cache is being sent: who gets it, and how many GPUs have yet to finish. */
    int destination;

    int sending;

    Sequence(int id, Request request, int source) {
      this.id = id;
      this.request = request;
      this.source = source;
    }
  }

  Batches(ServingSpec spec, Replica replica) {
    this.spec = spec;
    this.replica = replica;
    running =
        Stream.<List<Sequence>>generate(ArrayList::new)
            .limit(replica.lanes())
            .collect(Collectors.toCollection(ArrayList::new));
    members = new int[replica.lanes()];
    usedTokens = new long[replica.lanes()];
  }

  Optional<Sequence> find(int id) {
    return Optional.ofNullable(byId.get(id));
  }

  void add(int id, int source) {
    remove(id);
    Sequence sequence = new Sequence(id, spec.requests().get(id), source);
    byId.put(id, sequence);
    waiting.add(sequence);
  }

  /** Gives the oldest requests a lane, the one with the least to do, as long as there is room. */
  void admit(Consumer<Sequence> onAdmitted) {
    while (!waiting.isEmpty()) {
      Sequence next = waiting.element();
      long room = replica.roomFor(next.request);
      int best = -1;
      long least = Long.MAX_VALUE;
      for (int lane = 0; lane < members.length; lane++) {
        long prompts = replica.role() == Replica.Role.DECODE ? 0 : promptTokensLeft(lane);
        long load = prompts * replica.cacheTokens() + usedTokens[lane];
        if (members[lane] < spec.limits().batch()
            && usedTokens[lane] + room <= replica.cacheTokens()
            && prompts < spec.limits().chunkTokens()
            && load < least) {
          best = lane;
          least = load;
        }
      }
      if (best < 0) {
        return;
      }
      waiting.remove();
      next.lane = best;
      members[best]++;
      usedTokens[best] += room;
      if (replica.role() != Replica.Role.DECODE) {
        running.get(best).add(next);
      }
      onAdmitted.accept(next);
    }
  }

  /** Lets a sequence decode whose cache has come from another replica. */
  void join(Sequence sequence) {
    sequence.prefilled = sequence.request.promptTokens();
    sequence.generated = 1;
    running.get(sequence.lane).add(sequence);
  }

  /**
   * Plans an iteration: a token for each sequence that decodes, and then prompts as far as the
   * chunk allows. Empty if there is nothing to do.
   */
  List<ModelCosts.Work> plan() {
    return running.stream().allMatch(List::isEmpty)
        ? List.of()
        : running.stream().map(this::plan).toList();
  }

  /**
   * Ends the iteration. A sequence that has its first token is passed to one consumer, and one that
   * has its last to the other.
   */
  void complete(Consumer<Sequence> onFirstToken, Consumer<Sequence> onFinished) {
    List<Sequence> finished = new ArrayList<>();
    for (List<Sequence> lane : running) {
      lane.removeIf(
          sequence -> {
            if (sequence.planned == 0) {
              return false;
            }
            sequence.prefilled += sequence.generated == 0 ? sequence.planned : 0;
            sequence.planned = 0;
            if (sequence.prefilled == sequence.request.promptTokens()
                && ++sequence.generated == 1) {
              onFirstToken.accept(sequence);
            }
            if (sequence.generated == sequence.request.outputTokens()) {
              finished.add(sequence);
            }
            return replica.role() == Replica.Role.PREFILL && sequence.generated > 0;
          });
    }
    for (Sequence sequence : finished) {
      remove(sequence.id);
      onFinished.accept(sequence);
    }
  }

  /** Frees its place and its room. */
  void remove(int id) {
    Sequence sequence = byId.remove(id);
    if (sequence != null && sequence.lane < 0) {
      waiting.remove(sequence);
    } else if (sequence != null) {
      running.get(sequence.lane).remove(sequence);
      members[sequence.lane]--;
      usedTokens[sequence.lane] -= replica.roomFor(sequence.request);
    }
  }

  private ModelCosts.Work plan(List<Sequence> lane) {
    int decodes = 0;
    long cachedTokens = 0;
    for (Sequence sequence : lane) {
      if (sequence.generated > 0) {
        sequence.planned = 1;
        decodes++;
        cachedTokens += (long) sequence.prefilled + sequence.generated;
      }
    }
    int budget = Math.max(1, spec.limits().chunkTokens() - decodes);
    int promptTokens = 0;
    int prompts = 0;
    double attentionFlops = 0;
    for (Sequence sequence : lane) {
      if (sequence.generated == 0 && promptTokens < budget) {
        sequence.planned =
            Math.min(budget - promptTokens, sequence.request.promptTokens() - sequence.prefilled);
        promptTokens += sequence.planned;
        prompts++;
        attentionFlops +=
            spec.costs().attentionFlops(sequence.prefilled + sequence.planned)
                - spec.costs().attentionFlops(sequence.prefilled);
      }
    }
    return new ModelCosts.Work(
        promptTokens, decodes, decodes + prompts, attentionFlops, cachedTokens);
  }

  private long promptTokensLeft(int lane) {
    long tokens = 0;
    for (Sequence sequence : running.get(lane)) {
      tokens += sequence.request.promptTokens() - sequence.prefilled;
    }
    return tokens;
  }
}
