package weft.experiment.sweep;

import java.util.Comparator;
import java.util.List;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import weft.output.chart.Chart;
import weft.output.chart.Figures;
import weft.output.chart.Units;

/** Designs as a picture. */
public record DesignPlot(Designs designs) {
  private static final int MOST_BARS = 48;

  /**
   * Each design's time as a bar, unless they are very many, and the two fronts if their clusters
   * differ.
   */
  public String svg(Function<Design, String> label) {
    List<Figures.Bar> bars =
        designs.all().size() > MOST_BARS
            ? List.of()
            : designs.all().stream()
                .map(
                    design ->
                        new Figures.Bar(
                            designs.number(design) + ": " + label.apply(design),
                            designs.timeUs(design).orElse(0.0),
                            designs
                                    .timeUs(design)
                                    .map(Units.MICROS::apply)
                                    .orElse(design.result().status())
                                + design
                                    .worst()
                                    .map(worst -> "; worst failure " + worst.cost())
                                    .orElse(""),
                            designs.marginUs(design).orElse(0.0)))
                .toList();
    boolean oneCluster =
        designs.all().stream()
                .map(design -> List.of(design.capexUsd(), design.powerKw()))
                .distinct()
                .count()
            == 1;
    return Figures.row(
        oneCluster && !bars.isEmpty()
            ? List.of()
            : List.of(
                plot(
                    "Time against cost",
                    Units.DOLLARS,
                    design -> (double) design.capexUsd(),
                    designs::isOnCostFront),
                plot(
                    "Time against power",
                    Units.KILOWATTS,
                    Design::powerKw,
                    designs::isOnPowerFront)),
        bars);
  }

  private Chart plot(
      String title,
      DoubleFunction<String> unit,
      ToDoubleFunction<Design> price,
      Predicate<Design> onFront) {
    Function<Stream<Design>, List<Chart.Point>> points =
        some ->
            some.filter(design -> designs.timeUs(design).isPresent())
                .map(
                    design ->
                        new Chart.Point(
                            price.applyAsDouble(design),
                            designs.timeUs(design).orElseThrow(),
                            designs.number(design)))
                .toList();
    return Chart.linear(
        title,
        unit,
        Units.MICROS,
        List.of(
            new Chart.Series(
                "",
                Chart.Style.DOTS,
                points.apply(designs.all().stream().filter(onFront.negate()))),
            new Chart.Series(
                "Pareto front",
                Chart.Style.LINE,
                points.apply(
                    designs.all().stream()
                        .filter(onFront)
                        .sorted(Comparator.comparingDouble(price))))));
  }
}
