package weft.experiment.sweep;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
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
import weft.experiment.campaign.CampaignResult;
import weft.experiment.weakest.Weaknesses;

/** Designs side by side, with two Pareto fronts: time against cost, and time against power. */
public final class Designs {

  private static final int LONGEST_LABEL = 40;
  private static final double SAME_WORK = 1.001;

  private final List<Design> all;
  private final List<String> keys;

  /** Whether times are of one collective, and not of whole runs. */
  private final boolean ofOne;

  /** By identity: a run that is named twice is two designs. */
  private final IdentityHashMap<Design, Integer> numbers = new IdentityHashMap<>();

  private final Slowdowns slowdowns;
  private final Columns columns;
  private final Optional<Sample> best;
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
      @Nullable Double powerKw,
      @Nullable Long capexUsd,
      @Nullable Long networkUsd,
      @Nullable Double usdPerExaflop,
      boolean costFront,
      boolean powerFront,
      int seeds,
      @Nullable Double lowUs,
      @Nullable Double highUs,
      boolean tiesWithBest,
      Weaknesses.@Nullable Failure worstFailure,
      @Nullable String reason,
      @Nullable Double ofBest,
      Map<String, JsonNode> columns,
      CampaignResult.@Nullable Report campaign,
      @Nullable Result result) {}

  /** The rows of all designs. */
  public record Rows(List<Row> runs) {}

  public Designs(List<Design> all) {
    this(all, List.of());
  }

  /** With further fields of their results to show. */
  public Designs(List<Design> all, List<String> fields) {
    this.all = all;
    all.forEach(design -> numbers.put(design, numbers.size() + 1));
    ofOne = all.stream().allMatch(Design::isOneCollective);
    keys = all.stream().flatMap(design -> design.settings().keySet().stream()).distinct().toList();
    slowdowns = new Slowdowns(all, ofOne);
    columns = new Columns(all, fields);
    best =
        all.stream()
            .flatMap(design -> slowdowns.of(design).stream())
            .min(Comparator.comparingDouble(Sample::mean));
    costFront = front(ratings -> (double) ratings.capexUsd());
    powerFront = front(Design.Ratings::powerKw);
  }

  /** The designs with only the settings in which they differ. */
  public static Designs differing(List<Design> all, List<String> fields) {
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
            .toList(),
        fields);
  }

  public Rows rows() {
    return new Rows(all.stream().map(this::rowOf).toList());
  }

  /** The keys whose values have changed nothing, in the designs that are otherwise alike. */
  public List<String> idleKeys() {
    return keys.stream()
        .filter(
            key ->
                Axis.changesNothing(
                    key,
                    all.stream().filter(design -> !design.seeds().isEmpty()).toList(),
                    Design::settings,
                    design ->
                        List.of(
                            design.ratings(),
                            design.status(),
                            design.seeds().stream()
                                .map(
                                    seed ->
                                        List.of(
                                            ((ObjectNode) seed.fields())
                                                .without(List.of("engine", "warnings"))))
                                .toList())))
        .toList();
  }

  Row rowOf(Design design) {
    Optional<Double> timeUs = timeUs(design);
    Map<String, JsonNode> fields = new LinkedHashMap<>();
    columns
        .all()
        .forEach(
            column ->
                columns
                    .valueOf(design, column)
                    .ifPresent(value -> fields.put(Columns.nameOf(column), value)));
    return new Row(
        design.run(),
        design.settings(),
        design.status(),
        timeUs.orElse(null),
        design.busbwGbs().orElse(null),
        design.joules().orElse(null),
        design.ratings().map(Design.Ratings::powerKw).orElse(null),
        design.ratings().map(Design.Ratings::capexUsd).orElse(null),
        design.ratings().map(Design.Ratings::networkUsd).orElse(null),
        design.usdPerExaflop().orElse(null),
        costFront.contains(design),
        powerFront.contains(design),
        design.seeds().size(),
        marginUs(design).map(margin -> timeUs.orElseThrow() - margin).orElse(null),
        marginUs(design).map(margin -> timeUs.orElseThrow() + margin).orElse(null),
        tiesWithBest(design),
        design.worst().orElse(null),
        design.reason().orElse(null),
        ofBest(design).orElse(null),
        fields,
        design.seeds().stream().findFirst().flatMap(Outcome::campaign).orElse(null),
        design.result().orElse(null));
  }

  Columns columns() {
    return columns;
  }

  /** How many times as long it takes as the best design, for the job that it suits least. */
  Optional<Double> ofBest(Design design) {
    return slowdowns.of(design).map(Sample::mean);
  }

  /** Half the width of the 95% interval of that. */
  Optional<Double> ofBestMargin(Design design) {
    return slowdowns.of(design).flatMap(Sample::margin);
  }

  /**
   * Whether the ranks follow from the times alone: the designs do the same work, and no job but the
   * last counts.
   */
  boolean ranksByTime() {
    DoubleSummaryStatistics unitsUs =
        all.stream()
            .filter(design -> ofBest(design).isPresent())
            .mapToDouble(design -> timeUs(design).orElse(Double.NaN) / ofBest(design).orElseThrow())
            .summaryStatistics();
    return all.stream()
            .anyMatch(design -> design.settings().containsKey("seed") && timeUs(design).isPresent())
        || unitsUs.getMax() <= SAME_WORK * unitsUs.getMin();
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
    return design.times(ofOne).map(Sample::mean);
  }

  boolean isOnCostFront(Design design) {
    return costFront.contains(design);
  }

  boolean isOnPowerFront(Design design) {
    return powerFront.contains(design);
  }

  /** Half the width of the 95% interval of its mean time. */
  Optional<Double> marginUs(Design design) {
    return design.times(ofOne).flatMap(Sample::margin);
  }

  /** Whether the fastest design is no faster than chance explains. */
  boolean tiesWithBest(Design design) {
    return slowdowns.of(design).filter(own -> !best.orElseThrow().beats(own)).isPresent();
  }

  /** Whether it is one of those, and not the fastest itself. */
  boolean onlyTies(Design design) {
    return tiesWithBest(design) && ofBest(design).orElseThrow() > best.orElseThrow().mean();
  }

  /** A value without what it has in common with the key's other values, if it is long. */
  String label(Design design, String key) {
    String value = design.settings().getOrDefault(key, "-");
    List<String> values =
        all.stream().map(each -> each.settings().getOrDefault(key, "-")).distinct().toList();
    if (value.length() <= LONGEST_LABEL || values.size() < 2) {
      return value;
    }
    List<List<String>> others =
        values.stream()
            .filter(other -> other.length() > LONGEST_LABEL / 2)
            .map(Designs::partsOf)
            .toList();
    String own =
        partsOf(value).stream()
            .filter(part -> !others.stream().allMatch(parts -> parts.contains(part)))
            .collect(Collectors.joining(","));
    return own.isEmpty() ? value : own;
  }

  private static List<String> partsOf(String value) {
    return Splitter.on(CharMatcher.anyOf(",[]{}"))
        .trimResults()
        .omitEmptyStrings()
        .splitToList(value);
  }

  /** A design is on a front unless one that costs no more beats it, or a cheaper one is as fast. */
  private Set<Design> front(ToDoubleFunction<Design.Ratings> price) {
    List<Design> answers = all.stream().filter(design -> ofBest(design).isPresent()).toList();
    Set<Design> members = Sets.newIdentityHashSet();
    for (Design design : answers) {
      Sample own = slowdowns.of(design).orElseThrow();
      if (answers.stream()
          .noneMatch(
              other -> {
                double saved =
                    price.applyAsDouble(design.ratings().orElseThrow())
                        - price.applyAsDouble(other.ratings().orElseThrow());
                Sample theirs = slowdowns.of(other).orElseThrow();
                return saved > 0 ? !own.beats(theirs) : saved == 0 && theirs.beats(own);
              })) {
        members.add(design);
      }
    }
    return members;
  }
}
