package weft.experiment.sweep;

import java.util.Comparator;
import java.util.List;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import weft.output.chart.Chart;
import weft.output.chart.Plot;

/** Designs as a picture. */
public record DesignPlot(Designs designs) {
  private static final int MOST_BARS = 48;

  /** Each design's time as a bar, unless they are very many, and the two fronts. */
  public String svg(Function<Design, String> label) {
    List<Plot.Bar> bars =
        designs.all().size() > MOST_BARS
            ? List.of()
            : designs.all().stream()
                .map(
                    design ->
                        new Plot.Bar(
                            designs.number(design) + ": " + label.apply(design),
                            designs.timeUs(design).orElse(0.0),
                            designs
                                .timeUs(design)
                                .map(Plot.MICROS::apply)
                                .orElse(design.result().status())))
                .toList();
    return Plot.figure(
        List.of(
            plot(
                "Time against cost",
                Plot.DOLLARS,
                design -> (double) design.capexUsd(),
                designs::isOnCostFront),
            plot("Time against power", Plot.KILOWATTS, Design::powerKw, designs::isOnPowerFront)),
        bars);
  }

  private Plot plot(
      String title,
      DoubleFunction<String> unit,
      ToDoubleFunction<Design> price,
      Predicate<Design> onFront) {
    Function<Stream<Design>, List<Plot.Point>> points =
        some ->
            some.filter(design -> designs.timeUs(design).isPresent())
                .map(
                    design ->
                        new Plot.Point(
                            price.applyAsDouble(design),
                            designs.timeUs(design).orElseThrow(),
                            designs.number(design)))
                .toList();
    return new Plot(
        title,
        unit,
        Plot.MICROS,
        List.of(
            new Plot.Series(
                "",
                Chart.Style.DOTS,
                points.apply(designs.all().stream().filter(onFront.negate()))),
            new Plot.Series(
                "Pareto front",
                Chart.Style.LINE,
                points.apply(
                    designs.all().stream()
                        .filter(onFront)
                        .sorted(Comparator.comparingDouble(price))))));
  }
}
