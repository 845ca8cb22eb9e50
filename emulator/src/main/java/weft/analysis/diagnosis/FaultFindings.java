package weft.analysis.diagnosis;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.engine.path.Cause;
import weft.fault.Fault;
import weft.input.Words;
import weft.scenario.spec.Scenario;
import weft.units.Time;
import weft.workload.core.Finding;

/** Puts into words what its faults cost one job. */
record FaultFindings(Scenario scenario, JobAccount job, FaultCosts costs) {
  List<Finding> all() {
    Map<Integer, Double> overlaps = costs.overlaps();
    double shared = overlaps.values().stream().mapToDouble(Double::doubleValue).sum();
    List<Finding> findings = new ArrayList<>();
    costs
        .byFault()
        .forEach(
            (position, gain) -> {
              Fault fault = scenario.faults().get(position);
              findings.add(
                  finding(
                      Cause.of(fault),
                      fault.target().name(),
                      gain.share(),
                      overlaps.get(position),
                      List.of(position),
                      detail(position, gain)
                          + companions(position, Math.min(shared, gain.share()))));
            });
    if (costs.hiddenShare() > 0 && !costs.together().isEmpty()) {
      findings.add(
          finding(
              Cause.FAULTS_TOGETHER,
              "",
              costs.hiddenShare(),
              null,
              costs.together(),
              new Adviser(scenario).namesOf(costs.together())
                  + " hide each other: "
                  + (costs.all().rescues()
                      ? "the job completes"
                      : timeOf(costs.hiddenShare()) + " is gained")
                  + " only if they are repaired together"));
    }
    return findings;
  }

  private Finding finding(
      Cause cause,
      String target,
      double share,
      @Nullable Double overlap,
      List<Integer> faults,
      String detail) {
    Advice advice =
        share < FaultTrials.NOTABLE ? Advice.NONE : new Adviser(scenario).repair(faults);
    return new Finding(
        Words.of(cause),
        target,
        share,
        overlap,
        null,
        faults,
        detail,
        advice.text(),
        advice.settings().isEmpty() ? null : advice.settings());
  }

  private String detail(int position, Gain gain) {
    Fault fault = scenario.faults().get(position);
    String level =
        fault.type().slowsLinks()
            ? String.format(Locale.ROOT, "at %.0f%% of its speed; ", 100 * fault.level())
            : "";
    if (!costs.measured().contains(position)) {
      return level + "it cost an estimated " + timeOf(gain.share());
    }
    if (gain.rescues()) {
      return level + "without it the job " + (scenario.workload().ends() ? "completes" : "goes on");
    }
    String subject =
        job.ownCauses().isPresent()
            ? "the slowest requests take "
            : job.status().equals(Result.CANCELLED)
                ? "the same work takes "
                : job.name().isEmpty() ? "the run takes " : "the job takes ";
    return level + "without it " + subject + timeOf(gain.share()) + " less";
  }

  private String companions(int position, double sharedShare) {
    List<Integer> others = costs.together().stream().filter(other -> other != position).toList();
    if (sharedShare < FaultTrials.NOTABLE
        || others.isEmpty()
        || !costs.together().contains(position)) {
      return "";
    }
    return "; "
        + (sharedShare > costs.shareOf(position) - FaultTrials.NOTABLE
            ? "it matters"
            : timeOf(sharedShare) + " of that arises")
        + " only together with "
        + new Adviser(scenario).namesOf(others);
  }

  private Time timeOf(double share) {
    return new Time(Math.round(share * job.explainedPs()));
  }
}
