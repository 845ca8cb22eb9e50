package weft.experiment.campaign;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.google.common.collect.Maps;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.input.Words;
import weft.output.chart.Figures;
import weft.output.text.LabelledLines;
import weft.output.text.Table;
import weft.units.Time;
import weft.workload.core.WorkloadBlock;

/**
 * What {@code weft campaign --json} prints. docs/how-to/campaigns.md explains the fields.
 *
 * @param digest that of the healthy step
 * @param workload the figures of a healthy step, if the workload is a model in training
 */
public record CampaignResult(
    int format,
    String status,
    @Nullable String reason,
    int gpus,
    double timeUs,
    String digest,
    @JsonUnwrapped WorkloadBlock workload,
    @Nullable Report campaign,
    Result.Engine engine) {

  /** Means over the seeds. */
  public record Report(
      double interruptions,
      double goodput,
      List<Double> goodputInterval,
      int seeds,
      double durationS,
      String policy,
      int spareGpus,
      int spareNodes,
      double checkpointS,
      @Nullable Double checkpointStallS,
      @Nullable Integer loggedFailures,
      double checkpointIntervalS,
      double bestIntervalS,
      double bestGoodput,
      @Nullable Double youngDalyIntervalS,
      double steps,
      Map<String, Double> lostS,
      Map<String, Double> interruptionsByComponent,
      List<State> states) {}

  /** One emulated state of the cluster. It has no step time if the job cannot run in it. */
  public record State(
      @JsonProperty("lost_copies") int lostReplicas,
      int deadLinks,
      int slowGpus,
      @Nullable Double stepTimeS) {}

  /** For a person to read. */
  public String describe() {
    if (campaign == null) {
      return new LabelledLines()
          .add(
              "Status",
              "%s without any failure: %s",
              status,
              Objects.requireNonNullElse(reason, ""))
          .toString();
    }
    LabelledLines lines =
        new LabelledLines()
            .add(
                "Campaign",
                "%s on %,d GPUs; policy %s, %,d spare GPUs; %s",
                Time.describeSeconds(campaign.durationS),
                gpus,
                campaign.policy,
                campaign.spareGpus,
                sourceOf(campaign))
            .add(
                "Goodput",
                "%.2f%%%s, %,.0f steps",
                100 * campaign.goodput,
                campaign.seeds == 1
                    ? ""
                    : String.format(
                        Locale.ROOT,
                        " (95%% confidence: %.2f%% to %.2f%%)",
                        100 * campaign.goodputInterval.get(0),
                        100 * campaign.goodputInterval.get(1)),
                campaign.steps)
            .add(
                "Interruptions",
                "%,.1f%s",
                campaign.interruptions,
                list(campaign.interruptionsByComponent, 1, "%s %,.1f"))
            .add(
                "Lost time",
                "%s%s",
                Time.describeSeconds(Math.max(0, 1 - campaign.goodput) * campaign.durationS),
                list(campaign.lostS, 100 / campaign.durationS, "%s %.1f%%"))
            .add(
                "Checkpoints",
                "%s each%s, every %s",
                Time.describeSeconds(campaign.checkpointS),
                campaign.checkpointStallS == null
                    ? ""
                    : ", of which the job stops for "
                        + Time.describeSeconds(campaign.checkpointStallS),
                Time.describeSeconds(campaign.checkpointIntervalS))
            .add(
                "Best interval",
                "%s, for a goodput of %.2f%%%s",
                Time.describeSeconds(campaign.bestIntervalS),
                100 * campaign.bestGoodput,
                campaign.youngDalyIntervalS == null
                    ? ""
                    : "; Young and Daly's formula gives "
                        + Time.describeSeconds(campaign.youngDalyIntervalS))
            .add(
                "Engine",
                "%,d states, %,d chunk-hops, %.1f s",
                campaign.states.size(),
                engine.chunkHops(),
                engine.wallS());
    return lines + "\n" + tableOf(campaign.states);
  }

  /** What the campaign's time was spent on. */
  public Table lossTable() {
    Table table = new Table("spent on", "time", "share");
    spentS()
        .forEach(
            (use, seconds) ->
                table.add(
                    use, Time.describeSeconds(seconds), Words.percent(1e6 * seconds / timeUs)));
    return table;
  }

  /** The same as bars. */
  public String svg() {
    return Figures.row(
        List.of(),
        "Where the time went",
        spentS().entrySet().stream()
            .map(
                use ->
                    new Figures.Bar(
                        use.getKey(), use.getValue(), Time.describeSeconds(use.getValue())))
            .toList());
  }

  private Map<String, Double> spentS() {
    Map<String, Double> spentS = new LinkedHashMap<>();
    if (campaign != null) {
      spentS.put("work that was kept", campaign.goodput * campaign.durationS);
      Maps.filterValues(campaign.lostS, seconds -> seconds > 0)
          .forEach((use, seconds) -> spentS.put(use.replace('_', ' '), seconds));
    }
    return spentS;
  }

  private static String sourceOf(Report campaign) {
    String mean = "the mean of " + Words.count(campaign.seeds) + " seeds";
    return campaign.loggedFailures != null
        ? "the log's "
            + Words.count(campaign.loggedFailures)
            + " failures"
            + (campaign.seeds == 1 ? "" : ", " + mean)
        : campaign.seeds == 1 ? "the faults that the scenario lists" : mean;
  }

  private static Table tableOf(List<State> states) {
    Table table = new Table("lost replicas", "dead links", "slow GPUs", "step");
    states.stream()
        .sorted(
            Comparator.comparingInt(State::lostReplicas)
                .thenComparingInt(State::deadLinks)
                .thenComparingInt(State::slowGpus))
        .forEach(
            state ->
                table.add(
                    Words.count(state.lostReplicas),
                    Words.count(state.deadLinks),
                    Words.count(state.slowGpus),
                    state.stepTimeS == null ? "-" : Time.describeSeconds(state.stepTimeS)));
    return table;
  }

  /** The entries that would not print as zero, largest first. */
  private static String list(Map<String, Double> figures, double scale, String format) {
    String shown =
        figures.entrySet().stream()
            .filter(entry -> entry.getValue() * scale >= 0.05)
            .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
            .map(
                entry ->
                    String.format(
                        Locale.ROOT,
                        format,
                        entry.getKey().replace('_', ' '),
                        entry.getValue() * scale))
            .collect(Collectors.joining(", "));
    return shown.isEmpty() ? "" : ": " + shown;
  }
}
