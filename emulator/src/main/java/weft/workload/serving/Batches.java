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
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The requests of one replica: those that wait, and the batch and the KV cache of each tensor
 * group. A request's cache grows with its tokens. When a tensor group's is full, its youngest
 * request is put out, and later read again. Without preemption, room is set aside for all tokens.
 */
final class Batches {
  /**
   * Beside others, a request is taken only while this share of the cache stays free for them to
   * grow.
   */
  private static final double KEPT_FREE = 0.01;

  private final ServingSpec spec;
  private final Replica replica;
  private final Deque<Sequence> waiting = new ArrayDeque<>();
  private final Map<Integer, Sequence> byId = new HashMap<>();
  private final List<List<Sequence>> running;
  private final int[] members;
  private final long[] usedBytes;

  /** One request on this replica. */
  static final class Sequence {
    final int id;
    final Request request;

    /** The leader that has its cache, if this replica only decodes. */
    final int source;

    int tensorGroup = -1;
    int generated;

    /** While its cache is being sent: who gets it, and how many GPUs have yet to finish. */
    int destination;

    int sending;

    /** The tokens that have to be read before it can decode, and those that have been. */
    private int toRead;

    private int read;

    /** Its tokens in the iteration that is under way. */
    private int planned;

    /** The fraction of a token that its drafts have earned it. */
    private double accepted;

    private long heldBytes;
    private boolean preempted;

    Sequence(int id, Request request, int source) {
      this.id = id;
      this.request = request;
      this.source = source;
      toRead = request.promptTokens();
    }

    private boolean decodes() {
      return read == toRead;
    }
  }

  Batches(ServingSpec spec, Replica replica) {
    this.spec = spec;
    this.replica = replica;
    running =
        Stream.<List<Sequence>>generate(ArrayList::new)
            .limit(replica.tensorGroups())
            .collect(Collectors.toCollection(ArrayList::new));
    members = new int[replica.tensorGroups()];
    usedBytes = new long[replica.tensorGroups()];
  }

  Optional<Sequence> find(int id) {
    return Optional.ofNullable(byId.get(id));
  }

  /**
   * {@code detail} is the leader that has its cache or, where it is to be read, the blocks of it
   * that are cached here.
   */
  void add(int id, int detail) {
    remove(id);
    Sequence sequence = new Sequence(id, spec.requests().get(id), detail);
    sequence.read = replica.role() == Replica.Role.DECODE ? 0 : detail * Request.BLOCK_TOKENS;
    byId.put(id, sequence);
    waiting.add(sequence);
  }

  /**
   * Gives the oldest requests a tensor group, the one with the least to do, as long as there is
   * room.
   */
  void admit(Consumer<Sequence> onAdmitted) {
    while (!waiting.isEmpty()) {
      Sequence next = waiting.element();
      boolean isFetched = replica.role() == Replica.Role.DECODE && !next.preempted;
      int tensorGroup = tensorGroupFor(bytesOf(next), isFetched);
      if (tensorGroup < 0) {
        return;
      }
      waiting.remove();
      next.tensorGroup = tensorGroup;
      members[tensorGroup]++;
      hold(next, bytesOf(next));
      if (!isFetched) {
        running.get(tensorGroup).add(next);
      }
      if (!next.preempted) {
        onAdmitted.accept(next);
      }
    }
  }

  /** Lets a sequence decode whose cache has come from another replica. */
  void join(Sequence sequence) {
    sequence.read = sequence.toRead;
    sequence.generated = 1;
    running.get(sequence.tensorGroup).add(sequence);
  }

  /**
   * Plans an iteration: the next tokens of each sequence that decodes, and then prompts as far as
   * the chunk allows. Empty if there is nothing to do.
   */
  List<ModelCosts.Work> plan(Consumer<Sequence> onPreempted) {
    IntStream.range(0, running.size()).forEach(tensorGroup -> grow(tensorGroup, onPreempted));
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
    double tokensEach = spec.costs().drafts().tokensEach();
    for (List<Sequence> tensorGroup : running) {
      tensorGroup.removeIf(
          sequence -> {
            if (sequence.planned == 0) {
              return false;
            }
            boolean isFirst = sequence.generated == 0;
            if (sequence.decodes()) {
              sequence.accepted += tokensEach;
              sequence.generated += (int) sequence.accepted;
              sequence.accepted -= (int) sequence.accepted;
            } else {
              sequence.read += sequence.planned;
              sequence.generated += sequence.decodes() ? 1 : 0;
            }
            sequence.planned = 0;
            if (isFirst && sequence.generated > 0) {
              onFirstToken.accept(sequence);
            }
            if (sequence.generated >= sequence.request.outputTokens()) {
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
    if (sequence != null && sequence.tensorGroup < 0) {
      waiting.remove(sequence);
    } else if (sequence != null) {
      leaveTensorGroup(sequence);
    }
  }

  /** Negative if none has room. */
  private int tensorGroupFor(long bytes, boolean isFetched) {
    int best = -1;
    double least = Double.MAX_VALUE;
    for (int tensorGroup = 0; tensorGroup < members.length; tensorGroup++) {
      double keptFree = members[tensorGroup] > 0 && spec.limits().preempts() ? KEPT_FREE : 0;
      if (members[tensorGroup] < spec.limits().batch()
          && usedBytes[tensorGroup] + bytes <= (1 - keptFree) * replica.cacheBytes()) {
        long unread = isFetched ? 0 : unreadTokens(tensorGroup);
        double load = unread + (double) usedBytes[tensorGroup] / replica.cacheBytes();
        if (unread < spec.limits().chunkTokens() && load < least) {
          best = tensorGroup;
          least = load;
        }
      }
    }
    return best;
  }

  private void grow(int tensorGroup, Consumer<Sequence> onPreempted) {
    List<Sequence> batch = running.get(tensorGroup);
    batch.forEach(sequence -> hold(sequence, bytesOf(sequence)));
    while (usedBytes[tensorGroup] > replica.cacheBytes() && !batch.isEmpty()) {
      Sequence youngest = batch.get(batch.size() - 1);
      leaveTensorGroup(youngest);
      youngest.preempted = true;
      youngest.toRead = youngest.request.promptTokens() + youngest.generated;
      youngest.read = 0;
      waiting.addFirst(youngest);
      onPreempted.accept(youngest);
    }
  }

  /** What it needs for its next iteration. */
  private long bytesOf(Sequence sequence) {
    long allTokens = replica.roomFor(sequence.request);
    return replica
        .cache()
        .bytesOf(
            spec.limits().preempts()
                ? Math.min(allTokens, sequence.request.promptTokens() + sequence.generated + 1L)
                : allTokens);
  }

  private void hold(Sequence sequence, long bytes) {
    usedBytes[sequence.tensorGroup] += bytes - sequence.heldBytes;
    sequence.heldBytes = bytes;
  }

  private void leaveTensorGroup(Sequence sequence) {
    running.get(sequence.tensorGroup).remove(sequence);
    members[sequence.tensorGroup]--;
    hold(sequence, 0);
    sequence.tensorGroup = -1;
  }

  private ModelCosts.Work plan(List<Sequence> tensorGroup) {
    int decodes = 0;
    long cachedBytes = 0;
    for (Sequence sequence : tensorGroup) {
      if (sequence.decodes()) {
        sequence.planned = 1;
        decodes++;
        cachedBytes +=
            replica.cache().bytesOf((long) sequence.request.promptTokens() + sequence.generated);
      }
    }
    int decodeTokens = decodes * (1 + spec.costs().drafts().tokens());
    int budget = Math.max(1, spec.limits().chunkTokens() - decodeTokens);
    int promptTokens = 0;
    int prompts = 0;
    double attentionFlops = 0;
    for (Sequence sequence : tensorGroup) {
      if (!sequence.decodes() && promptTokens < budget) {
        sequence.planned = Math.min(budget - promptTokens, sequence.toRead - sequence.read);
        promptTokens += sequence.planned;
        prompts++;
        attentionFlops +=
            spec.costs().attentionFlops(sequence.read + sequence.planned)
                - spec.costs().attentionFlops(sequence.read);
      }
    }
    return new ModelCosts.Work(
        promptTokens, decodeTokens, decodes + prompts, attentionFlops, cachedBytes);
  }

  private long unreadTokens(int tensorGroup) {
    long tokens = 0;
    for (Sequence sequence : running.get(tensorGroup)) {
      tokens += sequence.toRead - sequence.read;
    }
    return tokens;
  }
}
