package weft.runtime.membership;

import java.util.Map;
import java.util.Set;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.Address;
import org.apache.pekko.cluster.sharding.ShardCoordinator.AbstractShardAllocationStrategy;
import org.apache.pekko.cluster.sharding.typed.ShardingEnvelope;
import org.apache.pekko.cluster.sharding.typed.ShardingMessageExtractor;
import org.apache.pekko.dispatch.Futures;
import scala.collection.immutable.IndexedSeq;
import scala.concurrent.Future;
import weft.runtime.exchange.ActorMessage;

/**
 * Places each entity on the member that its id names, and never moves it: its devices would be
 * lost.
 */
public final class PinnedAllocation extends AbstractShardAllocationStrategy {
  private static final char SEPARATOR = '#';

  private final Address self;
  private final ActorRef nobody;

  public PinnedAllocation(Address self, ActorRef nobody) {
    this.self = self;
    this.nobody = nobody;
  }

  public static String entityId(Address member, String run, int shard) {
    return member.hostPort() + SEPARATOR + run + "-" + shard;
  }

  @Override
  public Future<ActorRef> allocateShard(
      ActorRef requester, String member, Map<ActorRef, IndexedSeq<String>> regions) {
    // A failure would be logged as an error. With this answer the member's region asks again
    // once it has registered.
    return Futures.successful(
        regions.keySet().stream()
            .filter(region -> addressOf(region).hostPort().equals(member))
            .findFirst()
            .orElse(nobody));
  }

  @Override
  public Future<Set<String>> rebalance(
      Map<ActorRef, IndexedSeq<String>> regions, Set<String> inProgress) {
    return Futures.successful(Set.of());
  }

  private Address addressOf(ActorRef region) {
    return region.path().address().hasLocalScope() ? self : region.path().address();
  }

  /** Makes each member one shard of Cluster Sharding. */
  public static final class Extractor
      extends ShardingMessageExtractor<ShardingEnvelope<ActorMessage>, ActorMessage> {
    @Override
    public String entityId(ShardingEnvelope<ActorMessage> envelope) {
      return envelope.entityId();
    }

    @Override
    public String shardId(String entityId) {
      return entityId.substring(0, entityId.indexOf(SEPARATOR));
    }

    @Override
    public ActorMessage unwrapMessage(ShardingEnvelope<ActorMessage> envelope) {
      return envelope.message();
    }
  }
}
