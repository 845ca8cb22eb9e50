package weft.experiment.sweep;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import weft.analysis.result.JobScore;
import weft.analysis.result.Result;
import weft.experiment.campaign.CampaignResult;
import weft.input.BadInputException;
import weft.input.TextFile;
import weft.input.Words;
import weft.output.report.StoredRun;
import weft.output.text.Json;
import weft.workload.core.WorkloadReport;

/** What a run folder holds: a result, which for a campaign is that of its healthy step. */
public record Outcome(Result result, Optional<CampaignResult.Report> campaign) {
  /** The file that a sweep adds to the folder of a campaign. */
  public static final String CAMPAIGN = "campaign.json";

  private static final int CAMPAIGN_MEBIBYTES = 16;

  static Outcome read(Path folder) {
    Result result = StoredRun.open(folder).result();
    Path file = folder.resolve(CAMPAIGN);
    try {
      return new Outcome(
          result,
          Files.exists(file)
              ? Optional.ofNullable(
                  Json.readWhole(
                      TextFile.read(file, CAMPAIGN_MEBIBYTES).text(), CampaignResult.Report.class))
              : Optional.empty());
    } catch (JsonProcessingException e) {
      throw new BadInputException(
          file.toString(),
          "this is not the campaign that Weft wrote; remove its folder, and sweep again");
    }
  }

  /** Its result as JSON, with the block of its campaign. */
  JsonNode fields() {
    ObjectNode fields = (ObjectNode) Json.tree(result);
    campaign.ifPresent(report -> fields.set("campaign", Json.tree(report)));
    return fields;
  }

  List<WorkloadReport.Headline> headlines() {
    return Stream.concat(
            result.workload().report().stream().flatMap(report -> report.headlines().stream()),
            campaign.stream()
                .flatMap(
                    report ->
                        Stream.of(
                            new WorkloadReport.Headline(
                                "goodput", "campaign.goodput", Words::percent),
                            WorkloadReport.Headline.ofCount(
                                "interruptions", "campaign.interruptions"))))
        .toList();
  }

  boolean isOneCollective() {
    return operationMeans().isPresent()
        && campaign.isEmpty()
        && result.phases() == null
        && (result.energy() == null || result.energy().usdPerExaflop() == null)
        && result.restarts().isEmpty();
  }

  /** The time of one collective, or of the whole run. */
  Optional<Double> timeUs(boolean ofOne) {
    boolean completed = result.status().equals(Result.COMPLETED);
    return ofOne
        ? operationMeans()
            .map(WorkloadReport.OperationMeans::timeUs)
            .filter(time -> completed || result.status().equals(Result.CANCELLED))
        : Optional.of(result.rankedUs()).filter(time -> completed && campaign.isEmpty());
  }

  /** In a campaign a job takes as much longer as it loses to failures. */
  List<JobScore> scores(boolean ofOne) {
    if (ofOne) {
      return List.of(new JobScore("", timeUs(true), Optional.empty(), 0));
    }
    return JobScore.of(result).stream()
        .map(
            job ->
                campaign
                    .map(
                        report -> {
                          double goodput = Math.max(1e-9, report.goodput());
                          return new JobScore(
                              job.name(),
                              job.timeUs().map(us -> us / goodput),
                              job.usPerToken().map(us -> us / goodput),
                              (report.goodputInterval().get(1) - report.goodputInterval().get(0))
                                  / 2
                                  / goodput);
                        })
                    .orElse(job))
        .toList();
  }

  Optional<WorkloadReport.OperationMeans> operationMeans() {
    return result.workload().report().flatMap(WorkloadReport::operationMeans);
  }
}
