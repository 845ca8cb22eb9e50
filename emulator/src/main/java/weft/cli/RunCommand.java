package weft.cli;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weft.cluster.LocalWorkers;
import weft.cluster.Member;
import weft.cluster.Outcome;
import weft.cluster.RunRequest;
import weft.input.BadInputException;
import weft.plan.Forecast;
import weft.plan.RunPlan;
import weft.result.FinishedRun;
import weft.result.Json;
import weft.result.Result;
import weft.result.RunFolder;
import weft.result.Summary;
import weft.scenario.Scenario;

/** {@code weft run}. */
@Command(name = "run", description = "Runs a scenario.", sortOptions = false)
final class RunCommand implements Callable<Integer> {
  private static final int MOST_THREADS = 256;
  private static final int MOST_WORKERS = 32;
  private static final int MOST_SHARDS = 256;

  /** With fewer devices a round holds too little work to pay for the meeting of two threads. */
  private static final int DEVICES_PER_THREAD = 512;

  private static final int INTERRUPTED = 130;
  private static final int SECONDS_TO_CANCEL = 30;

  @Mixin private ScenarioOptions scenarioOptions = new ScenarioOptions();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Writes the result, the resolved scenario and detail tables to a new folder.")
  private @Nullable Path out;

  @Option(names = "--json", description = "Prints the result as JSON.")
  private boolean json;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "Threads in each JVM (default: the cores that the run can use).")
  private @Nullable Integer threadsGiven;

  @Option(
      names = "--workers",
      paramLabel = "N",
      description = "JVMs on this host, this one among them, as one cluster (default: 1).")
  private int workers = 1;

  @Option(
      names = "--baseline",
      description = "Runs the scenario without its faults too, and gives the slowdown.")
  private boolean baseline;

  private final CompletableFuture<Boolean> interrupted = new CompletableFuture<>();

  @Override
  public Integer call() throws IOException {
    long startedNanos = System.nanoTime();
    requireRange("--workers", workers, MOST_WORKERS);
    if (threadsGiven != null) {
      requireRange("--threads", threadsGiven, Math.min(MOST_THREADS, MOST_SHARDS / workers));
    }
    // The cluster takes a second to form, which is time enough to read the scenario.
    CompletableFuture<Member> founding = CompletableFuture.supplyAsync(Member::found);
    Scenario scenario = scenarioOptions.read();
    Optional<RunFolder> folder = Optional.ofNullable(out).map(RunFolder::new);
    RunPlan plan = RunPlan.of(scenario);
    Forecast forecast = Forecast.of(plan);
    forecast.requireFit(
        scenario.source().name(),
        workers,
        Runtime.getRuntime().maxMemory(),
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize());
    int threads = threadsGiven != null ? threadsGiven : usefulThreads(plan);
    scenario.warnings().forEach(Weft::warn);
    if (scenario.engine().stopAt().isEmpty()) {
      forecast.longRunWarning(threads * workers).ifPresent(Weft::warn);
    }

    Runtime.getRuntime().addShutdownHook(new Thread(this::cancelAndWait));
    FinishedRun run;
    Result result;
    try (LocalWorkers others = new LocalWorkers(workers - 1)) {
      Member member = founding.join();
      others.join(member);
      run = run(member, others, plan, forecast, threads, startedNanos);
      result = run.result();
      if (baseline && !interrupted.isDone()) {
        result =
            result.against(
                run(
                        member,
                        others,
                        RunPlan.of(scenario.withoutFaults()),
                        forecast,
                        threads,
                        startedNanos)
                    .result());
      }
    } catch (CompletionException e) {
      if (!interrupted.isDone()) {
        throw e;
      }
      // Ctrl-C also ends a worker that is still starting.
      System.err.println("weft: cancelled before the run began");
      return INTERRUPTED;
    }
    founding.join().abandon();
    System.out.print(json ? Json.of(result) : Summary.of(scenario, result));
    if (folder.isPresent()) {
      folder.get().write(run, result);
    }
    return switch (result.status()) {
      case Result.COMPLETED -> Weft.COMPLETED;
      case Result.CANCELLED -> interrupted.isDone() ? INTERRUPTED : Weft.COMPLETED;
      default -> Weft.JOB_FAILED;
    };
  }

  private FinishedRun run(
      Member member,
      LocalWorkers others,
      RunPlan plan,
      Forecast forecast,
      int threads,
      long startedNanos) {
    Scenario scenario = plan.scenario();
    try (ProgressDisplay progress =
        new ProgressDisplay(forecast.payloadBytes(), scenario.engine().stopAt())) {
      Outcome outcome =
          others
              .guard(
                  member.run(
                      new RunRequest(
                          scenario.source(), workers, threads, out != null, progress, interrupted)))
              .join();
      return new FinishedRun(
          plan, outcome, workers, threads, Duration.ofNanos(System.nanoTime() - startedNanos));
    }
  }

  private int usefulThreads(RunPlan plan) {
    int cores = Math.min(Runtime.getRuntime().availableProcessors(), MOST_SHARDS);
    return Math.max(1, Math.min(cores, plan.topology().devices() / DEVICES_PER_THREAD) / workers);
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

  private static void requireRange(String option, int value, int most) {
    if (value < 1 || value > most) {
      throw new BadInputException(option + " " + value, "it must be from 1 to " + most);
    }
  }
}
