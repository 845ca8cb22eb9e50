package weft.runtime.control;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import weft.engine.reuse.excerpt.ExcerptRunner;
import weft.runtime.exchange.RunMessage;
import weft.runtime.membership.ShardPlacement;
import weft.runtime.shard.ShardThreads;
import weft.scenario.spec.ScenarioSource;

/** Makes tasks of the excerpts that a run offers, for the members that the run is not on. */
final class ExcerptOffers implements AutoCloseable {
  private final TaskGroup tasks;
  private final ScenarioSource source;
  private final Consumer<RunMessage> answers;
  private final Map<Integer, CompletableFuture<byte[]>> open = new ConcurrentHashMap<>();

  /** One excerpt, as {@link ExcerptRunner} encodes it. */
  private record ExcerptTask(ScenarioSource source, byte[] excerpt) implements PoolTask<byte[]> {
    @Override
    public byte[] run(Context context) {
      Member member = context.member();
      try (ShardThreads shardThreads = new ShardThreads(context.threads())) {
        return new ExcerptRunner(
                member.planOf(source),
                context.hosts(),
                shardThreads,
                member.excerpts(),
                Optional.empty())
            .emulateOffer(excerpt);
      }
    }
  }

  /** Any thread may call {@code answers}. */
  ExcerptOffers(
      Member member, ShardPlacement run, ScenarioSource source, Consumer<RunMessage> answers) {
    this.source = source;
    this.answers = answers;
    tasks = member.tasks(TaskGroup.Limits.ofThreads(run.threads().get(0)));
    tasks.avoid(run.members());
  }

  void handle(RunMessage message) {
    if (message instanceof RunMessage.Offer offer) {
      int number = offer.number();
      CompletableFuture<byte[]> outcome =
          tasks.submit(List.of(new ExcerptTask(source, offer.excerpt()))).get(0);
      open.put(number, outcome);
      var unused =
          outcome
              .exceptionally(failure -> new byte[0])
              .thenAccept(
                  bytes -> {
                    open.remove(number);
                    answers.accept(new RunMessage.Emulated(number, bytes));
                  });
    } else if (message instanceof RunMessage.Reclaim reclaim) {
      CompletableFuture<byte[]> outcome = open.get(reclaim.number());
      var unused =
          (outcome == null ? CompletableFuture.completedFuture(false) : tasks.reclaim(outcome))
              .thenAccept(
                  granted -> answers.accept(new RunMessage.Reclaimed(reclaim.number(), granted)));
    }
  }

  /** How many members have taken an excerpt. */
  int helpers() {
    return tasks.used().size();
  }

  @Override
  public void close() {
    tasks.close();
  }
}
