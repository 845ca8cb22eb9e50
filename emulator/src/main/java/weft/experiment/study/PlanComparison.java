package weft.experiment.study;

import com.google.common.primitives.Doubles;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import weft.experiment.calibration.CollectiveCase;
import weft.experiment.calibration.CollectiveTimer;
import weft.input.BadInputException;
import weft.inventory.Inventory;
import weft.traffic.Operation;

/**
 * The candidates for one collective and domain size, each with the bandwidth that a budget buys.
 */
final class PlanComparison {
  /** The assumed figures, as their keys end. */
  static final List<String> FIGURES = List.of("chiplet", "copper", "optical", "switch");

  /** The search for a crossover changes a figure by at most this factor. */
  static final double FURTHEST = 20;

  private static final double STEP = 1.05;
  private static final long BYTES = 64 << 20;

  private final CollectiveTimer timer;
  private final int gpus;
  private final Operation op;
  private final Budget budget;
  private final List<String> overrides;
  private final List<Entry> entries;

  /** The resource of which every candidate gets as much as plan C has. */
  enum Budget {
    POWER("pj-per-bit"),
    COST("usd-per-gbps");

    private final String block;

    Budget(String block) {
      this.block = block;
    }
  }

  /**
   * A candidate as emulated.
   *
   * @param price of its network at scale 1
   * @param shares what each of the {@link #FIGURES} makes of that
   * @param fixedUs the part of its time that no bandwidth shortens, from a second run
   */
  record Entry(
      Candidate candidate,
      double price,
      List<Double> shares,
      double scale,
      double timeUs,
      double fixedUs) {
    double priceWith(int figure, double factor) {
      return price + (factor - 1) * shares.get(figure);
    }
  }

  /** Another plan wins once a figure is multiplied by this. */
  record Crossover(double factor, char plan) {}

  PlanComparison(
      CollectiveTimer timer, int gpus, Operation op, Budget budget, List<String> overrides) {
    this.timer = timer;
    this.gpus = gpus;
    this.op = op;
    this.budget = budget;
    this.overrides = overrides;
    double allowance = price(Candidate.ELECTRICAL, List.of());
    if (Candidate.all().stream().anyMatch(candidate -> price(candidate, List.of()) <= 0)) {
      throw new BadInputException(
          "--set",
          "a plan whose links are free has no budget; keep cluster." + budget.block + " above 0");
    }
    entries =
        Candidate.all().parallelStream().map(candidate -> enter(candidate, allowance)).toList();
  }

  /** The power or cost of plan C's network, for each GPU. */
  double allowance() {
    return best('C').price() / gpus;
  }

  Entry best(char plan) {
    return entries.stream()
        .filter(entry -> entry.candidate().plan() == plan)
        .min(Comparator.comparingDouble(Entry::timeUs))
        .orElseThrow();
  }

  Entry winner() {
    return Collections.min(entries, Comparator.comparingDouble(Entry::timeUs));
  }

  /**
   * How far a figure must rise, or fall, for another plan to win. Each candidate's two runs say
   * where to look, and the two best are emulated there until the challenger is faster.
   */
  Optional<Crossover> crossover(int figure, boolean rising) {
    char champion = winner().candidate().plan();
    for (double distance = STEP; distance <= FURTHEST; distance *= STEP) {
      double factor = rising ? distance : 1 / distance;
      ToDoubleFunction<Entry> scale =
          entry -> best('C').priceWith(figure, factor) / entry.priceWith(figure, factor);
      Comparator<Entry> expected =
          Comparator.comparingDouble(
              entry ->
                  entry.fixedUs()
                      + (entry.timeUs() - entry.fixedUs())
                          * entry.scale()
                          / scale.applyAsDouble(entry));
      Entry challenger = Collections.min(entries, expected);
      Entry holder =
          entries.stream()
              .filter(entry -> entry.candidate().plan() == champion)
              .min(expected)
              .orElseThrow();
      if (challenger.candidate().plan() != champion
          && timeUs(challenger.candidate(), scale.applyAsDouble(challenger))
              < timeUs(holder.candidate(), scale.applyAsDouble(holder))) {
        return Optional.of(new Crossover(factor, challenger.candidate().plan()));
      }
    }
    return Optional.empty();
  }

  private Entry enter(Candidate candidate, double allowance) {
    double price = price(candidate, List.of());
    List<Double> shares =
        FIGURES.stream()
            .map(
                figure ->
                    price
                        - price(
                            candidate, List.of("cluster." + budget.block + "." + figure + "=0")))
            .toList();
    double scale = allowance / price;
    double timeUs = timeUs(candidate, scale);
    return new Entry(
        candidate,
        price,
        shares,
        scale,
        timeUs,
        Doubles.constrainToRange(2 * timeUs(candidate, 2 * scale) - timeUs, 0, timeUs));
  }

  private double price(Candidate candidate, List<String> more) {
    Inventory.Item network =
        Inventory.of(caseOf(candidate, 1).with(more).scenario().cluster())
            .sum(Inventory.Part::joinsGpus);
    return budget == Budget.POWER ? network.watts() : network.usd();
  }

  private double timeUs(Candidate candidate, double scale) {
    return timer.timeUs(caseOf(candidate, scale).scenario());
  }

  private CollectiveCase caseOf(Candidate candidate, double scale) {
    return new CollectiveCase(candidate.preset(), gpus, op, BYTES, overrides)
        .with(candidate.settings(scale));
  }
}
