package weft.experiment.sweep;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import weft.output.chart.Chart;
import weft.output.chart.Figures;
import weft.output.chart.Units;

/**
 * Designs as a picture: their times or, where those alone would mislead, how they compare with the
 * best.
 */
public final class DesignPlot {
  private static final int MOST_BARS = 48;

  private final Designs designs;
  private final boolean byTime;
  private final DoubleFunction<String> unit;

  public DesignPlot(Designs designs) {
    this.designs = designs;
    byTime = designs.ranksByTime();
    unit =
        byTime
            ? Units.MICROS
            : factor ->
                BigDecimal.valueOf(factor)
                        .round(new MathContext(3))
                        .stripTrailingZeros()
                        .toPlainString()
                    + "x";
  }

  /**
   * The same, with each design under its settings. A bare number says nothing on a bar, and so gets
   * its key.
   */
  public String svg() {
    return svg(
        design ->
            design.settings().keySet().stream()
                .map(
                    key ->
                        (designs.label(design, key).matches("[\\d.]+")
                                ? key.substring(key.indexOf('.') + 1) + " "
                                : "")
                            + designs.label(design, key))
                .collect(Collectors.joining(", ")));
  }

  /**
   * Each design as a bar, unless they are very many, and the two fronts if their clusters differ.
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
                            heightOf(design).orElse(0.0),
                            heightOf(design).map(unit::apply).orElse(design.status())
                                + design
                                    .worst()
                                    .map(worst -> "; worst failure " + worst.cost())
                                    .orElse(""),
                            (byTime ? designs.marginUs(design) : designs.ofBestMargin(design))
                                .orElse(0.0)))
                .toList();
    boolean oneCluster =
        designs.all().stream().flatMap(design -> design.ratings().stream()).distinct().count() <= 1;
    String subject = byTime ? "Time" : "Slowdown";
    return Figures.row(
        oneCluster && !bars.isEmpty()
            ? List.of()
            : List.of(
                plot(
                    subject + " against cost",
                    Units.DOLLARS,
                    ratings -> (double) ratings.capexUsd(),
                    designs::isOnCostFront),
                plot(
                    subject + " against power",
                    Units.KILOWATTS,
                    Design.Ratings::powerKw,
                    designs::isOnPowerFront)),
        subject,
        bars);
  }

  private Optional<Double> heightOf(Design design) {
    return byTime ? designs.timeUs(design) : designs.ofBest(design);
  }

  private Chart plot(
      String title,
      DoubleFunction<String> priceUnit,
      ToDoubleFunction<Design.Ratings> price,
      Predicate<Design> onFront) {
    Function<Predicate<Design>, List<Chart.Point>> points =
        which ->
            designs.all().stream()
                .filter(which)
                .flatMap(
                    design ->
                        heightOf(design)
                            .map(
                                height ->
                                    new Chart.Point(
                                        price.applyAsDouble(design.ratings().orElseThrow()),
                                        height,
                                        designs.number(design)))
                            .stream())
                .sorted(Comparator.comparingDouble(Chart.Point::x))
                .toList();
    return Chart.linear(
        title,
        priceUnit,
        unit,
        List.of(
            new Chart.Series("", Chart.Style.DOTS, points.apply(onFront.negate())),
            new Chart.Series("Pareto front", Chart.Style.LINE, points.apply(onFront))));
  }
}
