package weft.runtime.shard;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.engine.core.DeviceHost;
import weft.engine.core.LocalShards;
import weft.engine.core.ParallelLoop;
import weft.engine.core.Partition;
import weft.engine.core.Shard;
import weft.engine.plan.RunPlan;
import weft.engine.reuse.skipping.RoundSkipper;
import weft.engine.reuse.skipping.Skipping;
import weft.runtime.exchange.RunMessage;

/**
 * The shards that one member holds of a run, and what skips their rounds.
 *
 * @param restored false if they are at the start of the run
 */
record MemberShards(LocalShards local, Skipping skipping, boolean restored) {
  /** Builds them from a save, if there is one that still holds. */
  static MemberShards build(
      RunPlan plan,
      RunMessage.Setup setup,
      RunMessage.@Nullable Saved saved,
      int self,
      List<DeviceHost> hosts,
      ParallelLoop parallel) {
    Optional<Skipping> restored =
        Optional.ofNullable(saved)
            .flatMap(
                own ->
                    plan.skipsRounds()
                        ? RoundSkipper.restore(own.skipping(), plan)
                        : Optional.of(Skipping.NONE));
    int first = setup.firstShards().get(self);
    Partition partition = new Partition(plan, setup.shards());
    List<Shard> shards =
        parallel.make(
            hosts.size(),
            index -> {
              Shard shard =
                  restored.isEmpty()
                      ? new Shard(plan, partition, first + index, setup.live(), hosts.get(index))
                      : Shard.restore(
                          Objects.requireNonNull(saved).states().get(index),
                          plan,
                          partition,
                          hosts.get(index));
              shard.spawnAll();
              if (restored.isEmpty()) {
                shard.start();
              }
              return shard;
            });
    if (restored.isPresent() && !shards.get(0).attempts().holdUnder(plan.scenario().faults())) {
      hosts.forEach(DeviceHost::stopAll);
      return build(plan, setup, null, self, hosts, parallel);
    }
    return new MemberShards(
        new LocalShards(shards, first, partition.shards(), parallel),
        restored.orElseGet(() -> plan.skipsRounds() ? new RoundSkipper(plan) : Skipping.NONE),
        restored.isPresent());
  }
}
