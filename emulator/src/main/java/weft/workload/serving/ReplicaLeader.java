package weft.workload.serving;

import java.util.List;
import java.util.stream.IntStream;
import weft.program.Rank;
import weft.workload.progress.ProgressLog;

/**
 * Runs a replica, from its first rank: it takes requests in, drives the iterations, and has caches
 * handed over.
 */
final class ReplicaLeader {
  private static final int ROUTER = 0;

  private final ServingWorkload job;
  private final Replica replica;
  private final Rank rank;
  private final Iteration iteration;
  private Batches batches;

  /** Whether an iteration is under way, or about to begin. */
  private boolean busy;

  ReplicaLeader(ServingWorkload job, Replica replica, Rank rank, ProgressLog log) {
    this.job = job;
    this.replica = replica;
    this.rank = rank;
    iteration = new Iteration(job, replica, rank, log);
    batches = new Batches(job.spec(), replica);
  }

  void onSignal(Signal signal, int id, int detail) {
    switch (signal) {
      case ADMIT -> batches.add(id, detail);
      case CANCEL -> batches.remove(id);
      case FETCH_CACHE ->
          batches
              .find(id)
              .filter(own -> own.generated > 0)
              .ifPresent(own -> sendCache(own, detail));
      case CACHE_SENT ->
          batches.find(id).filter(own -> --own.sending == 0).ifPresent(this::onCacheSent);
      case CACHE_ARRIVED ->
          batches
              .find(id)
              .filter(own -> own.tensorGroup >= 0 && own.generated == 0)
              .ifPresent(
                  own -> {
                    batches.join(own);
                    tell(Signal.DECODING, own);
                  });
      case EXCHANGE_DONE -> iteration.onExchangeDone(detail);
      case GO_ON -> {
        if (iteration.onTimer(detail)) {
          iterate();
        }
        return;
      }
      default -> {
        iteration.reset();
        batches = new Batches(job.spec(), replica);
        busy = false;
        return;
      }
    }
    iteration.checkStuck();
    if (replica.role() == Replica.Role.DECODE) {
      admit();
    }
    if (!busy) {
      busy = true;
      iteration.beginSoon();
    }
  }

  /** A replica that has lost a GPU falls silent, until the router notices and resets it. */
  private void iterate() {
    if (iteration.hasDied()) {
      busy = false;
      return;
    }
    batches.complete(own -> tell(Signal.FIRST_TOKEN, own), own -> tell(Signal.FINISHED, own));
    admit();
    List<ModelCosts.Work> work = batches.plan(own -> tell(Signal.PREEMPTED, own));
    busy = !work.isEmpty();
    if (busy) {
      iteration.begin(work);
    }
  }

  private void admit() {
    batches.admit(
        own -> {
          if (replica.role() == Replica.Role.DECODE) {
            rank.signal(own.source, Signal.FETCH_CACHE.token(own.id, firstOfTensorGroup(own)));
          } else {
            tell(Signal.BEGAN, own);
          }
        });
  }

  private void sendCache(Batches.Sequence own, int destination) {
    own.destination = destination;
    own.sending = replica.tp();
    IntStream.range(firstOfTensorGroup(own), firstOfTensorGroup(own) + replica.tp())
        .forEach(member -> rank.signal(member, Signal.SEND_CACHE.token(own.id, destination)));
  }

  private void onCacheSent(Batches.Sequence own) {
    rank.signal(
        job.replicaOf(own.destination).orElseThrow().first(),
        Signal.CACHE_ARRIVED.token(own.id, 0));
    batches.remove(own.id);
  }

  private int firstOfTensorGroup(Batches.Sequence own) {
    return replica.first() + own.tensorGroup * replica.tp();
  }

  private void tell(Signal signal, Batches.Sequence own) {
    rank.signal(ROUTER, signal.token(own.id, replica.first()));
  }
}
