package weft.cluster;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.sharding.typed.ShardingEnvelope;
import org.apache.pekko.cluster.typed.Cluster;
import weft.engine.ShardReport;
import weft.scenario.ScenarioSource;

/** Starts one run on the members, and gathers its outcome. It takes no part in the rounds. */
final class Coordinator {
  private static final Duration LONGEST_START = Duration.ofMinutes(2);

  private final ActorContext<Message> context;
  private final ActorRef<ShardingEnvelope<Message>> region;
  private final RunRequest request;
  private final CompletableFuture<Outcome> outcome;
  private final ActorRefResolver resolver;
  private final PostOffice post;
  private final int shards;
  private final long startedNanos = System.nanoTime();
  private final Map<Integer, String> entities = new TreeMap<>();
  private final Map<Integer, ShardReport> reports = new TreeMap<>();
  private final long[] deliveredBytes;
  private int ready;
  private boolean cancelled;

  private Coordinator(
      ActorContext<Message> context,
      ActorRef<ShardingEnvelope<Message>> region,
      RunRequest request,
      CompletableFuture<Outcome> outcome) {
    this.context = context;
    this.region = region;
    this.request = request;
    this.outcome = outcome;
    this.resolver = ActorRefResolver.get(context.getSystem());
    this.post =
        new PostOffice(
            Message.COORDINATOR, context.getSystem().settings().config(), this::onParcel);
    this.shards = request.jvms() * request.threads();
    this.deliveredBytes = new long[shards];
  }

  static Behavior<Message> create(
      ActorRef<ShardingEnvelope<Message>> region,
      RunRequest request,
      CompletableFuture<Outcome> outcome) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  Coordinator coordinator = new Coordinator(context, region, request, outcome);
                  timers.startTimerWithFixedDelay(
                      Message.Timer.TICK, Duration.ZERO, PostOffice.TICK);
                  context.pipeToSelf(
                      request.cancel(),
                      (value, failure) ->
                          new Message.Local(Message.COORDINATOR, new Parcel.Cancel()));
                  return Behaviors.receive(Message.class)
                      .onAnyMessage(coordinator::onMessage)
                      .onSignal(
                          Terminated.class,
                          signal ->
                              coordinator.onMessage(
                                  new Message.Local(
                                      Message.COORDINATOR,
                                      new Parcel.Crash(
                                          "the shard at "
                                              + signal.getRef().path().address()
                                              + " was lost",
                                          false))))
                      .build();
                }));
  }

  private Behavior<Message> onMessage(Message message) {
    try {
      if (message instanceof Message.Attached attached) {
        onAttached(attached);
      } else if (message == Message.Timer.TICK && entities.size() < shards) {
        attach();
      }
      post.handle(message);
    } catch (RuntimeException | OutOfMemoryError e) {
      onParcel(Message.COORDINATOR, EngineException.describe(e));
    }
    if (!outcome.isDone()) {
      return Behaviors.same();
    }
    entities.keySet().forEach(shard -> post.send(shard, new Parcel.Release()));
    return Behaviors.stopped();
  }

  /** Asks for the entities that have not answered yet, once every member is up. */
  private void attach() {
    List<Address> members = new ArrayList<>();
    Cluster.get(context.getSystem())
        .state()
        .getMembers()
        .forEach(
            member -> {
              if (member.status().equals(MemberStatus.up())) {
                members.add(member.address());
              }
            });
    if (System.nanoTime() - startedNanos > LONGEST_START.toNanos()) {
      outcome.completeExceptionally(
          new EngineException(
              "the cluster did not form: "
                  + members.size()
                  + " of "
                  + request.jvms()
                  + " JVMs are up",
              false));
    }
    String self = resolver.toSerializationFormat(context.getSelf());
    for (int shard = 0; shard < shards && members.size() >= request.jvms(); shard++) {
      if (!entities.containsKey(shard)) {
        String id =
            PinnedPlacement.entityId(
                members.get(shard / request.threads()), context.getSelf().path().name(), shard);
        region.tell(new ShardingEnvelope<>(id, new Message.Attach(shard, self)));
      }
    }
  }

  private void onAttached(Message.Attached attached) {
    if (entities.putIfAbsent(attached.shard(), attached.entity()) != null) {
      return;
    }
    ActorRef<Message> entity = resolver.resolveActorRef(attached.entity());
    context.watch(entity);
    post.connect(attached.shard(), entity);
    if (entities.size() == shards) {
      ScenarioSource source = request.source();
      // Kryo knows one kind of list.
      ScenarioSource portable =
          new ScenarioSource(source.name(), source.text(), new ArrayList<>(source.files()));
      tellAll(new Parcel.Setup(portable, new ArrayList<>(entities.values()), request.withPorts()));
    }
  }

  private void onParcel(int from, Parcel parcel) {
    if (parcel instanceof Parcel.Ready || parcel instanceof Parcel.Cancel) {
      cancelled |= parcel instanceof Parcel.Cancel;
      ready += parcel instanceof Parcel.Ready ? 1 : 0;
      if (ready == shards && cancelled) {
        tellAll(new Parcel.Cancel());
      }
      if (ready == shards && parcel instanceof Parcel.Ready) {
        tellAll(new Parcel.Go());
      }
    } else if (parcel instanceof Parcel.Progress progress) {
      deliveredBytes[from] = progress.deliveredBytes();
      request.progress().onProgress(progress.nowPs(), LongStream.of(deliveredBytes).sum());
    } else if (parcel instanceof Parcel.Finished finished) {
      onFinished(from, finished);
    } else if (parcel instanceof Parcel.Crash crash) {
      outcome.completeExceptionally(new EngineException(crash.cause(), crash.outOfMemory()));
    }
  }

  private void onFinished(int shard, Parcel.Finished finished) {
    reports.put(shard, finished.report());
    if (reports.size() == shards) {
      outcome.complete(new Outcome(List.copyOf(reports.values()), finished.ending()));
    }
  }

  private void tellAll(Parcel parcel) {
    IntStream.range(0, shards).forEach(shard -> post.send(shard, parcel));
  }
}
