package weft.cli;

import weft.analysis.run.ReferenceRuns;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.analysis.result.TimeRanges;
import weft.analysis.run.FinishedRun;
import weft.cli.shared.LocalCluster;
import weft.cli.shared.ScenarioOptions;
import weft.cli.shared.Terminal;
import weft.cli.shared.TokenOption;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.experiment.run.ScenarioRunner;
import weft.experiment.sweep.Axis;
import weft.experiment.sweep.Design;
import weft.experiment.sweep.DesignTable;
import weft.experiment.sweep.Designs;
import weft.experiment.sweep.PlannedRun;
import weft.experiment.sweep.SweepFolder;
import weft.experiment.weakest.FailureSearch;
import weft.experiment.weakest.Weaknesses;
import weft.input.BadInputException;
import weft.input.Words;
import weft.output.report.RunFolder;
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

  @Mixin private TokenOption token = new TokenOption();

  @Option(names = "--json", description = "Prints the rows as JSON, each with its result.")
  private boolean json;

  private final AtomicInteger finished = new AtomicInteger();
  private final Set<String> warned = new HashSet<>();
  private double largestHeapBytes = 1;

  @Override
  public Integer call() throws InterruptedException {
    Terminal.requireRange("--jobs", jobs, 1, ShardPlacement.MOST_SHARDS);
    Terminal.requireRange("--seeds", seeds, 1, Axis.MOST_RUNS);
    if (axes.isEmpty() && seeds == 1) {
      throw new BadInputException(
          "weft sweep", "there is nothing to sweep; add --vary KEY=A,B or --seeds N");
    }
    List<Map<String, String>> combinations =
        Axis.combinations(axes.stream().map(Axis::parse).toList(), seeds);
    List<List<PlannedRun>> runs = combinations.stream().map(this::onEachSeed).toList();
    Path where = out == null ? Path.of(scenarioOptions.stem() + "-sweep") : out;
    SweepFolder folder = new SweepFolder(where);
    Map<Path, PlannedRun> missing = new LinkedHashMap<>();
    runs.stream()
        .flatMap(List::stream)
        .filter(run -> !Files.exists(folder.runOf(run.source())))
        .forEach(run -> missing.put(folder.runOf(run.source()), run));
    if (server != null) {
      runOn(new ServerClient(server, token.get()), missing);
    } else if (!missing.isEmpty()) {
      runHere(missing);
    }
    List<Design> all =
        IntStream.range(0, runs.size())
            .mapToObj(
                i ->
                    Design.read(
                            runs.get(i).stream().map(run -> folder.runOf(run.source())).toList(),
                            worstFailure(runs.get(i).get(0)))
                        .with(combinations.get(i)))
            .toList();
    Designs designs = new Designs(all);
    folder.write(designs);
    System.out.print(json ? Json.of(designs.rows()) : new DesignTable(designs).byRows());
    Terminal.log(
        missing.size()
            + " of "
            + all.size() * seeds
            + " runs were new; sweep.csv, sweep.svg and the runs are in "
            + where);
    return all.stream()
        .mapToInt(design -> Weft.exitStatus(design.result().status()))
        .max()
        .orElseThrow();
  }

  private List<PlannedRun> onEachSeed(Map<String, String> combination) {
    PlannedRun first = checked(combination);
    Scenario scenario = first.plan().scenario();
    if (!worstTiers.isEmpty()) {
      FailureSearch.tiers(scenario, worstTiers);
    }
    return IntStream.range(0, seeds)
        .mapToObj(
            more -> {
              Map<String, String> reseeded = new LinkedHashMap<>(combination);
              reseeded.put("seed", Long.toString(scenario.seed() + more));
              return more == 0 ? first : checked(reseeded);
            })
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

  /** Plans a combination. One that cannot run is refused before any run has started. */
  private PlannedRun checked(Map<String, String> combination) {
    List<String> settings =
        combination.entrySet().stream()
            .map(setting -> setting.getKey() + "=" + setting.getValue())
            .toList();
    try {
      Scenario scenario = scenarioOptions.read(settings);
      RunPlan plan = RunPlan.of(scenario);
      Forecast forecast = Forecast.of(plan);
      if (Double.isInfinite(forecast.payloadBytes()) && scenario.engine().stopAt().isEmpty()) {
        throw new BadInputException(
            scenario.source().name(),
            "a run of a sweep must end; set workload.repeat or engine.stop-at");
      }
      if (server == null) {
        forecast.requireFit(
            scenario.source().name(), 1, Runtime.getRuntime().maxMemory(), Long.MAX_VALUE);
      }
      largestHeapBytes = Math.max(largestHeapBytes, forecast.heapBytes());
      Stream.concat(scenario.warnings().stream(), forecast.longRunWarning(1).stream())
          .filter(warned::add)
          .forEach(Terminal::warn);
      return new PlannedRun(plan);
    } catch (BadInputException e) {
      throw new BadInputException(
          "with " + settings.stream().map(Words::quote).collect(Collectors.joining(", ")),
          String.valueOf(e.getMessage()));
    }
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
                        FinishedRun done = runner.run(run.getValue().plan(), threads);
                        new RunFolder(run.getKey())
                            .write(
                                done,
                                new ReferenceRuns(done, other -> runner.run(RunPlan.of(other), threads)).withoutJobsAlone(),
                                Terminal::warn);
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
  private void runOn(ServerClient client, Map<Path, PlannedRun> missing)
      throws InterruptedException {
    for (Map.Entry<Path, PlannedRun> run : missing.entrySet()) {
      ScenarioSource source = run.getValue().source();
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
      new RunFolder(run.getKey()).write(source, client.read(id, "result"), Terminal::warn);
      count(missing.size());
    }
  }

  private void count(int total) {
    Terminal.log("run " + finished.incrementAndGet() + " of " + total + " is done");
  }
}
