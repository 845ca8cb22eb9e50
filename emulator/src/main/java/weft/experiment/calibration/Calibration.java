package weft.experiment.calibration;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.math3.analysis.MultivariateFunction;
import org.apache.commons.math3.optim.InitialGuess;
import org.apache.commons.math3.optim.MaxEval;
import org.apache.commons.math3.optim.nonlinear.scalar.GoalType;
import org.apache.commons.math3.optim.nonlinear.scalar.ObjectiveFunction;
import org.apache.commons.math3.optim.nonlinear.scalar.noderiv.PowellOptimizer;
import weft.input.BadInputException;
import weft.scenario.spec.NcclSpec;
import weft.scenario.spec.Scenario;
import weft.workload.collective.CollectivePlan;
import weft.workload.collective.CollectiveSpec;

/**
 * Fits {@link Parameter}s to measurements of one generation of GPUs. Each round emulates how every
 * time changes with every parameter, and takes the best step for that linear model.
 */
public final class Calibration {
  private static final int ROUNDS = 6;

  /** The linear model holds only nearby, so a round changes a parameter by at most this factor. */
  private static final double LONGEST_STEP = 2.5;

  private static final int MOST_HALVINGS = 3;
  private static final double SETTLED = 0.001;
  private static final double NUDGE = 0.9;

  /** Large sizes get more weight: they are few, have little noise, and matter most to training. */
  private static final double LARGE_WEIGHT = 2;

  /**
   * The penalty for changing a parameter by a factor of e, so that a few odd rows cannot move it
   * far.
   */
  private static final double RELUCTANCE = 0.003;

  /**
   * Huber loss: smaller errors count squared and larger ones linearly, so outliers have little
   * weight.
   */
  private static final double NOISE = 0.01;

  private final CollectiveTimer timer;
  private final List<Measurement> rows;
  private final List<Parameter> parameters = new ArrayList<>();
  private final double[] start;

  /** A row's time depends on the parameters only through NCCL's choice and its costs. */
  private final Map<List<Object>, Double> known = new ConcurrentHashMap<>();

  /**
   * The fitted values that some measurement depends on, and the rows with their times before and
   * after.
   */
  public record Fit(Map<Parameter, Double> values, LogComparison before, LogComparison after) {
    public List<String> settings() {
      return values.entrySet().stream()
          .map(value -> value.getKey().setting(value.getValue()))
          .toList();
    }

    /** As HOCON, for a scenario to include. */
    public String fragment() {
      String machines =
          after.measured().stream()
              .map(row -> row.collective().preset())
              .distinct()
              .collect(Collectors.joining(", "));
      return String.format(
              Locale.ROOT,
              "# Fitted to %,d times of nccl-tests on %s, whose mean error is then %.1f%%.\n",
              after.measured().size(),
              machines,
              100 * after.meanError(row -> true))
          + values.entrySet().stream()
              .map(
                  value ->
                      String.format(
                          "%-38s # %s\n",
                          value.getKey().setting(value.getValue()), value.getKey().meaning()))
              .collect(Collectors.joining());
    }
  }

  /**
   * The fit starts from the presets' values or, with {@code afresh}, from values that were never
   * fitted.
   */
  public Calibration(CollectiveTimer timer, List<Measurement> rows, boolean afresh) {
    this.timer = timer;
    this.rows = rows;
    Scenario first = rows.get(0).collective().scenario();
    if (rows.stream().map(row -> generationOf(row.collective())).distinct().count() > 1) {
      throw new BadInputException(
          "weft calibrate",
          "the measurements are of several generations of GPUs; fit one at a time, with --preset to"
              + " pick from a table");
    }
    List<Double> values = new ArrayList<>();
    for (Parameter parameter : Parameter.values()) {
      parameter
          .in(first.cluster(), ncclOf(first))
          .ifPresent(
              value -> {
                parameters.add(parameter);
                values.add(parameter.bounded(afresh ? parameter.unfitted() : value));
              });
    }
    start = values.stream().mapToDouble(Double::doubleValue).toArray();
  }

  public static NcclSpec.Generation generationOf(CollectiveCase one) {
    return ncclOf(one.scenario()).generation();
  }

  public Fit fit() {
    double[] values = start;
    double[] times = timesUs(values);
    LogComparison unfitted = new LogComparison(rows, times);
    Set<Parameter> felt = EnumSet.noneOf(Parameter.class);
    for (int round = 0; round < ROUNDS; round++) {
      double[][] slopes = slopes(values, times);
      IntStream.range(0, slopes.length)
          .filter(p -> Arrays.stream(slopes[p]).anyMatch(slope -> slope != 0))
          .mapToObj(parameters::get)
          .forEach(felt::add);
      double before = loss(values, times);
      for (int halvings = 0;
          halvings < MOST_HALVINGS && loss(values, times) == before;
          halvings++) {
        double[] next =
            bestOnSlopes(values, times, slopes, Math.log(LONGEST_STEP) / (1 << halvings));
        double[] nextTimes = timesUs(next);
        if (loss(next, nextTimes) < before) {
          values = next;
          times = nextTimes;
        }
      }
      if (before - loss(values, times) < SETTLED) {
        break;
      }
    }
    Map<Parameter, Double> fitted = new EnumMap<>(Parameter.class);
    for (Parameter parameter : felt) {
      fitted.put(parameter, values[parameters.indexOf(parameter)]);
    }
    return new Fit(fitted, unfitted, new LogComparison(rows, times));
  }

  /** For each parameter and row, the time that a unit of its cost adds. */
  private double[][] slopes(double[] values, double[] times) {
    double[][] slopes = new double[values.length][];
    for (int p = 0; p < values.length; p++) {
      Parameter parameter = parameters.get(p);
      double[] nudged = values.clone();
      nudged[p] *= NUDGE;
      double change = parameter.cost(nudged[p]) - parameter.cost(values[p]);
      double[] moved = timesUs(nudged);
      slopes[p] =
          IntStream.range(0, times.length)
              .mapToDouble(row -> (moved[row] - times[row]) / change)
              .toArray();
    }
    return slopes;
  }

  private double[] bestOnSlopes(double[] values, double[] times, double[][] slopes, double reach) {
    UnaryOperator<double[]> scaled =
        logs ->
            IntStream.range(0, logs.length)
                .mapToDouble(
                    p ->
                        parameters.get(p).bounded(values[p] * Math.exp(reach * Math.tanh(logs[p]))))
                .toArray();
    MultivariateFunction expected =
        logs -> {
          double[] tried = scaled.apply(logs);
          double[] moved = times.clone();
          for (int p = 0; p < tried.length; p++) {
            double change = parameters.get(p).cost(tried[p]) - parameters.get(p).cost(values[p]);
            for (int row = 0; row < moved.length; row++) {
              moved[row] += slopes[p][row] * change;
            }
          }
          // Beyond a bound the times do not change, so a penalty leads the search back.
          return loss(tried, moved) + 1e-6 * Arrays.stream(logs).map(log -> log * log).sum();
        };
    return scaled.apply(
        new PowellOptimizer(1e-6, 1e-9)
            .optimize(
                MaxEval.unlimited(),
                new ObjectiveFunction(expected),
                GoalType.MINIMIZE,
                new InitialGuess(new double[values.length]))
            .getPoint());
  }

  private double loss(double[] values, double[] times) {
    double sum = 0;
    for (int row = 0; row < times.length; row++) {
      double error = rows.get(row).error(times[row]);
      sum +=
          Math.sqrt(error * error + NOISE * NOISE) * (rows.get(row).isLarge() ? LARGE_WEIGHT : 1);
    }
    return sum / times.length
        + RELUCTANCE
            * IntStream.range(0, values.length)
                .mapToDouble(p -> Math.pow(Math.log(values[p] / start[p]), 2))
                .sum();
  }

  private double[] timesUs(double[] values) {
    List<String> settings =
        IntStream.range(0, values.length)
            .mapToObj(p -> parameters.get(p).setting(values[p]))
            .toList();
    return rows.parallelStream()
        .mapToDouble(
            row -> {
              Scenario scenario = row.collective().with(settings).scenario();
              List<Object> key =
                  List.of(row.collective(), CollectivePlan.of(scenario).nccl().orElseThrow());
              Double timeUs = scenario.engine().shortcuts() ? known.get(key) : null;
              timeUs = timeUs == null ? timer.timeUs(scenario) : timeUs;
              known.put(key, timeUs);
              return timeUs;
            })
        .toArray();
  }

  private static NcclSpec ncclOf(Scenario scenario) {
    return CollectiveSpec.of(scenario)
        .nccl()
        .orElseThrow(
            () ->
                new BadInputException(
                    "--preset " + scenario.cluster().preset(),
                    "this machine has no NCCL to fit; choose a preset with GPUs"));
  }
}
