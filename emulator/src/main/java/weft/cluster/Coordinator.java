package weft.cluster;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.Terminated;
import org.apache.pekko.actor.typed.javadsl.ActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.sharding.typed.ShardingEnvelope;
import org.jspecify.annotations.Nullable;
import weft.engine.Sample;
import weft.engine.ShardReport;
import weft.input.BadInputException;
import weft.scenario.ScenarioSource;

/** Starts a run on one crew, and gathers its outcome. It takes no part in the rounds. */
final class Coordinator {
  private static final Duration LONGEST_START = Duration.ofMinutes(2);

  private final ActorContext<Message> context;
  private final ActorRef<ShardingEnvelope<Message>> region;
  private final Run run;
  private final ActorRefResolver resolver;
  private final PostOffice post;
  private final long startedNanos = System.nanoTime();
  private final Map<Integer, String> entities = new TreeMap<>();
  private final Map<Integer, ShardReport> reports = new TreeMap<>();
  private final Map<Integer, Long> deliveredBytes = new HashMap<>();
  private final Map<Long, List<Sample>> samples = new HashMap<>();

  /** Orders and amendments that wait for the shards to be built. */
  private final List<Parcel> early = new ArrayList<>();

  private @Nullable Crew crew;
  private int shards = -1;
  private int ready;
  private Lockstep lockstep = Lockstep.NONE;
  private @Nullable String lost;
  private boolean replaced;

  private Coordinator(
      ActorContext<Message> context, ActorRef<ShardingEnvelope<Message>> region, Run run) {
    this.context = context;
    this.region = region;
    this.run = run;
    this.resolver = ActorRefResolver.get(context.getSystem());
    this.post =
        new PostOffice(
            Message.COORDINATOR, context.getSystem().settings().config(), this::onParcel);
  }

  static Behavior<Message> create(ActorRef<ShardingEnvelope<Message>> region, Run run) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  Coordinator coordinator = new Coordinator(context, region, run);
                  timers.startTimerWithFixedDelay(
                      Message.Timer.TICK, Duration.ZERO, PostOffice.TICK);
                  return Behaviors.receive(Message.class)
                      .onAnyMessage(coordinator::onMessage)
                      .onSignal(Terminated.class, coordinator::onTerminated)
                      .build();
                }));
  }

  private Behavior<Message> onMessage(Message message) {
    try {
      if (message instanceof Message.Attached attached) {
        onAttached(attached);
      } else if (message == Message.Timer.TICK) {
        onTick();
      }
      post.handle(message);
    } catch (BadInputException e) {
      run.outcome().completeExceptionally(e);
    } catch (RuntimeException | OutOfMemoryError e) {
      onParcel(Message.COORDINATOR, EngineException.describe(e));
    }
    return next();
  }

  private Behavior<Message> onTerminated(Terminated shard) {
    lost = shard.getRef().path().address().hostPort().replaceFirst(".*@", "");
    return next();
  }

  private Behavior<Message> next() {
    if (lost == null && !replaced && !run.outcome().isDone()) {
      return Behaviors.same();
    }
    entities.keySet().forEach(shard -> post.send(shard, new Parcel.Release()));
    if (lost != null && !replaced && !run.outcome().isDone()) {
      run.onLoss(lost);
    }
    return Behaviors.stopped();
  }

  private void onTick() {
    List<Seat> up = run.seats();
    if (crew == null && !up.isEmpty()) {
      crew = run.request().crew().pick(up).orElse(null);
    }
    if (crew != null) {
      shards = crew.shards();
      crew.seats().stream()
          .filter(seat -> !up.contains(seat))
          .findFirst()
          .ifPresent(seat -> lost = seat.name());
      attach(crew);
    }
    if (entities.size() != shards && System.nanoTime() - startedNanos > LONGEST_START.toNanos()) {
      run.outcome()
          .completeExceptionally(
              new EngineException(
                  "the cluster did not form; " + up.size() + " of its JVMs are up", false));
    }
  }

  /** Asks for the entities that have not answered yet. */
  private void attach(Crew members) {
    for (int shard = 0; shard < shards; shard++) {
      if (!entities.containsKey(shard)) {
        String id =
            PinnedPlacement.entityId(
                members.seats().get(shard / members.threads()).address(),
                context.getSelf().path().name(),
                shard);
        region.tell(
            new ShardingEnvelope<>(
                id, new Message.Attach(shard, resolver.toSerializationFormat(context.getSelf()))));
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
      ScenarioSource source = run.source();
      // Kryo knows one kind of list.
      ScenarioSource portable =
          new ScenarioSource(source.name(), source.text(), new ArrayList<>(source.files()));
      tellAll(new Parcel.Setup(portable, new ArrayList<>(entities.values()), run.request().live()));

      run.request().listener().onStart(Objects.requireNonNull(crew));
    }
  }

  private void onParcel(int from, Parcel parcel) {
    if (parcel instanceof Parcel.Ready
        || parcel instanceof Parcel.Orders
        || parcel instanceof Parcel.Amend) {
      steer(parcel);
    } else if (parcel instanceof Parcel.Release) {
      replaced = true;
    } else if (parcel instanceof Parcel.Held held) {
      run.onHeld(held);
    } else if (parcel instanceof Parcel.Progress progress) {
      deliveredBytes.put(from, progress.deliveredBytes());
      run.onProgress(
          progress.nowPs(), deliveredBytes.values().stream().mapToLong(Long::longValue).sum());
    } else if (parcel instanceof Parcel.Sampled sampled) {
      onSampled(sampled);
    } else if (parcel instanceof Parcel.Finished finished) {
      onFinished(from, finished);
    } else if (parcel instanceof Parcel.Crash crash) {
      run.outcome().completeExceptionally(new EngineException(crash.cause(), crash.outOfMemory()));
    }
  }

  /** Passes orders to the first shard, and starts the shards when the last is ready. */
  private void steer(Parcel parcel) {
    if (!(parcel instanceof Parcel.Ready)) {
      early.add(parcel);
    } else {
      ready++;
    }
    if (ready == shards) {
      early.forEach(order -> post.send(0, order));
      early.clear();
      if (parcel instanceof Parcel.Ready) {
        tellAll(new Parcel.Go());
      }
    }
  }

  private void onSampled(Parcel.Sampled sampled) {
    List<Sample> parts = samples.computeIfAbsent(sampled.number(), number -> new ArrayList<>());
    parts.add(sampled.sample());
    if (parts.size() == shards) {
      samples.remove(sampled.number());
      run.onSample(parts, sampled.overall());
    }
  }

  private void onFinished(int shard, Parcel.Finished finished) {
    reports.put(shard, finished.report());
    lockstep = lockstep.and(finished.lockstep());
    if (reports.size() == shards) {
      run.outcome()
          .complete(
              new Outcome(
                  List.copyOf(reports.values()),
                  finished.ending(),
                  Objects.requireNonNull(crew).seats().size(),
                  lockstep));
    }
  }

  private void tellAll(Parcel parcel) {
    IntStream.range(0, shards).forEach(shard -> post.send(shard, parcel));
  }
}
