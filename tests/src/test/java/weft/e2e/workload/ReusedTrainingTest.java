package weft.e2e.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.analysis.result.Result;
import weft.analysis.run.FinishedRun;
import weft.e2e.support.Runs;
import weft.engine.plan.Forecast;
import weft.engine.plan.RunPlan;
import weft.runtime.control.RunRequest;
import weft.runtime.exchange.RunMessage;
import weft.runtime.membership.ShardPlacement;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.Scenario;
import weft.server.live.LiveRun;
import weft.workload.training.TrainingReport;

/** Reuse, forced on training jobs that are small enough to emulate whole as well. */
@Order(6)
class ReusedTrainingTest {
  private static final String JOB =
      """
      cluster { preset = superpod-h100, gpus = 32, radix = 8 }
      workload { type = training, sequence = 4096, global-batch = 32, tp = 4, pp = 2 }
      workload.model { layers = 4, hidden = 2048, heads = 16, vocab = 8192 }
      engine { whole-hops = 0, round-hops = 0 }
      """;

  /** The error grows with the traffic that overlaps. */
  @ParameterizedTest
  @CsvSource({
    "zero=1, 1",
    "tp=8 zero=0 steps=2, 1",
    "tp=1 pp=1 zero=3 model.experts=16 model.top-k=2 ep=16, 2",
    "tp=2 cp=2 zero=3, 6",
    "tp=1 model.experts=8 model.top-k=2 ep=8 expert-skew=2, 3"
  })
  void aHealthyStepAgreesWithTheWholeOne(String layout, double percent) {
    String[] keys =
        Stream.of(layout.split(" ")).map(key -> "workload." + key).toArray(String[]::new);
    Result quick = Runs.run(JOB, keys);
    Result whole = Runs.run(JOB + "engine.shortcuts = off", keys);
    assertThat(quick.engine().excerpts()).isTrue();
    assertThat(whole.engine().excerpts()).isNull();
    assertThat(quick.timeUs()).isCloseTo(whole.timeUs(), withinPercentage(percent));
    assertThat(quick.bytes().delivered())
        .isCloseTo(whole.bytes().delivered(), withinPercentage(0.1));
    assertThat(quick.energy().joules())
        .isCloseTo(whole.energy().joules(), withinPercentage(Math.max(3, percent)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "type = gpu-slow, target = gpu/21, to = 0.5",
        "type = gpu-slow, target = gpu/5, to = 0.2, for = 10ms",
        "type = link-degrade, target = \"gpu/9:nvswitch/4\", to = 0.02",
        "type = link-degrade, target = \"gpu/0:leaf/0\", to = 0.2",
        "type = link-down, target = \"gpu/0:leaf/0\"",
        "type = pause-storm, target = gpu/17, for = 30ms",
        "type = node-down, target = node/3"
      })
  void aFaultInMidStepHasTheSameEffect(String fault) {
    String struck = JOB + "recovery.nic-bypass = on, faults = [{ at = 16ms, " + fault + " }]\n";
    Result quick = Runs.run(struck);
    Result whole = Runs.run(struck, "engine.shortcuts=off");
    assertThat(whole.timeUs()).isGreaterThan(1.02 * Runs.run(JOB).timeUs());
    assertThat(quick.status()).isEqualTo(whole.status());
    assertThat(quick.reason()).isEqualTo(whole.reason());
    assertThat(quick.timeUs()).isCloseTo(whole.timeUs(), withinPercentage(2));
    assertThat(quick.bytes().dropped() > 0)
        .isEqualTo(whole.bytes().dropped() > 0 && whole.reason() == null);
  }

  @Test
  void aSmallJobWithAFaultTakesNoShortcut() {
    String struck = JOB + "faults = [{ at = 15ms, type = switch-down, target = spine/0 }]";
    assertThat(Runs.run(struck, "engine.whole-hops=auto").engine().excerpts()).isNull();
  }

  @Test
  void aSpareTakesOver() {
    String struck =
        JOB
            + "cluster.gpus = 40, recovery { policy = spare, watchdog = 1ms, restart = 1ms }\n"
            + "faults = [{ at = 15ms, type = node-down, target = node/1 }]";
    Result quick = Runs.run(struck);
    Result whole = Runs.run(struck, "engine.shortcuts=off");
    assertThat(quick.status()).isEqualTo(Result.COMPLETED);
    assertThat(quick.timeUs() - quick.restarts().get(0).atUs())
        .isCloseTo(whole.timeUs() - whole.restarts().get(0).atUs(), withinPercentage(1));
  }

  @Test
  void theFirstStepsOfALongRingStandForAll() {
    String wide =
        JOB
            + "cluster { gpus = 128, radix = auto }, workload { tp = 1, pp = 1, global-batch = 128,"
            + " sequence = 16 }\n"
            + "workload.model { layers = 1, vocab = 24576 }\n";
    Result quick = Runs.finish(Runs.read(wide, List.of()), 2).result();
    Result whole = Runs.finish(Runs.read(wide, List.of(), "engine.shortcuts=off"), 2).result();
    assertThat(quick.workload().as(TrainingReport.class).exposedS().get("data"))
        .isGreaterThan(quick.workload().as(TrainingReport.class).computeS());
    assertThat(quick.engine().chunkHops()).isLessThan(whole.engine().chunkHops() / 2);
    assertThat(quick.timeUs()).isCloseTo(whole.timeUs(), withinPercentage(1));
  }

  @Test
  void threadsAndAnInjectionReplayToTheSameDigest() {
    Scenario scenario = Runs.read(JOB, List.of(), "engine.pace=200");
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
                            if (progress.nowPs() > 0) {
                              moved.complete(progress.nowPs());
                            }
                          }
                        })
                    .orElseThrow());
    moved.orTimeout(1, TimeUnit.MINUTES).join();
    live.injections().inject("type = gpu-slow, target = gpu/21, to = 0.5");
    live.setPace(0);
    Result steered = finished.orTimeout(1, TimeUnit.MINUTES).join().result();
    Result replayed =
        Runs.finish(ScenarioReader.read(live.scenario().source(), List.of("engine.pace=0")), 1)
            .result();
    assertThat(steered.digest()).isEqualTo(replayed.digest()).isNotEqualTo(Runs.run(JOB).digest());
    assertThat(steered.workload().as(TrainingReport.class))
        .isEqualTo(replayed.workload().as(TrainingReport.class));
  }
}
