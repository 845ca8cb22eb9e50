package weft.cluster;

import com.typesafe.config.ConfigFactory;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.pekko.actor.Address;
import org.apache.pekko.actor.AddressFromURIString;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.sharding.typed.ShardingEnvelope;
import org.apache.pekko.cluster.sharding.typed.javadsl.ClusterSharding;
import org.apache.pekko.cluster.sharding.typed.javadsl.Entity;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.Join;
import org.apache.pekko.io.Tcp;

/** This JVM as a member of a Weft cluster. A run on a laptop is a cluster of one. */
public final class Member implements AutoCloseable {
  private final ActorSystem<Void> system;
  private final ActorRef<ShardingEnvelope<Message>> region;
  private final AtomicInteger runs = new AtomicInteger();

  private Member(Optional<Address> seed) {
    // SLF4J complains on standard error if several threads race to set it up.
    org.slf4j.LoggerFactory.getILoggerFactory();
    system =
        ActorSystem.create(Behaviors.empty(), "weft", ConfigFactory.load("weft/pekko/local.conf"));
    Cluster.get(system).manager().tell(Join.create(seed.orElse(system.address())));
    region =
        ClusterSharding.get(system)
            .init(
                Entity.of(ShardEntity.TYPE, entity -> ShardEntity.create())
                    .withEntityProps(DispatcherSelector.fromConfig("weft.shard-dispatcher"))
                    .withAllocationStrategy(
                        new PinnedPlacement(system.address(), system.classicSystem().deadLetters()))
                    .withMessageExtractor(new PinnedPlacement.Extractor()));
  }

  /** Founds a cluster on the loopback address. */
  public static Member found() {
    return new Member(Optional.empty());
  }

  /** Joins the cluster of the member with this {@link #address}. */
  static Member join(String address) {
    return new Member(Optional.of(AddressFromURIString.parse(address)));
  }

  public String address() {
    return system.address().toString();
  }

  /**
   * Starts a run once the cluster has the JVMs it asks for. It fails with an {@link
   * EngineException}.
   */
  public CompletableFuture<Outcome> run(RunRequest request) {
    CompletableFuture<Outcome> outcome = new CompletableFuture<>();
    system.systemActorOf(
        Coordinator.create(region, request, outcome),
        "run-" + runs.incrementAndGet(),
        Props.empty());
    return outcome;
  }

  /**
   * Prepares for this JVM to halt, which is far quicker than to stop every actor. A halt waits a
   * third of a second for any thread in a system call, so this closes the network's.
   */
  public void abandon() {
    system.classicSystem().eventStream().setLogLevel(Integer.MIN_VALUE);
    system.classicSystem().stop(Tcp.get(system.classicSystem()).getManager());
  }

  @Override
  public void close() {
    system.terminate();
    system.getWhenTerminated().toCompletableFuture().join();
  }
}
