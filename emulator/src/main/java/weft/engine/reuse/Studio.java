package weft.engine.reuse;

import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentMap;
import org.apache.pekko.actor.typed.ActorRef;
import weft.engine.core.Partition;
import weft.engine.core.Shard;
import weft.engine.core.ShardReport;
import weft.engine.core.ShardStatus;
import weft.engine.plan.RunPlan;
import weft.engine.recovery.Attempt;
import weft.event.EventBatch;
import weft.event.TrafficCounters;
import weft.topology.Medium;
import weft.workload.core.StagedScripts;

/** Emulates excerpts for one attempt at a job, each on devices of its own and only once. */
final class Studio {
  private final RunPlan plan;
  private final Attempt attempt;
  private final StagedScripts workload;
  private final Rehearsals.Host host;
  private final ConcurrentMap<Excerpt, CompletableFuture<Excerpt.Outcome>> outcomes;
  private final TrafficCounters runTally;

  /** The other shards of the JVM share the {@code outcomes}. */
  Studio(
      RunPlan plan,
      Attempt attempt,
      Rehearsals.Host host,
      ConcurrentMap<Excerpt, CompletableFuture<Excerpt.Outcome>> outcomes,
      TrafficCounters runTally) {
    this.plan = plan;
    this.attempt = attempt;
    this.workload = attempt.workload().stagedScripts().orElseThrow();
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
    List<ActorRef<EventBatch>> actors = new ArrayList<>();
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

  private Excerpt.Outcome emulate(Excerpt excerpt, List<ActorRef<EventBatch>> actors) {
    Shard shard =
        new Shard(
            plan.withFaults(excerpt.faults()),
            new Partition(plan, 1),
            0,
            false,
            (name, device) -> {
              ActorRef<EventBatch> actor = host.spawn(device);
              actors.add(actor);
              return actor;
            });
    ExcerptScripts scripts = new ExcerptScripts(excerpt, workload);
    shard.start(
        (first, progress, shardState) -> scripts.assignment(attempt, plan.topology().gpus()));
    long watchdogPs = plan.scenario().recovery().watchdog().ps();
    for (ShardStatus status = shard.status();
        status.unfinishedRanks() > 0 && status.nextRoundPs() < status.progressPs() + watchdogPs;
        status = shard.status()) {
      shard.runRound(status.nextRoundPs());
    }
    ShardReport report = shard.report(0, false);
    runTally.chunkHops += report.counters().chunkHops;
    return new Excerpt.Outcome(
        scripts.takenPs(),
        scripts.teamsPs(),
        report.counters(),
        Maps.toMap(List.of(Medium.values()), medium -> report.meters().of(medium).totalPs()),
        report.impacts(),
        report.brokenConnections());
  }
}
