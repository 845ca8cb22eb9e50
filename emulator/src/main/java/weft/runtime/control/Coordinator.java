package weft.runtime.control;

import com.google.common.primitives.Longs;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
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
import weft.engine.plan.Forecast;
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
  private final Map<Integer, RunMessage.Saved> savedParts = new TreeMap<>();
  private final Map<Integer, List<ShardReport>> reports = new TreeMap<>();
  private final Map<Integer, Deque<long[]>> counts = new TreeMap<>();
  private final Map<Integer, Double> deliveredBytes = new HashMap<>();
  private final Map<Long, List<ShardSample>> samples = new HashMap<>();

  /** Steering messages and amendments that wait until the shards are built. */
  private final List<RunMessage> early = new ArrayList<>();

  private @Nullable ShardPlacement placement;
  private final RunMessage.@Nullable Saved resumed;
  private int members = -1;
  private int ready;
  private ExchangeStats exchangeStats = ExchangeStats.NONE;
  private @Nullable ExcerptOffers offers;
  private @Nullable String lost;
  private boolean unloadable;

  private Coordinator(
      ActorContext<ActorMessage> context,
      ActorRef<ShardingEnvelope<ActorMessage>> region,
      Run run) {
    this.context = context;
    this.region = region;
    this.run = run;
    this.resumed = run.saved();
    this.resolver = ActorRefResolver.get(context.getSystem());
    this.router =
        new MessageRouter(
            ActorMessage.COORDINATOR, context.getSystem().settings().config(), this::onRunMessage);
  }

  static Behavior<ActorMessage> create(ActorRef<ShardingEnvelope<ActorMessage>> region, Run run) {
    // Pekko's caches keep a stopped actor's reference, and with it this behaviour. So the behaviour
    // lets go of the run, whose outcome may be large.
    AtomicReference<Run> handed = new AtomicReference<>(run);
    return Behaviors.setup(
        context ->
            Behaviors.withTimers(
                timers -> {
                  Coordinator coordinator =
                      new Coordinator(
                          context, region, Objects.requireNonNull(handed.getAndSet(null)));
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
    if (lost == null && !unloadable && !run.outcome().isDone()) {
      return Behaviors.same();
    }
    entities.keySet().forEach(shard -> router.send(shard, new RunMessage.Release()));
    if (offers != null) {
      offers.close();
    }
    if (lost != null && !run.outcome().isDone()) {
      run.onLoss(lost);
    } else if (unloadable) {
      run.beginAnew();
    }
    return Behaviors.stopped();
  }

  private void onTick() {
    List<MemberInfo> up = run.member().membersUp();
    if (placement == null && !up.isEmpty()) {
      placement = run.request().chooser().choose(up).map(this::adapted).orElse(null);
    }
    if (placement != null) {
      members = placement.members().size();
      placement.members().stream()
          .filter(info -> !up.contains(info))
          .findFirst()
          .ifPresent(info -> lost = info.name());
      attach(placement);
    }
    if (entities.size() != members && System.nanoTime() - startedNanos > LONGEST_START.toNanos()) {
      run.outcome()
          .completeExceptionally(
              new EngineException(
                  "the cluster did not form; " + up.size() + " of its JVMs are up", false));
    }
  }

  /** Asks for the entities that have not answered yet. */
  private void attach(ShardPlacement chosen) {
    for (int member = 0; member < members; member++) {
      if (!entities.containsKey(member)) {
        String id =
            PinnedAllocation.entityId(
                chosen.members().get(member).address(), context.getSelf().path().name(), member);
        region.tell(
            new ShardingEnvelope<>(
                id,
                new ActorMessage.Attach(
                    member, resolver.toSerializationFormat(context.getSelf()))));
      }
    }
  }

  /** A saved run keeps its shards, whoever holds them now. */
  private ShardPlacement adapted(ShardPlacement chosen) {
    if (isBooked()) {
      return chosen.onOneMember();
    }
    ShardPlacement members = run.request().plan().skipsRounds() ? chosen.onOneMember() : chosen;
    return resumed == null
        ? members
        : members.resharded(resumed.states().size(), Forecast.of(run.request().plan()).heapBytes());
  }

  private void onAttached(ActorMessage.Attached attached) {
    if (entities.putIfAbsent(attached.member(), attached.entity()) != null) {
      return;
    }
    ActorRef<ActorMessage> entity = resolver.resolveActorRef(attached.entity());
    context.watch(entity);
    router.connect(attached.member(), entity);
    if (entities.size() == members) {
      setUp(Objects.requireNonNull(placement));
    }
  }

  private void setUp(ShardPlacement chosen) {
    ScenarioSource source = run.source();
    List<Integer> firsts = chosen.firstShards();
    boolean saves = run.wantsSaves(chosen);
    if (isBooked() && run.member().hasHelpers()) {
      ActorRef<ActorMessage> self = context.getSelf();
      offers =
          new ExcerptOffers(
              run.member(),
              chosen,
              source,
              answer -> self.tell(new ActorMessage.Action(() -> router.send(0, answer))));
    }
    for (int member = 0; member < members; member++) {
      // Only ArrayList is registered with Kryo.
      router.send(
          member,
          new RunMessage.Setup(
              new ScenarioSource(source.name(), source.text(), new ArrayList<>(source.files())),
              new ArrayList<>(entities.values()),
              firsts,
              chosen.threads().get(member),
              run.request().live(),
              saves,
              offers != null,
              resumed == null || isBooked()
                  ? resumed
                  : resumed.partOf(firsts.get(member), firsts.get(member + 1))));
    }
    run.request().listener().onStart(chosen, resumed == null ? 0 : resumed.nowPs());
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
    } else if (runMessage instanceof RunMessage.Counted counted) {
      onCounted(from, counted);
    } else if (runMessage instanceof RunMessage.Finished finished) {
      onFinished(from, finished);
    } else if (runMessage instanceof RunMessage.Saved saved) {
      onSaved(from, saved);
    } else if (runMessage instanceof RunMessage.SaveFailed failed) {
      run.request().listener().onSave(Optional.of(failed.cause()));
    } else if (runMessage instanceof RunMessage.Crash crash) {
      onCrash(crash);
    } else if (offers != null) {
      offers.handle(runMessage);
    }
  }

  /** What another build saved may not load. */
  private void onCrash(RunMessage.Crash crash) {
    unloadable = resumed != null && ready < members && !crash.outOfMemory();
    if (!unloadable) {
      run.outcome().completeExceptionally(new EngineException(crash.cause(), crash.outOfMemory()));
    }
  }

  /** Members save in the same round, and each one's part comes before its next. */
  private void onSaved(int member, RunMessage.Saved part) {
    savedParts.put(member, part);
    if (savedParts.size() == members
        && savedParts.values().stream().allMatch(other -> other.nowPs() == part.nowPs())) {
      RunMessage.Saved all =
          savedParts.values().stream().reduce(RunMessage.Saved::and).orElseThrow();
      RunMessage.Saved before = run.saved();
      savedParts.clear();
      run.onSaved(isBooked() && before != null ? before.and(all) : all);
    }
  }

  /** Passes steering to the first member, and starts the members when the last one is ready. */
  private void steer(RunMessage runMessage) {
    if (!(runMessage instanceof RunMessage.Ready)) {
      early.add(runMessage);
    } else {
      ready++;
    }
    if (ready == members) {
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
    parts.addAll(sampled.parts());
    if (parts.size() == (isBooked() ? 1 : Objects.requireNonNull(placement).shards())) {
      samples.remove(sampled.number());
      run.onSample(parts, sampled.overall());
    }
  }

  /** Members count in the same exchange. */
  private void onCounted(int member, RunMessage.Counted part) {
    counts.computeIfAbsent(member, any -> new ArrayDeque<>()).add(part.ports());
    if (counts.size() == members && counts.values().stream().noneMatch(Deque::isEmpty)) {
      run.onCounted(
          new RunMessage.Counted(
              part.nowPs(),
              Longs.concat(counts.values().stream().map(Deque::remove).toArray(long[][]::new))));
    }
  }

  private void onFinished(int member, RunMessage.Finished finished) {
    reports.put(member, finished.reports());
    exchangeStats = exchangeStats.and(finished.exchangeStats());
    if (reports.size() == members) {
      run.outcome()
          .complete(
              new RunOutcome(
                  reports.values().stream().flatMap(List::stream).toList(),
                  finished.ending(),
                  members + (offers == null ? 0 : offers.helpers()),
                  Objects.requireNonNull(placement).mostThreads(),
                  exchangeStats));
    }
  }

  private void tellAll(RunMessage runMessage) {
    IntStream.range(0, members).forEach(member -> router.send(member, runMessage));
  }

  private boolean isBooked() {
    return run.request().plan().playsOperations();
  }
}
