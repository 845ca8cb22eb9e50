package weft.rehearsal;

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
import weft.engine.Cast;
import weft.event.Batch;
import weft.plan.RunPlan;
import weft.trace.Trace;
import weft.workload.TraceWorkload;

/** The excerpts that this JVM has lately emulated, and the way to run a job from them. */
public final class Rehearsals {
  private static final int KEPT_JOBS = 4;

  /** Runs that differ only in their faults share what they can. */
  private final Cache<List<Object>, ConcurrentMap<Excerpt, CompletableFuture<Excerpt.Outcome>>>
      byJob = CacheBuilder.newBuilder().maximumSize(KEPT_JOBS).build();

  /** Makes actors of an excerpt's devices, as {@link Shard.Spawner} does, and ends them. */
  public interface Host {
    ActorRef<Batch> spawn(Device device);

    void stop(ActorRef<Batch> actor);
  }

  /** For a plan that {@link RunPlan#isRehearsed}. The faults of its shard may not be changed. */
  public Cast.Director director(RunPlan plan, Host host) {
    return (attempt, journal, books) -> {
      TraceWorkload workload = (TraceWorkload) attempt.workload();
      Trace trace = workload.trace();
      List<Object> job =
          List.of(
              plan.scenario().sourceWithoutFaults(), attempt.gpus(), attempt.stage().relocated());
      Studio studio =
          new Studio(
              plan,
              attempt,
              host,
              byJob.asMap().computeIfAbsent(job, key -> new ConcurrentHashMap<>()),
              books.site().tally());
      Repertoire repertoire = new Repertoire(plan.topology(), attempt, books.health().faults());
      Ledger ledger = new Ledger(books, trace.width());
      Timings timings = new Timings(repertoire, studio, ledger, plan.scenario().recovery());
      timings.prepare();
      Crowding crowding = new Crowding(repertoire, timings, studio, trace.scripts().size());
      StandIn.Company company =
          new StandIn.Company(
              attempt, trace.width(), repertoire.messages(), books, timings, crowding, ledger);
      BitSet gpus = new BitSet();
      IntStream.range(0, trace.scripts().size())
          .forEach(stage -> gpus.set(attempt.gpus().get(stage * trace.width())));
      return new Cast(
          gpus,
          attempt.programs(
              plan.topology().gpus(),
              workload,
              rank ->
                  workload.programForStage(
                      rank, new StandIn(rank / trace.width(), company), journal)));
    };
  }
}
