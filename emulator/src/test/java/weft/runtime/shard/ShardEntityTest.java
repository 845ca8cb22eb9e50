package weft.runtime.shard;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.BehaviorInterceptor;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.TypedActorContext;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import weft.engine.reuse.excerpt.ExcerptCache;
import weft.runtime.exchange.ActorMessage;
import weft.runtime.exchange.RunMessage;
import weft.runtime.membership.Membership;
import weft.scenario.spec.ScenarioSource;
import weft.units.Time;

/** Drives shard entities in an actor system that has never run one. */
class ShardEntityTest {
  private static final String ALL_REDUCE =
      "cluster { preset = superpod-h100, gpus = 16 }\n"
          + "workload { type = collective, op = all-reduce, size = 64KiB }\n";
  private static final ActorMessage COUNT_FROM = new ActorMessage.Attached(0, "count from here");
  private static final ActorMessage COUNT_TO = new ActorMessage.Attached(0, "count to here");

  private final ActorSystem<Void> system =
      ActorSystem.create(Behaviors.empty(), "weft", Membership.local().setup());
  private final BlockingQueue<RunMessage> endings = new LinkedBlockingQueue<>();
  private final CompletableFuture<RunMessage> underWay = new CompletableFuture<>();

  @AfterEach
  void stop() {
    system.classicSystem().eventStream().setLogLevel(Integer.MIN_VALUE);
    system.terminate();
    system.getWhenTerminated().toCompletableFuture().join();
  }

  /** A pause or a cancel waits behind whatever is in the mailbox. */
  @Test
  void ticksDoNotPileUpTurnsInTheMailboxOfABusyShard() {
    CompletableFuture<Integer> queuedTurns = new CompletableFuture<>();
    ActorRef<ActorMessage> shard =
        start(
            "busy",
            Behaviors.intercept(() -> new TurnCounter(queuedTurns), entity()),
            ALL_REDUCE + "workload.repeat = forever");
    underWay.join();

    IntStream.range(0, 50).forEach(tick -> shard.tell(ActorMessage.Timer.TICK));
    shard.tell(COUNT_FROM);

    assertThat(queuedTurns.join()).isEqualTo(1);
  }

  /**
   * The first shards race to set up the devices' dispatcher and mailbox, which all of them share.
   */
  @RepeatedTest(3)
  void shardsThatStartAtOnceAllPlayTheirFirstBatch() throws InterruptedException {
    int shards = 16;
    IntStream.range(0, shards)
        .parallel()
        .forEach(shard -> start("shard-" + shard, entity(), ALL_REDUCE));

    Set<Long> digests = new HashSet<>();
    for (int shard = 0; shard < shards; shard++) {
      assertThat(endings.take())
          .isInstanceOfSatisfying(
              RunMessage.Finished.class,
              finished -> digests.add(finished.reports().get(0).counters().digest));
    }
    assertThat(digests).hasSize(1).doesNotContain(0L);
  }

  private static Behavior<ActorMessage> entity() {
    return ShardEntity.create(new WorkCounters(), new ExcerptCache());
  }

  /** Starts a run of one shard, with a coordinator of its own. */
  private ActorRef<ActorMessage> start(
      String name, Behavior<ActorMessage> behavior, String scenario) {
    ActorRef<ActorMessage> shard =
        system.systemActorOf(
            behavior, name, DispatcherSelector.fromConfig("weft.shard-dispatcher"));
    Consumer<RunMessage> tell =
        message -> shard.tell(new ActorMessage.Local(ActorMessage.COORDINATOR, message));
    Behavior<ActorMessage> coordinator =
        Behaviors.receiveMessage(
            message -> {
              if (message instanceof ActorMessage.Attached attached) {
                tell.accept(
                    new RunMessage.Setup(
                        new ScenarioSource(name, scenario, List.of()),
                        List.of(attached.entity()),
                        List.of(0, 1),
                        1,
                        false,
                        false,
                        false,
                        null));
              } else {
                answer(((ActorMessage.Local) message).runMessage(), tell);
              }
              return Behaviors.same();
            });
    shard.tell(
        new ActorMessage.Attach(
            0,
            ActorRefResolver.get(system)
                .toSerializationFormat(
                    system.systemActorOf(coordinator, name + "-coordinator", Props.empty()))));
    return shard;
  }

  private void answer(RunMessage message, Consumer<RunMessage> tell) {
    if (message instanceof RunMessage.Ready) {
      tell.accept(new RunMessage.Steering(1, false, false, 0, 0, Time.NEVER_PS, 0));
      tell.accept(new RunMessage.Go());
    } else if (message instanceof RunMessage.Progress) {
      underWay.complete(message);
    } else {
      endings.add(message);
    }
  }

  /** Counts the turns that were in the mailbox when it was asked. */
  private static final class TurnCounter extends BehaviorInterceptor<ActorMessage, ActorMessage> {
    private final CompletableFuture<Integer> answer;
    private int turns;

    TurnCounter(CompletableFuture<Integer> answer) {
      super(ActorMessage.class);
      this.answer = answer;
    }

    @Override
    public Behavior<ActorMessage> aroundReceive(
        TypedActorContext<ActorMessage> context,
        ActorMessage message,
        ReceiveTarget<ActorMessage> target) {
      if (message.equals(COUNT_FROM)) {
        turns = 0;
        context.asJava().getSelf().tell(COUNT_TO);
      } else if (message.equals(COUNT_TO)) {
        answer.complete(turns);
      } else {
        turns += message == ActorMessage.Timer.CONTINUE ? 1 : 0;
        return target.apply(context, message);
      }
      return Behaviors.same();
    }
  }
}
