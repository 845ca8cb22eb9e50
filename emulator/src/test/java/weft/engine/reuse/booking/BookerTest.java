package weft.engine.reuse.booking;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import weft.engine.core.DirectHost;
import weft.engine.core.RunEnding;
import weft.engine.plan.RunPlan;
import weft.engine.reuse.excerpt.ExcerptCache;
import weft.engine.reuse.excerpt.ExcerptRunner;
import weft.engine.reuse.route.PortIndex;
import weft.engine.reuse.timing.Recorder;
import weft.scenario.read.ScenarioReader;
import weft.scenario.spec.ScenarioSource;

class BookerTest {
  private static final String JOB =
      "cluster { preset = superpod-h100, gpus = 16 }, engine { whole-hops = 0, round-hops = 0 }\n"
          + "workload { type = collective, op = all-reduce, size = 1MiB, compute = 10ms, repeat ="
          + " 1000 }\n";

  private record Booked(RunEnding ending, long chunkHops) {}

  private static Booked book(String settings) {
    RunPlan plan =
        RunPlan.of(
            ScenarioReader.read(new ScenarioSource("test", JOB + settings, List.of()), List.of()));
    assertThat(plan.playsOperations()).isTrue();
    ExcerptRunner runner =
        new ExcerptRunner(
            plan,
            List.of(new DirectHost()),
            (count, each) -> IntStream.range(0, count).forEach(each),
            new ExcerptCache(),
            Optional.empty());
    Ledger ledger = new Ledger();
    Booker booker =
        Booker.of(
            plan, new ScriptLibrary(plan, new Recorder(plan, runner, new PortIndex(plan))), ledger);
    while (ledger.ending().isEmpty()) {
      assertThat(booker.step()).isTrue();
    }
    return new Booked(ledger.ending().orElseThrow(), runner.chunkHops());
  }

  @Test
  void moreRoundsTakeLongerAndCostNoFurtherEmulation() {
    Booked few = book("");
    Booked many = book("workload.repeat = 100000");
    assertThat(many.ending.kind()).isEqualTo(RunEnding.Kind.FINISHED);
    assertThat((double) many.ending.atPs())
        .isCloseTo(100.0 * few.ending.atPs(), withinPercentage(0.01));
    assertThat(many.chunkHops).isPositive().isEqualTo(few.chunkHops);
  }

  @Test
  void aFaultCostsOnlyTheRoundsThatItLasts() {
    String slow = "faults = [{ at = 1s, type = gpu-slow, to = 0.5, target = gpu/3, for = 2s }]";
    assertThat((double) book(slow).ending.atPs() - book("").ending.atPs())
        .isCloseTo(1e12, withinPercentage(3));
  }

  @Test
  void aDeadGpuStallsTheJobUntilItsWatchdog() {
    RunEnding ending =
        book("recovery.watchdog = 5s, faults = [{ at = 1s, type = gpu-down, target = gpu/3 }]")
            .ending;
    assertThat(ending.kind()).isEqualTo(RunEnding.Kind.STALLED);
    assertThat((double) ending.atPs()).isCloseTo(6e12, withinPercentage(1));
  }

  @Test
  void actionsOfOneTimeKeepTheirOrderAndTheClosingOneComesLast() {
    EventQueue queue = new EventQueue();
    List<String> done = new ArrayList<>();
    queue.at(5, () -> done.add("later"));
    queue.last(() -> done.add("closing"));
    queue.at(0, () -> done.add("first"));
    queue.at(0, () -> done.add("second"));
    while (queue.step()) {
      assertThat(queue.nextPs()).isGreaterThanOrEqualTo(queue.nowPs());
    }
    assertThat(done).containsExactly("first", "second", "closing", "later");
  }
}
