package weft.cli;

import com.google.common.collect.Lists;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.analysis.run.ReferenceRuns;
import weft.cli.shared.ColumnsOption;
import weft.cli.shared.LocalCluster;
import weft.cli.shared.ScenarioOptions;
import weft.cli.shared.Terminal;
import weft.cli.shared.TokenOption;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.experiment.campaign.Campaign;
import weft.experiment.campaign.CampaignResult;
import weft.experiment.run.ScenarioRunner;
import weft.experiment.sweep.Axis;
import weft.experiment.sweep.Design;
import weft.experiment.sweep.DesignTable;
import weft.experiment.sweep.Designs;
import weft.experiment.sweep.Outcome;
import weft.experiment.sweep.PlannedRun;
import weft.experiment.sweep.SweepFolder;
import weft.experiment.weakest.FailureSearch;
import weft.experiment.weakest.Weaknesses;
import weft.input.BadInputException;
import weft.input.Words;
import weft.output.report.RunFolder;
import weft.output.report.StoredRun;
import weft.output.text.Json;
import weft.runtime.membership.ShardPlacement;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.server.ServerClient;
import weft.server.live.RunStatus;

/** {@code weft sweep}. */
@Command(
    name = "sweep",
    description =
        "Runs every combination of some settings, and gives a table, a CSV file and a plot.",
    sortOptions = false)
final class SweepCommand implements Callable<Integer> {
  /** The rest of the heap is for the collector, and for results. */
  private static final double HEAP_SHARE = 0.6;

  @Mixin private ScenarioOptions scenarioOptions = new ScenarioOptions();

  @Option(
      names = "--vary",
      paramLabel = "KEY=A,B,C",
      description = "The values that a key takes. Repeatable.")
  private List<String> axes = new ArrayList<>();

  @Option(
      names = "--seeds",
      paramLabel = "N",
      description = "Runs each combination on N seeds, and gives the mean with its 95%% interval.")
  private int seeds = 1;

  @Option(
      names = "--worst",
      paramLabel = "TIER",
      description = "Also finds each combination's worst single failure in this tier. Repeatable.")
  private List<String> worstTiers = new ArrayList<>();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description =
          "Keeps the runs here, and resumes from those that it has (default: NAME-sweep).")
  private @Nullable Path out;

  @Option(
      names = "--jobs",
      paramLabel = "N",
      description = "Runs at once (default: the cores, as memory allows).")
  private int jobs = Runtime.getRuntime().availableProcessors();

  @Option(
      names = "--server",
      paramLabel = "URL",
      description = "Has this server and its workers do the runs.")
  private @Nullable String server;

  @Mixin private ColumnsOption columns = new ColumnsOption();

  @Mixin private TokenOption token = new TokenOption();

  @Option(names = "--json", description = "Prints the rows as JSON, each with its result.")
  private boolean json;

  private final AtomicInteger finished = new AtomicInteger();
  private final Set<String> warnings = new LinkedHashSet<>();
  private double largestHeapBytes = 1;

  /** Some settings with their run on each seed, or with why they cannot run. */
  private record Combination(
      Map<String, String> settings, List<PlannedRun> seeds, Optional<BadInputException> refusal) {}

  @Override
  public Integer call() {
    Terminal.requireRange("--jobs", jobs, 1, ShardPlacement.MOST_SHARDS);
    Terminal.requireRange("--seeds", seeds, 1, Axis.MOST_RUNS);
    if (axes.isEmpty() && seeds == 1) {
      throw new BadInputException(
          "weft sweep", "there is nothing to sweep; add --vary KEY=A,B or --seeds N");
    }
    List<Axis> varied = axes.stream().map(Axis::parse).toList();
    List<Combination> combinations =
        Axis.combinations(varied, seeds).stream().map(this::planned).toList();
    requireSomethingToCompare(varied, combinations);
    warnings.forEach(Terminal::warn);
    Path where = out == null ? Path.of(scenarioOptions.stem() + "-sweep") : out;
    SweepFolder folder = new SweepFolder(where);
    Map<Path, PlannedRun> missing = new LinkedHashMap<>();
    combinations.stream()
        .flatMap(each -> each.seeds.stream())
        .filter(run -> !Files.exists(folder.runOf(run.source())))
        .forEach(run -> missing.put(folder.runOf(run.source()), run));
    if (server != null) {
      runOn(new ServerClient(server, token.get()), missing);
    } else if (!missing.isEmpty()) {
      runHere(missing);
    }
    List<Design> all =
        combinations.stream()
            .map(
                each ->
                    each.refusal
                        .map(why -> Design.refused(each.settings, why))
                        .orElseGet(
                            () ->
                                Design.read(
                                        each.seeds.stream()
                                            .map(run -> folder.runOf(run.source()))
                                            .toList(),
                                        worstFailure(each.seeds.get(0)))
                                    .with(each.settings)))
            .toList();
    Designs designs = new Designs(all, columns.fields());
    folder.write(designs);
    System.out.print(json ? Json.of(designs.rows()) : new DesignTable(designs).byRows());
    designs
        .idleKeys()
        .forEach(key -> Terminal.warn(Words.quote(key) + " changed nothing in these runs"));
    Terminal.log(
        missing.size()
            + " of "
            + combinations.stream().mapToInt(each -> each.seeds.size()).sum()
            + " runs were new; sweep.csv, sweep.svg and the runs are in "
            + where);
    return all.stream()
        .flatMap(design -> design.result().stream())
        .mapToInt(result -> Weft.exitStatus(result.status()))
        .max()
        .orElse(Weft.COMPLETED);
  }

  private Combination planned(Map<String, String> settings) {
    try {
      PlannedRun first = checked(settings);
      Scenario scenario = first.plan().scenario();
      if (!worstTiers.isEmpty()) {
        FailureSearch.tiers(scenario, worstTiers);
      }
      List<PlannedRun> runs = Lists.newArrayList(first);
      while (runs.size() < seeds) {
        Map<String, String> reseeded = new LinkedHashMap<>(settings);
        reseeded.put("seed", Long.toString(scenario.seed() + runs.size()));
        runs.add(checked(reseeded));
      }
      return new Combination(settings, runs, Optional.empty());
    } catch (BadInputException e) {
      return new Combination(settings, List.of(), Optional.of(e));
    }
  }

  /** Refuses a sweep of which nothing can run, or that varies a key which no run reads. */
  private static void requireSomethingToCompare(List<Axis> varied, List<Combination> combinations) {
    List<Combination> valid = combinations.stream().filter(each -> each.refusal.isEmpty()).toList();
    if (valid.isEmpty()) {
      Combination first = combinations.get(0);
      BadInputException why = first.refusal.orElseThrow();
      throw first.settings.isEmpty()
          ? why
          : new BadInputException(
              "with "
                  + overridesOf(first.settings).stream()
                      .map(Words::quote)
                      .collect(Collectors.joining(", ")),
              String.valueOf(why.getMessage()));
    }
    for (Axis axis : varied) {
      if (Axis.changesNothing(
          axis.key(), valid, Combination::settings, each -> each.seeds.get(0).source())) {
        throw new BadInputException(
            "--vary " + Words.quote(axis.key()),
            "it has no effect on this machine and workload, so all its rows would be equal; vary"
                + " another key");
      }
    }
  }

  private static List<String> overridesOf(Map<String, String> settings) {
    return settings.entrySet().stream()
        .map(setting -> setting.getKey() + "=" + setting.getValue())
        .toList();
  }

  /** A design that fails by itself has none. */
  private Optional<Weaknesses.Failure> worstFailure(PlannedRun run) {
    if (worstTiers.isEmpty()) {
      return Optional.empty();
    }
    Scenario scenario = run.plan().scenario();
    try {
      return new FailureSearch(scenario, new ScenarioRunner(LocalCluster.get().member())::run)
          .singles(FailureSearch.tiers(scenario, worstTiers), false).stream().findFirst();
    } catch (BadInputException e) {
      Terminal.warn("no worst failure: " + e.getMessage());
      return Optional.empty();
    }
  }

  private PlannedRun checked(Map<String, String> settings) {
    Scenario scenario = scenarioOptions.read(overridesOf(settings));
    PlannedRun run = new PlannedRun(scenario);
    RunPlan plan = run.plan();
    Forecast forecast = Forecast.of(plan);
    if (Double.isInfinite(forecast.payloadBytes()) && plan.scenario().engine().stopAt().isEmpty()) {
      throw new BadInputException(
          scenario.source().name(),
          "a run of a sweep must end; set workload.repeat or engine.stop-at");
    }
    if (server == null) {
      forecast.requireFit(
          scenario.source().name(), 1, Runtime.getRuntime().maxMemory(), Long.MAX_VALUE);
    }
    largestHeapBytes = Math.max(largestHeapBytes, forecast.heapBytes());
    warnings.addAll(scenario.warnings());
    forecast.longRunWarning(1).ifPresent(warnings::add);
    return run;
  }

  private void runHere(Map<Path, PlannedRun> missing) {
    int atOnce =
        (int)
            Math.max(
                1,
                Math.min(
                    Math.min(jobs, missing.size()),
                    HEAP_SHARE * Runtime.getRuntime().maxMemory() / largestHeapBytes));
    int threads = Runtime.getRuntime().availableProcessors() / atOnce;
    ExecutorService pool = Executors.newFixedThreadPool(atOnce);
    try (LocalCluster cluster = LocalCluster.get()) {
      missing.entrySet().stream()
          .map(
              run ->
                  CompletableFuture.runAsync(
                      () -> {
                        ScenarioRunner runner = new ScenarioRunner(cluster.member());
                        Function<Scenario, FinishedRun> emulator =
                            other -> runner.run(RunPlan.of(other), threads);
                        if (run.getValue().isCampaign()) {
                          runCampaign(
                              run.getValue(), run.getKey(), emulator.andThen(FinishedRun::result));
                        } else {
                          FinishedRun done = runner.run(run.getValue().plan(), threads);
                          new RunFolder(run.getKey())
                              .write(
                                  done,
                                  new ReferenceRuns(done, emulator).withoutJobsAlone(),
                                  Terminal::warn);
                        }
                        count(missing.size());
                      },
                      pool))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      pool.shutdownNow();
    }
  }

  /** A server runs one at a time, spread over its workers. */
  private void runOn(ServerClient client, Map<Path, PlannedRun> missing) {
    missing.forEach(
        (folder, run) -> {
          if (run.isCampaign()) {
            runCampaign(
                run,
                folder,
                state -> StoredRun.resultOf(client.url(), resultOn(client, state.source())));
          } else {
            new RunFolder(folder)
                .write(run.source(), resultOn(client, run.source()), Map.of(), Terminal::warn);
          }
          count(missing.size());
        });
  }

  private static String resultOn(ServerClient client, ScenarioSource source) {
    String id = client.submit(source);
    RunStatus status = client.awaitEnd(id);
    // A run that somebody steered is no longer this combination.
    if (status.digest() == null || !client.read(id, "scenario").equals(source.text())) {
      throw new BadInputException(
          client.url(),
          "run "
              + id
              + " was "
              + (status.digest() == null ? "left without a result" : "changed or cancelled")
              + "; give the command again to resume");
    }
    return client.read(id, "result");
  }

  /** The folder's result is that of the healthy step, which a campaign emulates first. */
  private static void runCampaign(
      PlannedRun run, Path folder, Function<Scenario, Result> emulator) {
    List<Result> states = new ArrayList<>();
    CampaignResult.Report report =
        Campaign.run(
                run.scenario(),
                state -> {
                  states.add(emulator.apply(state));
                  return states.get(states.size() - 1);
                },
                () -> 0)
            .campaign();
    new RunFolder(folder)
        .write(
            run.source(),
            Json.of(states.get(0)),
            report == null ? Map.of() : Map.of(Outcome.CAMPAIGN, Json.of(report)),
            Terminal::warn);
  }

  private void count(int total) {
    Terminal.log("run " + finished.incrementAndGet() + " of " + total + " is done");
  }
}
