package weft.runtime.control;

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
import weft.engine.core.ShardReport;
import weft.engine.core.ShardSample;
import weft.input.BadInputException;
import weft.runtime.exchange.ActorMessage;
import weft.runtime.exchange.ExchangeStats;
import weft.runtime.exchange.MessageRouter;
import weft.runtime.exchange.RunMessage;
import weft.runtime.membership.MemberInfo;
import weft.runtime.membership.PinnedAllocation;
import weft.runtime.membership.ShardPlacement;
import weft.runtime.shard.EngineException;
import weft.scenario.spec.ScenarioSource;

/**
 * Starts a run's shards on the chosen members, and gathers the outcome. It takes no part in the
 * rounds.
 */
final class Coordinator {
  private static final Duration LONGEST_START = Duration.ofMinutes(2);

  private final ActorContext<ActorMessage> context;
  private final ActorRef<ShardingEnvelope<ActorMessage>> region;
  private final Run run;
  private final ActorRefResolver resolver;
  private final MessageRouter router;
  private final long startedNanos = System.nanoTime();
  private final Map<Integer, String> entities = new TreeMap<>();
  private final Map<Integer, ShardReport> reports = new TreeMap<>();
  private final Map<Integer, Double> deliveredBytes = new HashMap<>();
  private final Map<Long, List<ShardSample>> samples = new HashMap<>();

  /** Steering messages and amendments that wait until the shards are built. */
  private final List<RunMessage> early = new ArrayList<>();

  private @Nullable ShardPlacement placement;
  private int shards = -1;
  private int ready;
  private ExchangeStats exchangeStats = ExchangeStats.NONE;
  private @Nullable String lost;

  private Coordinator(
      ActorContext<ActorMessage> context,
      ActorRef<ShardingEnvelope<ActorMessage>> region,
      Run run) {
    this.context = context;
    this.region = region;
    this.run = run;
    this.resolver = ActorRefResolver.get(context.getSystem());
    this.router =
        new MessageRouter(
            ActorMessage.COORDINATOR, context.getSystem().settings().config(), this::onRunMessage);
  }

  static Behavior<ActorMessage> create(ActorRef<ShardingEnvelope<ActorMessage>> region, Run run) {
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  Coordinator coordinator = new Coordinator(context, region, run);
                  timers.startTimerWithFixedDelay(
                      ActorMessage.Timer.TICK, Duration.ZERO, MessageRouter.TICK);
                  return Behaviors.receive(ActorMessage.class)
                      .onAnyMessage(coordinator::onMessage)
                      .onSignal(Terminated.class, coordinator::onTerminated)
                      .build();
                }));
  }

  private Behavior<ActorMessage> onMessage(ActorMessage message) {
    try {
      if (message instanceof ActorMessage.Attached attached) {
        onAttached(attached);
      } else if (message == ActorMessage.Timer.TICK) {
        onTick();
      }
      router.handle(message);
    } catch (BadInputException e) {
      run.outcome().completeExceptionally(e);
    } catch (RuntimeException | OutOfMemoryError e) {
      onRunMessage(ActorMessage.COORDINATOR, EngineException.describe(e));
    }
    return next();
  }

  private Behavior<ActorMessage> onTerminated(Terminated shard) {
    lost = shard.getRef().path().address().hostPort().replaceFirst(".*@", "");
    return next();
  }

  private Behavior<ActorMessage> next() {
    if (lost == null && !run.outcome().isDone()) {
      return Behaviors.same();
    }
    entities.keySet().forEach(shard -> router.send(shard, new RunMessage.Release()));
    if (lost != null && !run.outcome().isDone()) {
      run.onLoss(lost);
    }
    return Behaviors.stopped();
  }

  private void onTick() {
    List<MemberInfo> up = run.membersUp();
    if (placement == null && !up.isEmpty()) {
      placement =
          run.request()
              .chooser()
              .choose(up)
              .map(chosen -> isBooked() ? chosen.onFirstMember() : chosen)
              .orElse(null);
    }
    if (placement != null) {
      shards = isBooked() ? 1 : placement.shards();
      placement.members().stream()
          .filter(info -> !up.contains(info))
          .findFirst()
          .ifPresent(info -> lost = info.name());
      attach(placement);
    }
    if (entities.size() != shards && System.nanoTime() - startedNanos > LONGEST_START.toNanos()) {
      run.outcome()
          .completeExceptionally(
              new EngineException(
                  "the cluster did not form; " + up.size() + " of its JVMs are up", false));
    }
  }

  /** Asks for the entities that have not answered yet. */
  private void attach(ShardPlacement members) {
    for (int shard = 0; shard < shards; shard++) {
      if (!entities.containsKey(shard)) {
        String id =
            PinnedAllocation.entityId(
                members.members().get(shard / members.threads()).address(),
                context.getSelf().path().name(),
                shard);
        region.tell(
            new ShardingEnvelope<>(
                id,
                new ActorMessage.Attach(shard, resolver.toSerializationFormat(context.getSelf()))));
      }
    }
  }

  private void onAttached(ActorMessage.Attached attached) {
    if (entities.putIfAbsent(attached.shard(), attached.entity()) != null) {
      return;
    }
    ActorRef<ActorMessage> entity = resolver.resolveActorRef(attached.entity());
    context.watch(entity);
    router.connect(attached.shard(), entity);
    if (entities.size() == shards) {
      ScenarioSource source = run.source();
      // Only ArrayList is registered with Kryo.
      ScenarioSource portable =
          new ScenarioSource(source.name(), source.text(), new ArrayList<>(source.files()));
      tellAll(
          new RunMessage.Setup(
              portable,
              new ArrayList<>(entities.values()),
              Objects.requireNonNull(placement).threads(),
              run.request().live()));

      run.request().listener().onStart(Objects.requireNonNull(placement));
    }
  }

  private void onRunMessage(int from, RunMessage runMessage) {
    if (runMessage instanceof RunMessage.Ready
        || runMessage instanceof RunMessage.Steering
        || runMessage instanceof RunMessage.Amend) {
      steer(runMessage);

    } else if (runMessage instanceof RunMessage.Held held) {
      run.onHeld(held);
    } else if (runMessage instanceof RunMessage.Progress progress) {
      deliveredBytes.put(from, progress.deliveredBytes());
      run.onProgress(
          new RunMessage.Progress(
              progress.nowPs(),
              deliveredBytes.values().stream().mapToDouble(Double::doubleValue).sum(),
              progress.excerptShare()));
    } else if (runMessage instanceof RunMessage.Sampled sampled) {
      onSampled(sampled);
    } else if (runMessage instanceof RunMessage.Finished finished) {
      onFinished(from, finished);
    } else if (runMessage instanceof RunMessage.Crash crash) {
      run.outcome().completeExceptionally(new EngineException(crash.cause(), crash.outOfMemory()));
    }
  }

  /** Passes steering to the first shard, and starts the shards when the last one is ready. */
  private void steer(RunMessage runMessage) {
    if (!(runMessage instanceof RunMessage.Ready)) {
      early.add(runMessage);
    } else {
      ready++;
    }
    if (ready == shards) {
      early.forEach(order -> router.send(0, order));
      early.clear();
      if (runMessage instanceof RunMessage.Ready) {
        tellAll(new RunMessage.Go());
      }
    }
  }

  private void onSampled(RunMessage.Sampled sampled) {
    List<ShardSample> parts =
        samples.computeIfAbsent(sampled.number(), number -> new ArrayList<>());
    parts.add(sampled.sample());
    if (parts.size() == shards) {
      samples.remove(sampled.number());
      run.onSample(parts, sampled.overall());
    }
  }

  private void onFinished(int shard, RunMessage.Finished finished) {
    reports.put(shard, finished.report());
    exchangeStats = exchangeStats.and(finished.exchangeStats());
    if (reports.size() == shards) {
      run.outcome()
          .complete(
              new RunOutcome(
                  List.copyOf(reports.values()),
                  finished.ending(),
                  Objects.requireNonNull(placement).members().size(),
                  placement.threads(),
                  exchangeStats));
    }
  }

  private void tellAll(RunMessage runMessage) {
    IntStream.range(0, shards).forEach(shard -> router.send(shard, runMessage));
  }

  private boolean isBooked() {
    return run.request().plan().reuse().isPresent();
  }
}
