package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.analysis.result.TimeRanges;
import weft.analysis.run.FinishedRun;
import weft.e2e.support.Runs;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.experiment.run.ScenarioPool;
import weft.runtime.control.RunRequest;
import weft.runtime.exchange.RunMessage;
import weft.runtime.membership.ShardPlacement;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.server.live.LiveRun;
import weft.units.Time;
import weft.workload.job.JobReport;
import weft.workload.job.JobsReport;

/** What jobs do to each other, with reuse as without. */
class ContentionTest {
  private static final String WHOLE = "engine.shortcuts=off";
  private static final String OPERATIONS = "engine.round-hops=0";

  /** Two leaves, with one link between each and the spine. */
  private static final String ONE_LINK =
      "cluster { preset = fat-tree, gpus = 16, tiers = 2, radix = 16, oversubscription = 8 },"
          + " engine.whole-hops = 0\n";

  private static final String THIN =
      "cluster { preset = superpod-h100, gpus = 64, radix = 18, tiers = 2, rails = 1,"
          + " oversubscription = 8 }, engine.whole-hops = 0\n";
  private static final String EXCHANGE =
      "{ gpus = 32, placement = [%s], workload { type = collective, op = all-to-all, size = 8MiB,"
          + " repeat = 60 } }";
  private static final String TWO_EXCHANGES =
      THIN
          + "jobs = ["
          + EXCHANGE.formatted("0, 2, 4, 6")
          + ", "
          + EXCHANGE.formatted("1, 3, 5, 7")
          + "]\n";

  @ParameterizedTest
  @CsvSource({"auto, rounds", "0, operations"})
  void threeJobsOnOneLinkTakeThreeTimesAsLong(String roundHops, String probes) {
    String jobs =
        ONE_LINK
            + IntStream.range(0, 3)
                .mapToObj(
                    job ->
                        "{ gpus = 2, placement = [%d, %d], workload { type = collective, op = send-recv, size = 16MiB, repeat = 50 } }"
                            .formatted(job, job + 9))
                .collect(Collectors.joining(", ", "jobs = [", "]"));
    Result quick = Runs.run(jobs, "engine.round-hops=" + roundHops);
    assertThat(quick.engine().probes()).isEqualTo(probes);
    assertThat(quick.timeUs())
        .isCloseTo(3 * Runs.run(jobs, WHOLE, "only-job=job1").timeUs(), withinPercentage(3));
    assertAlike(quick, Runs.run(jobs, WHOLE), 3);
  }

  @Test
  void aPauseStormSlowsTheNeighbour() {
    String storm =
        TWO_EXCHANGES
            + "network.profile = roce, network.congestion-control = none, network.shared-buffer ="
            + " 2MB, recovery.timeout = 1s, faults = [{ at = 30ms, for = 40ms, type = pause-storm,"
            + " target = gpu/0 }]";
    Result quick = Runs.run(storm);
    assertThat(quick.engine().emulatedShare()).isLessThan(1);
    assertThat(jobs(quick).get(1).timeUs())
        .isGreaterThan(jobs(Runs.run(storm, "faults=[]")).get(1).timeUs() + 10_000);
    assertAlike(quick, Runs.run(storm, WHOLE), 6);
  }

  @Test
  void aDeadlockBetweenTwoJobsIsFound() {
    String bouncing =
        """
        cluster { preset = fat-tree, gpus = 15, tiers = 2, radix = 6 }, seed = 4, engine.whole-hops = 0
        recovery { local-repair = bounce, detection = 10us }
        jobs = [
          { gpus = 8, placement = [0, 2, 4, 6, 8, 10, 12, 14], workload { type = collective, op = all-to-all, size = 64MB, repeat = 40 } }
          { gpus = 7, placement = [1, 3, 5, 7, 9, 11, 13], workload { type = collective, op = all-to-all, size = 56MB, repeat = 40 } }
        ]
        faults = [{ at = 20ms, type = link-down, target = "leaf/0:spine/0" }, { at = 20ms, type = link-down, target = "leaf/1:spine/1" }]
        """;
    Result whole = Runs.run(bouncing, WHOLE);
    Result quick = Runs.run(bouncing);
    assertThat(whole.status()).isEqualTo(quick.status()).isEqualTo(Result.DEADLOCK);
    assertThat(quick.deadlockCycle()).isEqualTo(whole.deadlockCycle());
    assertThat(quick.engine().emulatedShare()).isLessThan(1);
    assertThat(Stream.of("job1", "job2"))
        .allSatisfy(
            job ->
                assertThat(Runs.run(bouncing, "only-job=" + job).status())
                    .isEqualTo(Result.COMPLETED));
  }

  @Test
  void servingAndAnExchangeSlowEachOther() {
    String both =
        THIN
            + """
            jobs = [
              { gpus = 32, placement = [0, 2, 4, 6], workload { type = serving, tp = 16, model { layers = 4, hidden = 4096, heads = 32, vocab = 4096 }, requests { count = 24, rate = 2000, prompt = 2048, output = 4 } } }
            """
            + EXCHANGE.formatted("1, 3, 5, 7")
            + "]";
    Result quick = Runs.run(both);
    assertAlike(quick, Runs.run(both, WHOLE), 6);
    assertThat(jobs(quick))
        .allSatisfy(
            job ->
                assertThat(job.timeUs())
                    .isGreaterThan(1.1 * Runs.run(both, "only-job=" + job.name()).timeUs()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"engine.round-hops=auto", OPERATIONS})
  void anInjectionReplaysToTheSameDigestOnOtherThreads(String mode) {
    Scenario scenario = Runs.read(TWO_EXCHANGES, List.of(), mode, "engine.pace=40");
    LiveRun live = LiveRun.queued("1", Instant.EPOCH, scenario, source -> {});
    CompletableFuture<Long> moved = new CompletableFuture<>();
    CompletableFuture<FinishedRun> finished =
        CompletableFuture.supplyAsync(
            () ->
                live.execute(
                        Runs.MEMBER,
                        up -> Optional.of(new ShardPlacement(up, 3)),
                        Forecast.of(RunPlan.of(scenario)),
                        new RunRequest.Listener() {
                          @Override
                          public void onProgress(RunMessage.Progress progress) {
                            if (progress.nowPs() > 20 * Time.SECOND_PS / 1000) {
                              moved.complete(progress.nowPs());
                            }
                          }
                        })
                    .orElseThrow());
    moved.orTimeout(1, TimeUnit.MINUTES).join();
    live.injections().inject("type = link-degrade, target = \"leaf/0:spine/0\", to = 0.2");
    live.setPace(0);
    Result steered = finished.orTimeout(1, TimeUnit.MINUTES).join().result();
    Result replayed =
        Runs.finish(ScenarioReader.read(live.scenario().source(), List.of("engine.pace=0")), 1)
            .result();
    assertThat(steered.digest()).isEqualTo(replayed.digest());
    assertThat(steered.timeUs()).isGreaterThan(Runs.run(TWO_EXCHANGES, mode).timeUs());
  }

  @Test
  void timesThatScatterComeWithARange() {
    Scenario hashed =
        Runs.read(
            TWO_EXCHANGES.replace(
                "all-to-all, size = 8MiB, repeat = 60", "all-gather, size = 128MiB, repeat = 4"),
            List.of(),
            "network.profile=roce",
            WHOLE);
    ScenarioPool pool = Runs.pool();
    Result ranged = TimeRanges.add(pool.result(hashed), hashed, pool::results);
    assertThat(jobs(ranged))
        .filteredOn(job -> job.timeRangeUs() != null)
        .isNotEmpty()
        .allSatisfy(
            job ->
                assertThat(job.timeUs())
                    .isBetween(job.timeRangeUs().get(0), job.timeRangeUs().get(1)));

    Scenario spread = ScenarioReader.read(hashed.source(), List.of("network.routing=adaptive"));
    assertThat(TimeRanges.add(pool.result(spread), spread, pool::results).timeRangeUs()).isNull();
  }

  private static void assertAlike(Result quick, Result whole, double percent) {
    assertThat(quick.status()).isEqualTo(whole.status());
    assertThat(jobs(quick))
        .zipSatisfy(
            jobs(whole),
            (own, other) ->
                assertThat(own.timeUs()).isCloseTo(other.timeUs(), withinPercentage(percent)));
  }

  private static List<JobReport> jobs(Result result) {
    return result.workload().as(JobsReport.class).jobs();
  }
}
