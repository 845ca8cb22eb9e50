package weft.runtime.shard;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.engine.core.LocalShards;
import weft.engine.core.ShardStatus;
import weft.engine.recovery.JobStanding;
import weft.runtime.exchange.ClockControl;
import weft.runtime.exchange.MessageRouter;
import weft.runtime.exchange.RunMessage;

/**
 * The exchanges between rounds, as one member sends and gets them. They are the barrier of a run.
 */
final class RoundExchanges {
  private final int self;
  private final MessageRouter router;
  private final RunMessage.Setup setup;

  /** From each member, this one included. They queue, because a peer can be one round ahead. */
  private final List<Deque<RunMessage.Exchange>> arrived;

  RoundExchanges(int self, MessageRouter router, RunMessage.Setup setup) {
    this.self = self;
    this.router = router;
    this.setup = setup;
    arrived =
        Stream.<Deque<RunMessage.Exchange>>generate(ArrayDeque::new)
            .limit(setup.entities().size())
            .toList();
  }

  boolean hasPeers() {
    return arrived.size() > 1;
  }

  void add(int from, RunMessage.Exchange exchange) {
    arrived.get(from).add(exchange);
  }

  /** Combines the oldest exchange of every member; null until all have arrived. */
  RunMessage.@Nullable Exchange sum() {
    RunMessage.Exchange all = null;
    for (Deque<RunMessage.Exchange> from : arrived) {
      if (from.isEmpty()) {
        return null;
      }
      all = all == null ? from.getFirst() : all.and(from.getFirst());
    }
    return all;
  }

  /** Hands the events of those exchanges to the shards. */
  void deliverTo(LocalShards localShards) {
    arrived.forEach(from -> localShards.accept(from.removeFirst().events()));
  }

  void send(
      LocalShards localShards,
      @Nullable List<JobStanding> standings,
      long roundHops,
      @Nullable ClockControl control) {
    ShardStatus status = localShards.status();
    for (int peer = 0; peer < arrived.size(); peer++) {
      long[][] events =
          localShards.takeOutbound(
              setup.firstShards().get(peer), setup.firstShards().get(peer + 1));
      RunMessage.Exchange exchange =
          new RunMessage.Exchange(status, standings, roundHops, control, events);
      if (peer == self) {
        add(self, exchange);
      } else {
        router.send(peer, exchange);
      }
    }
  }
}
