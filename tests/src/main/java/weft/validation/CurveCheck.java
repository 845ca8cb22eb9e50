package weft.validation;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.catalogue.Presets;
import weft.experiment.calibration.CollectiveCase;
import weft.experiment.calibration.CollectiveTimer;
import weft.experiment.run.ScenarioPool;
import weft.input.Words;
import weft.scenario.keys.ClusterKeys;
import weft.scenario.read.ScenarioReader;
import weft.scenario.read.StarterScenario;
import weft.scenario.spec.AlgorithmName;
import weft.scenario.spec.Scenario;
import weft.scenario.spec.ScenarioSource;
import weft.topology.Topology;
import weft.traffic.Operation;
import weft.units.Bytes;
import weft.workload.collective.CollectivePlan;

/**
 * Looks for faults of shape in NCCL's times: a fall or a jump as the size doubles, or a choice far
 * from the best.
 */
public record CurveCheck(CollectiveTimer timer) {
  private static final double MOST_FALL = 0.15;
  private static final double MOST_RISE = 3;
  private static final double MOST_OVER_BEST = 1.5;
  private static final int LARGEST_EXPONENT = 32;

  /**
   * So many cases for each preset. The operations take turns, and the counts of GPUs and the sizes
   * are drawn.
   */
  public static List<CollectiveCase> drawn(long seed, int each) {
    Random random = new Random(seed);
    List<CollectiveCase> cases = new ArrayList<>();
    for (String preset : Presets.NAMES) {
      Topology machine =
          ScenarioReader.read(
                  new ScenarioSource(preset, StarterScenario.scenario(preset), List.of()),
                  List.of())
              .cluster()
              .topology();
      int node = machine.gpusPerNode();
      int most = Presets.sizeOf(preset, ClusterKeys.MAX_GPUS.path());
      List<Integer> counts =
          machine.isDirect()
              ? List.of(machine.gpus())
              : IntStream.of(
                      2, 3, node - 1, node, node + 1, 2 * node, 3 * node, 3 * node - 3, 5 * node)
                  .filter(gpus -> gpus > 1 && gpus <= Math.min(most, 150))
                  .boxed()
                  .toList();
      for (int turn = 0; turn < each; turn++) {
        cases.add(
            new CollectiveCase(
                preset,
                counts.get(random.nextInt(counts.size())),
                List.of(Operation.values()).get(cases.size() % Operation.values().length),
                1L
                    << random.nextInt(
                        10, machine.isDirect() ? LARGEST_EXPONENT - 8 : LARGEST_EXPONENT),
                List.of()));
      }
    }
    return cases;
  }

  /** In words; none if the case and the one of twice its size are sound. */
  public List<String> faultsOf(CollectiveCase one) {
    Scenario scenario = one.scenario();
    List<AlgorithmName> others =
        CollectivePlan.candidatesOf(scenario).stream()
            .filter(name -> name != CollectivePlan.of(scenario).algorithm())
            .toList();
    List<Double> timesUs =
        timer
            .start(
                Stream.concat(
                        Stream.of(
                            one,
                            new CollectiveCase(
                                one.preset(),
                                one.gpus(),
                                one.op(),
                                2 * one.bytes(),
                                one.settings())),
                        others.stream()
                            .map(name -> one.with(List.of("workload.algorithm=" + Words.of(name)))))
                    .toList(),
                1)
            .stream()
            .map(ScenarioPool::await)
            .toList();
    String name =
        one.op().testName()
            + " of "
            + new Bytes(one.bytes())
            + " on "
            + one.gpus()
            + " of "
            + one.preset()
            + ": ";
    List<String> faults = new ArrayList<>();
    double growth = timesUs.get(1) / timesUs.get(0);
    if (growth < 1 - MOST_FALL || growth > MOST_RISE) {
      faults.add(
          name + String.format(Locale.ROOT, "twice the size takes %.2f times as long", growth));
    }
    for (int other = 0; other < others.size(); other++) {
      double factor = timesUs.get(0) / timesUs.get(2 + other);
      if (factor > MOST_OVER_BEST) {
        faults.add(
            name
                + String.format(
                    Locale.ROOT,
                    "auto takes %.2f times as long as %s",
                    factor,
                    Words.of(others.get(other))));
      }
    }
    return faults;
  }
}
