package weft.experiment.sweep;

import com.google.common.base.Equivalence;
import com.google.common.collect.Maps;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.analysis.result.JobScore;

/**
 * How much longer each design takes for the same work than it could. Of several jobs, the one that
 * is hit worst counts.
 */
final class Slowdowns {
  private final boolean ofOne;

  /** The jobs whose work is counted in tokens by every design. */
  private final Set<String> byTokens;

  private final IdentityHashMap<Design, Sample> ofDesign = new IdentityHashMap<>();

  /** Designs that differ only in their seed are one design, and share a sample. */
  Slowdowns(List<Design> all, boolean ofOne) {
    this.ofOne = ofOne;
    List<Design> answers =
        all.stream()
            .filter(
                design ->
                    design.shortcoming().isEmpty()
                        && scoresOf(design)
                            .allMatch(job -> job.timeUs().or(job::usPerToken).isPresent()))
            .toList();
    byTokens =
        answers.stream().flatMap(this::scoresOf).map(JobScore::name).collect(Collectors.toSet());
    answers.stream()
        .flatMap(this::scoresOf)
        .filter(job -> job.usPerToken().isEmpty())
        .map(JobScore::name)
        .forEach(byTokens::remove);
    Collection<List<Design>> alike =
        answers.stream()
            .filter(design -> scoresOf(design).allMatch(job -> costOf(job).isPresent()))
            .collect(
                Collectors.groupingBy(
                    design ->
                        design.settings().containsKey("seed")
                            ? Maps.filterKeys(design.settings(), key -> !key.equals("seed"))
                            : Equivalence.identity().wrap(design)))
            .values();
    Map<String, Double> least = new HashMap<>();
    alike.forEach(
        designs ->
            costsOf(designs).forEach((job, costs) -> least.merge(job, costs.mean(), Math::min)));
    for (List<Design> designs : alike) {
      Sample worst =
          costsOf(designs).entrySet().stream()
              .map(
                  job ->
                      job.getValue().over(Math.max(1e-12, least.getOrDefault(job.getKey(), 0.0))))
              .max(Comparator.comparingDouble(Sample::mean))
              .orElseThrow();
      designs.forEach(design -> ofDesign.put(design, worst));
    }
  }

  /** Empty if the design is no answer. */
  Optional<Sample> of(Design design) {
    return Optional.ofNullable(ofDesign.get(design));
  }

  private Map<String, Sample> costsOf(List<Design> designs) {
    return Maps.transformValues(
        designs.stream()
            .flatMap(this::scoresOf)
            .collect(Collectors.groupingBy(JobScore::name, TreeMap::new, Collectors.toList())),
        seeds ->
            new Sample(
                seeds.stream().map(job -> costOf(job).orElseThrow()).toList(),
                seeds.get(0).scatter() * costOf(seeds.get(0)).orElseThrow()));
  }

  private Optional<Double> costOf(JobScore job) {
    return byTokens.contains(job.name()) ? job.usPerToken() : job.timeUs();
  }

  private Stream<JobScore> scoresOf(Design design) {
    return design.seeds().stream().flatMap(seed -> seed.scores(ofOne).stream());
  }
}
