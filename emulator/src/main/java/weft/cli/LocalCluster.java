package weft.cli;

import java.io.IOException;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import weft.cluster.Crew;
import weft.cluster.LocalWorkers;
import weft.cluster.Member;
import weft.cluster.Membership;
import weft.cluster.Workmeter;
import weft.plan.RunPlan;

/** The JVMs of one command: its own, and workers on this host that end with it. */
final class LocalCluster implements AutoCloseable {
  private static @Nullable LocalCluster prepared;

  private final Workmeter meter = new Workmeter();

  /** The cluster takes a second to form, which is time enough to read a scenario. */
  private final CompletableFuture<Member> founding =
      CompletableFuture.supplyAsync(() -> Member.found(Membership.LOCAL, meter));

  private @Nullable LocalWorkers others;

  /** Begins to form the cluster of {@link #take} while the command line is still being read. */
  static void prepare() {
    prepared = new LocalCluster();
  }

  static LocalCluster take() {
    return prepared == null ? new LocalCluster() : prepared;
  }

  Workmeter meter() {
    return meter;
  }

  Member member() {
    return founding.join();
  }

  /** Grows to this many JVMs. */
  void grow(int jvms) throws IOException {
    others = new LocalWorkers(jvms - 1);
    others.join(member());
  }

  /**
   * Every JVM that lives, once all are up; with these threads on each, or as many as are useful.
   */
  Crew.Picker crew(RunPlan plan, OptionalInt threads) {
    return up -> {
      if (up.size() != 1 + (others == null ? 0 : others.alive())) {
        return Optional.empty();
      }
      int coresEach = Runtime.getRuntime().availableProcessors() / up.size();
      return Optional.of(
          threads.isPresent()
              ? new Crew(up, threads.getAsInt())
              : Crew.fitting(up, coresEach, plan.topology().devices()));
    };
  }

  /** The JVM must halt after this. */
  @Override
  public void close() {
    if (others != null) {
      others.close();
      member().abandon();
    }
  }
}
