package weft.engine.reuse;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import weft.device.Device;
import weft.engine.core.ProgramAssignment;
import weft.engine.plan.RunPlan;
import weft.event.EventBatch;
import weft.scenario.read.ScenarioEdits;
import weft.trace.Trace;
import weft.workload.core.StagedScripts;

/** The excerpts that this JVM has lately emulated, and the way to run a job from them. */
public final class Rehearsals {
  private static final int KEPT_JOBS = 4;

  /** Runs that differ only in their faults share what they can. */
  private final Cache<List<Object>, ConcurrentMap<Excerpt, CompletableFuture<Excerpt.Outcome>>>
      byJob = CacheBuilder.newBuilder().maximumSize(KEPT_JOBS).build();

  /** Makes actors of an excerpt's devices, as {@link Shard.Spawner} does, and ends them. */
  public interface Host {
    ActorRef<EventBatch> spawn(Device device);

    void stop(ActorRef<EventBatch> actor);
  }

  /** For a plan that {@link RunPlan#isRehearsed}. The faults of its shard may not be changed. */
  public ProgramAssignment.Assigner assigner(RunPlan plan, Host host) {
    return (attempt, progress, shardState) -> {
      StagedScripts workload = attempt.workload().stagedScripts().orElseThrow();
      Trace trace = workload.trace();
      List<Object> job =
          List.of(
              ScenarioEdits.sourceWithoutFaults(plan.scenario()),
              attempt.gpus(),
              attempt.progress().relocated());
      Studio studio =
          new Studio(
              plan,
              attempt,
              host,
              byJob.asMap().computeIfAbsent(job, key -> new ConcurrentHashMap<>()),
              shardState.context().counters());
      Repertoire repertoire =
          new Repertoire(plan.topology(), attempt, shardState.health().faults());
      Ledger ledger = new Ledger(shardState, trace.width());
      Timings timings = new Timings(repertoire, studio, ledger, plan.scenario().recovery());
      timings.prepare();
      Crowding crowding = new Crowding(repertoire, timings, studio, trace.scripts().size());
      StandIn.Company company =
          new StandIn.Company(
              attempt, trace.width(), repertoire.messages(), shardState, timings, crowding, ledger);
      BitSet gpus = new BitSet();
      IntStream.range(0, trace.scripts().size())
          .forEach(stage -> gpus.set(attempt.gpus().get(stage * trace.width())));
      return new ProgramAssignment(
          gpus,
          attempt.programs(
              plan.topology().gpus(),
              workload,
              rank ->
                  workload.programForStage(
                      rank,
                      (script, listener) ->
                          new StandIn(script, listener, rank / trace.width(), company),
                      progress)));
    };
  }
}
