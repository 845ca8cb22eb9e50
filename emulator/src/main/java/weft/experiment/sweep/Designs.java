package weft.experiment.sweep;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;

/** Designs side by side, with two Pareto fronts: time against cost, and time against power. */
public final class Designs {

  private final List<Design> all;
  private final List<String> keys;

  /** Whether times are of one collective, and not of whole runs. */
  private final boolean ofOne;

  /** By identity: a run that is named twice is two designs. */
  private final IdentityHashMap<Design, Integer> numbers = new IdentityHashMap<>();

  private final Set<Design> costFront;
  private final Set<Design> powerFront;

  /** One design, field for field as JSON and CSV have it. */
  public record Row(
      String run,
      Map<String, String> settings,
      String status,
      @Nullable Double timeUs,
      @Nullable Double busbwGbs,
      @Nullable Double joules,
      double powerKw,
      long capexUsd,
      @Nullable Double usdPerExaflop,
      boolean costFront,
      boolean powerFront,
      Result result) {}

  /** The rows of all designs. */
  public record Rows(List<Row> runs) {}

  public Designs(List<Design> all) {
    this.all = all;
    all.forEach(design -> numbers.put(design, numbers.size() + 1));
    ofOne = all.stream().allMatch(Design::isOneCollective);
    keys = all.stream().flatMap(design -> design.settings().keySet().stream()).distinct().toList();
    costFront = front(design -> (double) design.capexUsd());
    powerFront = front(Design::powerKw);
  }

  /** The designs with only the settings in which they differ. */
  public static Designs differing(List<Design> all) {
    Set<String> differing =
        all.stream()
            .flatMap(design -> design.settings().keySet().stream())
            .distinct()
            .filter(
                key ->
                    all.stream().map(design -> design.settings().get(key)).distinct().count() > 1)
            .collect(Collectors.toSet());
    return new Designs(
        all.stream()
            .map(
                design ->
                    design.with(
                        new LinkedHashMap<>(
                            Maps.filterKeys(design.settings(), differing::contains))))
            .toList());
  }

  public Rows rows() {
    return new Rows(
        all.stream()
            .map(
                design ->
                    new Row(
                        design.run(),
                        design.settings(),
                        design.result().status(),
                        design.timeUs(ofOne).orElse(null),
                        design.busbwGbs().orElse(null),
                        design.joules().orElse(null),
                        design.powerKw(),
                        design.capexUsd(),
                        design.usdPerExaflop().orElse(null),
                        costFront.contains(design),
                        powerFront.contains(design),
                        design.result()))
            .toList());
  }

  List<Design> all() {
    return all;
  }

  /** The keys of the designs' settings, in the order of their first use. */
  List<String> keys() {
    return keys;
  }

  String number(Design design) {
    return String.valueOf(numbers.get(design));
  }

  Optional<Double> timeUs(Design design) {
    return design.timeUs(ofOne);
  }

  boolean isOnCostFront(Design design) {
    return costFront.contains(design);
  }

  boolean isOnPowerFront(Design design) {
    return powerFront.contains(design);
  }

  private Set<Design> front(ToDoubleFunction<Design> price) {
    ToDoubleFunction<Design> time = design -> design.timeUs(ofOne).orElseThrow();
    Comparator<Design> order = Comparator.comparingDouble(price).thenComparingDouble(time);
    List<Design> front = new ArrayList<>();
    for (Design design :
        all.stream().filter(each -> each.timeUs(ofOne).isPresent()).sorted(order).toList()) {
      Design last = front.isEmpty() ? design : front.get(front.size() - 1);
      if (order.compare(design, last) == 0
          || time.applyAsDouble(design) < time.applyAsDouble(last)) {
        front.add(design);
      }
    }
    Set<Design> members = Sets.newIdentityHashSet();
    members.addAll(front);
    return members;
  }
}
