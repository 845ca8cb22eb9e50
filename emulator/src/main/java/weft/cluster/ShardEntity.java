package weft.cluster;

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
import weft.engine.Cast;
import weft.engine.Partition;
import weft.engine.Shard;
import weft.event.Batch;
import weft.plan.RunPlan;
import weft.rehearsal.Rehearsals;
import weft.scenario.ScenarioReader;

/**
 * The entity that Cluster Sharding places on a member. The devices of one shard are its children.
 */
final class ShardEntity {
  static final EntityTypeKey<Message> TYPE = EntityTypeKey.create(Message.class, "shard");

  private static final Props DEVICE_PROPS =
      DispatcherSelector.fromConfig("weft.device-dispatcher")
          .withNext(MailboxSelector.fromConfig("weft.device-mailbox"));

  private final ActorContext<Message> context;
  private final TimerScheduler<Message> timers;
  private final ActorRefResolver resolver;
  private final Workmeter meter;
  private final Rehearsals rehearsals;
  private int self;
  private int devices;
  private @Nullable PostOffice post;
  private @Nullable Rounds rounds;
  private boolean released;

  /**
   * Whether the call for the next turn is in the mailbox. Were every message to start a turn, and
   * every turn to post a call, orders would wait behind ever more of them.
   */
  private boolean turnIsQueued;

  private ShardEntity(
      ActorContext<Message> context,
      TimerScheduler<Message> timers,
      Workmeter meter,
      Rehearsals rehearsals) {
    this.rehearsals = rehearsals;
    this.meter = meter;
    this.context = context;
    this.timers = timers;
    this.resolver = ActorRefResolver.get(context.getSystem());
  }

  static Behavior<Message> create(Workmeter meter, Rehearsals rehearsals) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  timers.startTimerWithFixedDelay(Message.Timer.TICK, PostOffice.TICK);
                  ShardEntity entity = new ShardEntity(context, timers, meter, rehearsals);
                  return Behaviors.receive(Message.class)
                      .onAnyMessage(entity::onMessage)
                      .onSignal(Terminated.class, coordinator -> entity.stop())
                      .build();
                }));
  }

  private Behavior<Message> onMessage(Message message) {
    if (message instanceof Message.Attach attach) {
      attach(attach);
    } else if (post != null) {
      try {
        post.handle(message);
        turnIsQueued &= message != Message.Timer.CONTINUE;
        if (rounds != null && !turnIsQueued) {
          rounds.advance().ifPresent(this::continueAfter);
        }
      } catch (RuntimeException | OutOfMemoryError e) {
        rounds = null;
        post.send(Message.COORDINATOR, EngineException.describe(e));
      }
    }
    return released ? stop() : Behaviors.same();
  }

  private Behavior<Message> stop() {
    meter.countDevices(-devices);
    return Behaviors.stopped();
  }

  private void continueAfter(Duration delay) {
    if (delay.isZero()) {
      turnIsQueued = true;
      timers.cancel(Message.Timer.CONTINUE);
      context.getSelf().tell(Message.Timer.CONTINUE);
    } else {
      timers.startSingleTimer(Message.Timer.CONTINUE, delay);
    }
  }

  private void attach(Message.Attach attach) {
    ActorRef<Message> coordinator = resolver.resolveActorRef(attach.coordinator());
    if (post == null) {
      self = attach.shard();
      post = new PostOffice(self, context.getSystem().settings().config(), this::onParcel);
      post.connect(Message.COORDINATOR, coordinator);
      context.watch(coordinator);
    }
    coordinator.tell(new Message.Attached(self, resolver.toSerializationFormat(context.getSelf())));
  }

  private void onParcel(int from, Parcel parcel) {
    if (parcel instanceof Parcel.Setup setup) {
      build(setup, Objects.requireNonNull(post));
    } else if (parcel instanceof Parcel.Release) {
      released = true;
    } else if (rounds != null) {
      rounds.onParcel(from, parcel);
    }
  }

  private void build(Parcel.Setup setup, PostOffice office) {
    int shards = setup.entities().size();
    for (int peer = 0; peer < shards; peer++) {
      office.connect(peer, resolver.resolveActorRef(setup.entities().get(peer)));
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
    shard.start(directorOf(plan));
    devices = shard.devices();
    meter.countDevices(devices);
    rounds = new Rounds(shard, self, office, plan.scenario(), setup, meter);
    office.send(Message.COORDINATOR, new Parcel.Ready());
  }

  private Cast.Director directorOf(RunPlan plan) {
    if (plan.isRehearsed()) {
      return rehearsals.director(plan, new ExcerptHost());
    }
    return plan.mirroredRails() > 1
        ? Cast.Director.firstRail(plan.mirroredRails())
        : Cast.Director.EVERY_RANK;
  }

  /** The devices of an excerpt are children of the shard that emulates it. */
  private final class ExcerptHost implements Rehearsals.Host {
    @Override
    public ActorRef<Batch> spawn(Device device) {
      return context.spawnAnonymous(new DeviceActor(device), DEVICE_PROPS);
    }

    @Override
    public void stop(ActorRef<Batch> actor) {
      context.stop(actor);
    }
  }
}
