package weft.scenario.keys;

import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import weft.scenario.spec.CampaignSpec;
import weft.scenario.spec.RecoverySpec;
import weft.settings.Key;
import weft.settings.Parser;
import weft.settings.Schema;
import weft.settings.Settings;
import weft.settings.Values;

/** Migrates the two keys with which scenarios of format 1 gave a campaign a recovery of its own. */
final class FormatOneCampaign {
  private final Key<Double> restartTime;
  private final Key<Optional<Integer>> spareNodes;

  FormatOneCampaign(Schema schema) {
    restartTime =
        schema.key(
            "campaign.restart-time",
            new Parser<>(
                "in older scenarios, for recovery.watchdog and recovery.restart together",
                Values.seconds("0", "30d")));
    spareNodes =
        schema.key(
            "campaign.spares",
            new Parser<>(
                "in older scenarios, nodes beside the cluster, for recovery.spares",
                Values.orWord("auto", Values.integer(0, ClusterKeys.MOST_GPUS))));
  }

  Stream<Key<?>> keys() {
    return Stream.of(restartTime, spareNodes);
  }

  /** The recovery that those keys mean, where the scenario has them. */
  CampaignSpec.Restarts over(
      CampaignSpec.Restarts now, Settings settings, int gpusPerNode, Consumer<String> warnings) {
    Optional<Double> restartS = settings.given(restartTime);
    Optional<Integer> nodes =
        now.policy() == RecoverySpec.Policy.SPARE
            ? settings.given(spareNodes).flatMap(count -> count)
            : Optional.empty();
    restartS.ifPresent(
        seconds ->
            warnings.accept(
                settings.placeOf(restartTime)
                    + ": only a campaign follows campaign.restart-time; write recovery.watchdog and"
                    + " recovery.restart, which a run follows too"));
    nodes.ifPresent(
        count ->
            warnings.accept(
                settings.placeOf(spareNodes)
                    + ": only a campaign follows campaign.spares, which counts nodes; write"
                    + " recovery.spares, which counts GPUs of the cluster, and which a run follows"
                    + " too"));
    return new CampaignSpec.Restarts(
        now.policy(),
        nodes
            .map(count -> (int) Math.min(ClusterKeys.MOST_GPUS, (long) count * gpusPerNode))
            .orElse(now.spareGpus()),
        restartS.isPresent() ? 0 : now.watchdogS(),
        restartS.orElse(now.restartS()),
        now.regroupS());
  }
}
