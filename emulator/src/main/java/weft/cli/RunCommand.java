package weft.cli;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.analysis.run.ReferenceRuns;
import weft.cli.shared.ListenOptions;
import weft.cli.shared.LocalCluster;
import weft.cli.shared.ProgressDisplay;
import weft.cli.shared.ScenarioOptions;
import weft.cli.shared.Terminal;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.input.BadInputException;
import weft.output.report.DraftFolder;
import weft.output.report.RunFolder;
import weft.output.text.Json;
import weft.output.text.Summary;
import weft.runtime.control.Run;
import weft.runtime.control.RunOutcome;
import weft.runtime.control.RunRequest;
import weft.runtime.membership.ShardPlacement;
import weft.scenario.spec.Scenario;
import weft.server.SingleRun;
import weft.server.live.LiveRun;

/** {@code weft run}. */
@Command(name = "run", description = "Runs a scenario.", sortOptions = false)
final class RunCommand implements Callable<Integer> {
  private static final int MOST_WORKERS = 32;
  private static final int INTERRUPTED = 130;
  private static final int SECONDS_TO_CANCEL = 30;

  /** Where nobody can press Ctrl-C, the page gets this long to fetch the end of the run. */
  private static final int SECONDS_TO_LINGER = 3;

  @ParentCommand private Weft parent = new Weft(hook -> {});

  @Mixin private ScenarioOptions scenarioOptions = new ScenarioOptions();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description =
          "Writes the result, the resolved scenario, detail tables and a report to a new folder.")
  private @Nullable Path out;

  @Option(names = "--json", description = "Prints the result as JSON.")
  private boolean json;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "Threads in each JVM (default: the cores that the run can use).")
  private @Nullable Integer threads;

  @Option(
      names = "--workers",
      paramLabel = "N",
      description = "JVMs on this host, this one among them, as one cluster (default: 1).")
  private int workers = 1;

  @Option(
      names = "--baseline",
      description = "Runs the scenario without its faults too, and gives the slowdown.")
  private boolean baseline;

  @Option(
      names = "--try",
      description = "Runs each piece of the advice too, and gives what it really gains.")
  private boolean tryAdvice;

  @Option(
      names = "--serve",
      description = "Shows the run on the live page, with the API and metrics.")
  private boolean serve;

  @Mixin private ListenOptions listen = new ListenOptions();

  private final CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
  private final long startedNanos = System.nanoTime();

  @Override
  public Integer call() throws IOException {
    Terminal.requireRange("--workers", workers, 1, MOST_WORKERS);
    if (threads != null) {
      Terminal.requireRange("--threads", threads, 1, ShardPlacement.MOST_SHARDS / workers);
    }
    Result result;
    try (LocalCluster cluster = LocalCluster.get()) {
      Scenario scenario = scenarioOptions.read();
      Optional<RunFolder> folder = Optional.ofNullable(out).map(RunFolder::new);
      folder.map(RunFolder::parent).ifPresent(DraftFolder::removeAbandoned);
      RunPlan plan = RunPlan.of(scenario);
      Forecast forecast = check(plan);
      parent.onCtrlC(this::cancelAndWait);
      cluster.grow(workers);
      Optional<LiveRun> live =
          serve
              ? Optional.of(LiveRun.queued("1", Instant.now(), scenario, source -> {}))
              : Optional.empty();
      FinishedRun run =
          live.map(own -> runLive(cluster, own, plan, forecast))
              .orElseGet(() -> run(cluster, plan, forecast));
      ReferenceRuns references =
          new ReferenceRuns(run, other -> runReference(cluster, other, live));
      result = references.complete();
      result = baseline ? references.withBaseline(result) : result;
      result = tryAdvice ? references.withAdviceTried(result) : result;
      if (live.isPresent()) {
        live.get().conclude(result);
      }
      System.out.print(json ? Json.of(result) : Summary.of(run.plan().scenario(), result));
      if (folder.isPresent()) {
        folder.get().write(run, result, Terminal::warn);
      }
    }
    boolean cutShort = interrupted.isDone() && result.status().equals(Result.CANCELLED);
    if (serve) {
      linger();
    }
    return cutShort ? INTERRUPTED : Weft.exitStatus(result.status());
  }

  private Forecast fitting(RunPlan plan) {
    Forecast forecast = Forecast.of(plan);
    forecast.requireFit(
        plan.scenario().source().name(),
        plan.reuse().isPresent() ? 1 : workers,
        Runtime.getRuntime().maxMemory(),
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize());
    return forecast;
  }

  private Forecast check(RunPlan plan) {
    Scenario scenario = plan.scenario();
    Forecast forecast = fitting(plan);
    Terminal.warnOf(scenario, "weft run");
    if (workers > 1 && plan.reuse().isPresent()) {
      Terminal.warn(
          "this run reuses times, which it does in one JVM; engine.shortcuts = off would use all "
              + workers);
    }
    if (scenario.engine().stopAt().isEmpty() || plan.reuse().isPresent()) {
      forecast
          .longRunWarning(
              threads == null ? Runtime.getRuntime().availableProcessors() : threads * workers)
          .ifPresent(Terminal::warn);
    }
    return forecast;
  }

  private FinishedRun run(LocalCluster cluster, RunPlan plan, Forecast forecast) {
    try (ProgressDisplay progress = new ProgressDisplay(forecast, plan.scenario().engine())) {
      Run run = cluster.member().run(new RunRequest(plan, chooser(cluster, plan), false, progress));
      var unused = interrupted.thenRun(run::cancel);
      RunOutcome outcome = run.outcome().join();
      return new FinishedRun(plan, outcome, Duration.ofNanos(System.nanoTime() - startedNanos));
    }
  }

  private FinishedRun runReference(
      LocalCluster cluster, Scenario scenario, Optional<LiveRun> live) {
    RunPlan plan = RunPlan.of(scenario);
    if (live.isPresent()) {
      return live.get().runReference(cluster.member(), plan, chooser(cluster, plan));
    }
    if (!interrupted.isDone()) {
      FinishedRun run = run(cluster, plan, fitting(plan));
      if (!interrupted.isDone()) {
        return run;
      }
    }
    throw new CancellationException();
  }

  private FinishedRun runLive(LocalCluster cluster, LiveRun live, RunPlan plan, Forecast forecast) {
    Terminal.log("the run is at " + SingleRun.serve(listen.address(), live, cluster.work()).url());
    var unused = interrupted.thenRun(live::cancel);
    try (ProgressDisplay progress = new ProgressDisplay(forecast, plan.scenario().engine())) {
      return live.execute(cluster.member(), chooser(cluster, plan), forecast, progress)
          .orElseThrow(() -> new BadInputException("weft", "cancelled before the run began"));
    }
  }

  private ShardPlacement.Chooser chooser(LocalCluster cluster, RunPlan plan) {
    return cluster.chooser(plan, threads == null ? OptionalInt.empty() : OptionalInt.of(threads));
  }

  private void linger() {
    System.out.flush();
    if (!Boolean.getBoolean("weft.terminal")) {
      interrupted.completeOnTimeout(true, SECONDS_TO_LINGER, TimeUnit.SECONDS);
    } else if (!interrupted.isDone()) {
      Terminal.log("the page stays up until Ctrl-C");
    }
    interrupted.join();
  }

  /**
   * On Ctrl-C, holds the JVM open while the main thread hands in the cancelled run and halts it.
   */
  private void cancelAndWait() {
    interrupted.complete(true);
    new CompletableFuture<Boolean>()
        .completeOnTimeout(true, SECONDS_TO_CANCEL, TimeUnit.SECONDS)
        .join();
  }
}
