package weft.experiment.study;

import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weft.experiment.calibration.CollectiveTimer;
import weft.input.Words;
import weft.output.text.Table;
import weft.traffic.Operation;

/** Which of the four plans for a scale-up domain is fastest, at equal power and at equal cost. */
public final class ScaleUpStudy {
  /** A reduce-scatter is an all-gather backwards, and a reduce a broadcast. */
  private static final List<Operation> OPERATIONS =
      List.of(
          Operation.ALL_REDUCE, Operation.ALL_GATHER, Operation.BROADCAST, Operation.ALL_TO_ALL);

  private ScaleUpStudy() {}

  /** Prints two tables for each budget. {@code overrides} apply to every plan. */
  public static void run(
      CollectiveTimer timer, List<Integer> sizes, List<String> overrides, Consumer<String> out) {
    for (PlanComparison.Budget budget : PlanComparison.Budget.values()) {
      Table times =
          new Table(
              "GPUs",
              "collective",
              "winner",
              "A",
              "board, X+Y",
              "B",
              "package, M+N",
              "C",
              "D",
              "form");
      Table margins =
          new Table(
              Stream.concat(
                      Stream.of("GPUs", "collective", "winner"), PlanComparison.FIGURES.stream())
                  .toArray(String[]::new));
      double allowance = 0;
      for (int gpus : sizes) {
        for (Operation op : OPERATIONS) {
          PlanComparison comparison = new PlanComparison(timer, gpus, op, budget, overrides);
          allowance = comparison.allowance();
          List<String> row =
              List.of(
                  Integer.toString(gpus),
                  Words.of(op),
                  String.valueOf(comparison.winner().candidate().plan()));
          times.add(
              Stream.concat(
                      row.stream(),
                      Stream.of('A', 'B', 'C', 'D')
                          .map(comparison::best)
                          .flatMap(ScaleUpStudy::cells))
                  .toArray(String[]::new));
          margins.add(
              Stream.concat(
                      row.stream(),
                      IntStream.range(0, PlanComparison.FIGURES.size())
                          .parallel()
                          .mapToObj(figure -> margin(comparison, figure))
                          .toList()
                          .stream())
                  .toArray(String[]::new));
        }
      }
      out.accept(
          String.format(
              Locale.ROOT,
              "At equal %s: %,.0f %s of links and switches for each GPU, as in plan C.%nEach plan's"
                  + " best form, with its time in us and a GPU's bandwidths in GB/s.%n%n%s%nThe"
                  + " factor on each assumed figure at which another plan wins; - if none does"
                  + " within %.0f times.%n%n%s%n",
              Words.of(budget),
              allowance,
              budget == PlanComparison.Budget.POWER ? "W" : "USD",
              times,
              PlanComparison.FURTHEST,
              margins));
    }
  }

  private static Stream<String> cells(PlanComparison.Entry entry) {
    return Stream.of(
            String.format(Locale.ROOT, "%.1f", entry.timeUs()),
            entry.candidate().describe(entry.scale()))
        .limit(entry.candidate().plan() == 'C' ? 1 : 2);
  }

  private static String margin(PlanComparison comparison, int figure) {
    String text =
        Stream.of(false, true)
            .flatMap(rising -> comparison.crossover(figure, rising).stream())
            .map(
                crossover ->
                    String.format(Locale.ROOT, "x%.2f %s", crossover.factor(), crossover.plan()))
            .collect(Collectors.joining(", "));
    return text.isEmpty() ? "-" : text;
  }
}
