package weft.runtime.shard;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.MailboxSelector;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.apache.pekko.cluster.sharding.typed.javadsl.EntityTypeKey;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.DeviceActor;
import weft.engine.core.Partition;
import weft.engine.core.ProgramAssignment;
import weft.engine.core.Shard;
import weft.engine.plan.RunPlan;
import weft.engine.reuse.Rehearsals;
import weft.event.EventBatch;
import weft.runtime.exchange.ActorMessage;
import weft.runtime.exchange.MessageRouter;
import weft.runtime.exchange.RunMessage;
import weft.scenario.read.ScenarioReader;

/**
 * The entity that Cluster Sharding places on a member. The devices of one shard are its children.
 */
public final class ShardEntity {
  public static final EntityTypeKey<ActorMessage> TYPE =
      EntityTypeKey.create(ActorMessage.class, "shard");

  private static final Props DEVICE_PROPS =
      DispatcherSelector.fromConfig("weft.device-dispatcher")
          .withNext(MailboxSelector.fromConfig("weft.device-mailbox"));

  private final ActorContext<ActorMessage> context;
  private final TimerScheduler<ActorMessage> timers;
  private final ActorRefResolver resolver;
  private final WorkCounters work;
  private final Rehearsals rehearsals;
  private int self;
  private int devices;
  private @Nullable MessageRouter router;
  private @Nullable RoundLoop rounds;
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
      Rehearsals rehearsals) {
    this.rehearsals = rehearsals;
    this.work = work;
    this.context = context;
    this.timers = timers;
    this.resolver = ActorRefResolver.get(context.getSystem());
  }

  public static Behavior<ActorMessage> create(WorkCounters work, Rehearsals rehearsals) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  timers.startTimerWithFixedDelay(ActorMessage.Timer.TICK, MessageRouter.TICK);
                  ShardEntity entity = new ShardEntity(context, timers, work, rehearsals);
                  return Behaviors.receive(ActorMessage.class)
                      .onAnyMessage(entity::onMessage)
                      .onSignal(Terminated.class, coordinator -> entity.stop())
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
        rounds = null;
        router.send(ActorMessage.COORDINATOR, EngineException.describe(e));
      }
    }
    return released ? stop() : Behaviors.same();
  }

  private Behavior<ActorMessage> stop() {
    work.countDevices(-devices);
    return Behaviors.stopped();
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
      self = attach.shard();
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
    }
  }

  private void build(RunMessage.Setup setup, MessageRouter newRouter) {
    int shards = setup.entities().size();
    for (int peer = 0; peer < shards; peer++) {
      newRouter.connect(peer, resolver.resolveActorRef(setup.entities().get(peer)));
    }
    RunPlan plan = RunPlan.of(ScenarioReader.read(setup.source(), List.of()));
    Shard shard =
        new Shard(
            plan,
            new Partition(plan, shards),
            self,
            setup.live(),
            (name, device) ->
                context.spawn(new DeviceActor(device), name.replace('/', '-'), DEVICE_PROPS));
    shard.spawnAll();
    shard.start(assignerOf(plan));
    devices = shard.devices();
    work.countDevices(devices);
    rounds = new RoundLoop(shard, self, newRouter, plan.scenario(), setup, work);
    newRouter.send(ActorMessage.COORDINATOR, new RunMessage.Ready());
  }

  private ProgramAssignment.Assigner assignerOf(RunPlan plan) {
    if (plan.usesExcerpts()) {
      return rehearsals.assigner(plan, new ExcerptHost());
    }
    return plan.mirroredRails() > 1
        ? ProgramAssignment.Assigner.firstRail(plan.mirroredRails())
        : ProgramAssignment.Assigner.EVERY_RANK;
  }

  /** The devices of an excerpt are children of the shard that emulates it. */
  private final class ExcerptHost implements Rehearsals.Host {
    @Override
    public ActorRef<EventBatch> spawn(Device device) {
      return context.spawnAnonymous(new DeviceActor(device), DEVICE_PROPS);
    }

    @Override
    public void stop(ActorRef<EventBatch> actor) {
      context.stop(actor);
    }
  }
}
