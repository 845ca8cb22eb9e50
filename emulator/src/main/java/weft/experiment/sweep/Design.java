package weft.experiment.sweep;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weft.analysis.result.Result;
import weft.experiment.weakest.Weaknesses;
import weft.input.BadInputException;
import weft.inventory.Inventory;
import weft.output.report.StoredRun;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.ClusterSpec;
import weft.settings.Hocon;
import weft.workload.core.WorkloadReport;

/**
 * One combination of settings, with what came of it.
 *
 * @param run its first folder; empty if it was never run
 * @param settings what sets it apart from the others
 * @param seeds its outcome on each seed
 * @param shortcoming present if it is no answer, whatever its runs took
 * @param worst its worst single failure, if that was looked for
 */
public record Design(
    String run,
    Map<String, String> settings,
    List<Outcome> seeds,
    Optional<Ratings> ratings,
    Optional<WorkloadReport.Shortcoming> shortcoming,
    Optional<Weaknesses.Failure> worst) {
  private static final String INVALID = "invalid";

  /** The rated power and the price of its cluster, and the price of the network in that. */
  public record Ratings(double powerKw, long capexUsd, long networkUsd) {
    public static Ratings of(ClusterSpec cluster) {
      Inventory parts = Inventory.of(cluster);
      return new Ratings(
          parts.total().watts() / 1e3,
          Math.round(parts.total().usd()),
          Math.round(parts.network().usd()));
    }
  }

  /** A design of one run. */
  public Design(String run, Map<String, String> settings, Result result, Ratings ratings) {
    this(
        run,
        settings,
        List.of(new Outcome(result, Optional.empty())),
        Optional.of(ratings),
        Optional.empty(),
        Optional.empty());
  }

  /** A combination that cannot be run. */
  public static Design refused(Map<String, String> settings, BadInputException why) {
    return new Design(
        "",
        settings,
        List.of(),
        Optional.empty(),
        Optional.of(
            new WorkloadReport.Shortcoming(
                why.isMisfit() ? WorkloadReport.Shortcoming.DOES_NOT_FIT : INVALID,
                String.valueOf(why.getMessage()))),
        Optional.empty());
  }

  /** Reads a run folder. The design's settings are all keys of its scenario. */
  public static Design read(Path folder) {
    return read(List.of(folder), Optional.empty());
  }

  /** Reads the run folders of one design's seeds. */
  public static Design read(List<Path> folders, Optional<Weaknesses.Failure> worst) {
    List<Outcome> seeds = folders.stream().map(Outcome::read).toList();
    Path scenario = folders.get(0).resolve(StoredRun.SCENARIO);
    ClusterSpec cluster = ScenarioReader.readCluster(scenario, List.of(), warning -> {});

    return of(folders.get(0).toString(), Hocon.values(scenario), seeds, cluster, worst);
  }

  /** A design that has been run on a cluster. */
  public static Design of(
      String run,
      Map<String, String> settings,
      List<Outcome> seeds,
      ClusterSpec cluster,
      Optional<Weaknesses.Failure> worst) {
    return new Design(
        run,
        settings,
        seeds,
        Optional.of(Ratings.of(cluster)),
        seeds.stream()
            .flatMap(
                seed ->
                    seed
                        .result()
                        .workload()
                        .report()
                        .flatMap(report -> report.shortcoming(cluster.gpuMemoryBytes()))
                        .stream())
            .findFirst(),
        worst);
  }

  public Design with(Map<String, String> otherSettings) {
    return new Design(run, otherSettings, seeds, ratings, shortcoming, worst);
  }

  /** That of its first seed, or of the first that did not complete. */
  public Optional<Result> result() {
    return seeds.stream()
        .map(Outcome::result)
        .min(Comparator.comparing(each -> each.status().equals(Result.COMPLETED)));
  }

  String status() {
    return shortcoming
        .map(WorkloadReport.Shortcoming::status)
        .orElseGet(() -> result().orElseThrow().status());
  }

  /** Why it is no answer. A run that was stopped on purpose needs no reason. */
  Optional<String> reason() {
    return shortcoming
        .map(WorkloadReport.Shortcoming::reason)
        .or(
            () ->
                result().filter(own -> !own.status().equals(Result.CANCELLED)).map(Result::reason));
  }

  /** Whether each run is one collective over and over, with nothing else in its time. */
  boolean isOneCollective() {
    return seeds.stream().allMatch(Outcome::isOneCollective);
  }

  /** The times of one collective or of the whole run, on its seeds; empty unless each gives one. */
  Optional<Sample> times(boolean ofOne) {
    List<Double> timesUs = seeds.stream().flatMap(seed -> seed.timeUs(ofOne).stream()).toList();
    return result()
        .filter(own -> shortcoming.isEmpty() && timesUs.size() == seeds.size())
        .map(
            own ->
                new Sample(
                    timesUs,
                    own.timeRangeUs() == null
                        ? 0
                        : (own.timeRangeUs().get(1) - own.timeRangeUs().get(0)) / 2));
  }

  Optional<Double> busbwGbs() {
    return times(true)
        .filter(times -> isOneCollective())
        .flatMap(
            times ->
                seeds
                    .get(0)
                    .operationMeans()
                    .map(WorkloadReport.OperationMeans::busbwGbs)
                    .map(
                        gbs ->
                            gbs * (times.mean() > 0 ? times.values().get(0) / times.mean() : 1)));
  }

  Optional<Double> usdPerExaflop() {
    return energy().map(Result.Energy::usdPerExaflop);
  }

  Optional<Double> joules() {
    return energy().map(Result.Energy::joules);
  }

  /** The runs of a campaign are only its steps. */
  private Optional<Result.Energy> energy() {
    return result().filter(own -> seeds.get(0).campaign().isEmpty()).map(Result::energy);
  }
}
