package weft.rehearsal;

import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentMap;
import org.apache.pekko.actor.typed.ActorRef;
import weft.engine.Partition;
import weft.engine.Pulse;
import weft.engine.Shard;
import weft.engine.ShardReport;
import weft.event.Batch;
import weft.event.Tally;
import weft.job.Attempt;
import weft.plan.RunPlan;
import weft.topology.Medium;
import weft.workload.TraceWorkload;

/** Emulates excerpts for one attempt at a job, each on devices of its own and only once. */
final class Studio {
  private final RunPlan plan;
  private final Attempt attempt;
  private final TraceWorkload workload;
  private final Rehearsals.Host host;
  private final ConcurrentMap<Excerpt, CompletableFuture<Excerpt.Outcome>> outcomes;
  private final Tally runTally;

  /** The other shards of the JVM share the {@code outcomes}. */
  Studio(
      RunPlan plan,
      Attempt attempt,
      Rehearsals.Host host,
      ConcurrentMap<Excerpt, CompletableFuture<Excerpt.Outcome>> outcomes,
      Tally runTally) {
    this.plan = plan;
    this.attempt = attempt;
    this.workload = (TraceWorkload) attempt.workload();
    this.host = host;
    this.outcomes = outcomes;
    this.runTally = runTally;
  }

  /** Waits for it, if another shard is at it. */
  Excerpt.Outcome outcomeOf(Excerpt excerpt) {
    return offer(excerpt).join();
  }

  /** Emulates it now, unless some shard has or is about to. */
  @CanIgnoreReturnValue
  CompletableFuture<Excerpt.Outcome> offer(Excerpt excerpt) {
    CompletableFuture<Excerpt.Outcome> own = new CompletableFuture<>();
    CompletableFuture<Excerpt.Outcome> earlier = outcomes.putIfAbsent(excerpt, own);
    if (earlier != null) {
      return earlier;
    }
    List<ActorRef<Batch>> actors = new ArrayList<>();
    try {
      own.complete(emulate(excerpt, actors));
    } catch (RuntimeException | OutOfMemoryError e) {
      outcomes.remove(excerpt);
      own.completeExceptionally(e);
      throw e;
    } finally {
      actors.forEach(host::stop);
    }
    return own;
  }

  private Excerpt.Outcome emulate(Excerpt excerpt, List<ActorRef<Batch>> actors) {
    Shard shard =
        new Shard(
            plan.under(excerpt.faults()),
            new Partition(plan, 1),
            0,
            false,
            (name, device) -> {
              ActorRef<Batch> actor = host.spawn(device);
              actors.add(actor);
              return actor;
            });
    ExcerptScripts scripts = new ExcerptScripts(excerpt, workload);
    shard.start((first, journal, books) -> scripts.cast(attempt, plan.topology().gpus()));
    long watchdogPs = plan.scenario().recovery().watchdog().ps();
    for (Pulse pulse = shard.pulse();
        pulse.unfinishedRanks() > 0 && pulse.nextRoundPs() < pulse.progressPs() + watchdogPs;
        pulse = shard.pulse()) {
      shard.runRound(pulse.nextRoundPs());
    }
    ShardReport report = shard.report(0, false);
    runTally.chunkHops += report.tally().chunkHops;
    return new Excerpt.Outcome(
        scripts.takenPs(),
        scripts.teamsPs(),
        report.tally(),
        Maps.toMap(List.of(Medium.values()), medium -> report.meters().of(medium).totalPs()),
        report.tolls(),
        report.breaks());
  }
}
