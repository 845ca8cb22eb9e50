package weft.runtime.shard;

import com.google.common.primitives.Ints;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.cluster.sharding.typed.javadsl.EntityTypeKey;
import org.jspecify.annotations.Nullable;
import weft.engine.core.DeviceHost;
import weft.engine.core.Shard;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.engine.reuse.BookedRun;
import weft.engine.reuse.excerpt.ExcerptCache;
import weft.engine.reuse.excerpt.ExcerptRunner;
import weft.runtime.exchange.ActorMessage;
import weft.runtime.exchange.MessageRouter;
import weft.runtime.exchange.RunMessage;
import weft.scenario.read.ScenarioReader;

/**
 * The entity that Cluster Sharding places on each member of a run. The devices of that member's
 * shards are its grandchildren.
 */
public final class ShardEntity {
  public static final EntityTypeKey<ActorMessage> TYPE =
      EntityTypeKey.create(ActorMessage.class, "shard");

  private final ActorContext<ActorMessage> context;
  private final TimerScheduler<ActorMessage> timers;
  private final ActorRefResolver resolver;
  private final WorkCounters work;
  private final ExcerptCache excerpts;
  private final List<ActorHost> actorHosts = new ArrayList<>();
  private int self;
  private int devices;
  private @Nullable MessageRouter router;
  private @Nullable RunLoop rounds;
  private @Nullable ShardThreads shardThreads;
  private @Nullable RemoteHelpers helpers;
  private long heapBytes;
  private boolean released;

  /**
   * True while a CONTINUE is in the mailbox. Without this check every tick would add another, and a
   * pause or cancel would wait behind all of them.
   */
  private boolean turnIsQueued;

  private ShardEntity(
      ActorContext<ActorMessage> context,
      TimerScheduler<ActorMessage> timers,
      WorkCounters work,
      ExcerptCache excerpts) {
    this.excerpts = excerpts;
    this.work = work;
    this.context = context;
    this.timers = timers;
    this.resolver = ActorRefResolver.get(context.getSystem());
  }

  public static Behavior<ActorMessage> create(WorkCounters work, ExcerptCache excerpts) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  timers.startTimerWithFixedDelay(ActorMessage.Timer.TICK, MessageRouter.TICK);
                  ShardEntity entity = new ShardEntity(context, timers, work, excerpts);
                  return Behaviors.receive(ActorMessage.class)
                      .onAnyMessage(entity::onMessage)
                      .onSignal(Terminated.class, coordinator -> Behaviors.stopped())
                      .onSignal(PostStop.class, signal -> entity.onStop())
                      .build();
                }));
  }

  private Behavior<ActorMessage> onMessage(ActorMessage message) {
    if (message instanceof ActorMessage.Attach attach) {
      attach(attach);
    } else if (router != null) {
      try {
        router.handle(message);
        turnIsQueued &= message != ActorMessage.Timer.CONTINUE;
        if (rounds != null && !turnIsQueued) {
          rounds.advance().ifPresent(this::continueAfter);
        }
      } catch (RuntimeException | OutOfMemoryError e) {
        dropLoop();
        router.send(ActorMessage.COORDINATOR, EngineException.describe(e));
      }
    }
    if (released) {
      dropLoop();
    }
    return released ? Behaviors.stopped() : Behaviors.same();
  }

  private Behavior<ActorMessage> onStop() {
    work.countDevices(-devices);
    HeapBudget.release(heapBytes);
    dropLoop();
    return Behaviors.same();
  }

  private void dropLoop() {
    if (rounds != null) {
      rounds.close();
    }
    // A booking thread may still be using the hosts, and releases them itself.
    if (rounds instanceof RoundLoop) {
      actorHosts.forEach(ActorHost::release);
    }
    rounds = null;
    helpers = null;
    if (shardThreads != null) {
      shardThreads.close();
    }
  }

  private void continueAfter(Duration delay) {
    if (delay.isZero()) {
      turnIsQueued = true;
      timers.cancel(ActorMessage.Timer.CONTINUE);
      context.getSelf().tell(ActorMessage.Timer.CONTINUE);
    } else {
      timers.startSingleTimer(ActorMessage.Timer.CONTINUE, delay);
    }
  }

  private void attach(ActorMessage.Attach attach) {
    ActorRef<ActorMessage> coordinator = resolver.resolveActorRef(attach.coordinator());
    if (router == null) {
      self = attach.member();
      router = new MessageRouter(self, context.getSystem().settings().config(), this::onRunMessage);
      router.connect(ActorMessage.COORDINATOR, coordinator);
      context.watch(coordinator);
    }
    coordinator.tell(
        new ActorMessage.Attached(self, resolver.toSerializationFormat(context.getSelf())));
  }

  private void onRunMessage(int from, RunMessage runMessage) {
    if (runMessage instanceof RunMessage.Setup setup) {
      build(setup, Objects.requireNonNull(router));
    } else if (runMessage instanceof RunMessage.Release) {
      released = true;
    } else if (rounds != null) {
      rounds.onRunMessage(from, runMessage);
      if (helpers != null) {
        helpers.onRunMessage(runMessage);
      }
    }
  }

  private void build(RunMessage.Setup setup, MessageRouter newRouter) {
    for (int peer = 0; peer < setup.entities().size(); peer++) {
      newRouter.connect(peer, resolver.resolveActorRef(setup.entities().get(peer)));
    }
    RunPlan plan = RunPlan.of(ScenarioReader.read(setup.source(), List.of()));
    Stream.generate(() -> new ActorHost(context))
        .limit(setup.firstShards().get(self + 1) - (long) setup.firstShards().get(self))
        .forEach(actorHosts::add);
    List<DeviceHost> hosts = List.copyOf(actorHosts);
    heapBytes =
        setup.live() ? (long) (Forecast.of(plan).heapBytes() * hosts.size() / setup.shards()) : 0;
    HeapBudget.take(heapBytes);
    ActorRef<ActorMessage> own = context.getSelf();
    helpers =
        setup.helped()
            ? new RemoteHelpers(
                question ->
                    own.tell(
                        new ActorMessage.Action(
                            () -> newRouter.send(ActorMessage.COORDINATOR, question))))
            : null;
    // More threads than cores would only take turns at every barrier.
    shardThreads =
        new ShardThreads(
            Ints.min(setup.threads(), hosts.size(), Runtime.getRuntime().availableProcessors()));
    rounds =
        plan.playsOperations()
            ? bookedLoop(
                plan,
                setup,
                newRouter,
                new ExcerptRunner(
                    plan, hosts, shardThreads, excerpts, Optional.ofNullable(helpers)))
            : roundLoop(plan, setup, newRouter, hosts, shardThreads);
    newRouter.send(ActorMessage.COORDINATOR, new RunMessage.Ready());
  }

  private RunLoop bookedLoop(
      RunPlan plan, RunMessage.Setup setup, MessageRouter newRouter, ExcerptRunner runner) {
    ActorRef<ActorMessage> own = context.getSelf();
    if (setup.saved() != null) {
      runner.restore(setup.saved().states());
    }
    return new BookedLoop(
        new BookedRun(plan, runner, () -> own.tell(ActorMessage.Timer.CONTINUE)),
        runner,
        newRouter,
        plan,
        setup,
        work);
  }

  private RunLoop roundLoop(
      RunPlan plan,
      RunMessage.Setup setup,
      MessageRouter newRouter,
      List<DeviceHost> hosts,
      ShardThreads threads) {
    MemberShards shards = MemberShards.build(plan, setup, setup.saved(), self, hosts, threads);
    devices = shards.local().shards().stream().mapToInt(Shard::devices).sum();
    work.countDevices(devices);
    return new RoundLoop(
        shards,
        amended -> {
          hosts.forEach(DeviceHost::stopAll);
          return MemberShards.build(plan.under(amended), setup, null, self, hosts, threads);
        },
        self,
        newRouter,
        plan,
        setup,
        work);
  }
}
