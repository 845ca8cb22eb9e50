package weft.engine.reuse;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** How much two kinds of act slow each other on one GPU, from an excerpt of both side by side. */
final class Crowding {
  /** The slower act is repeated this often if that is affordable, and the other to match. */
  private static final int REPETITIONS = 2;

  private static final int MOST_REPETITIONS = 1000;

  /** An act that has hardly moved when the other ends says little about its pace. */
  private static final double LEAST_PACE = 0.02;

  private final Repertoire repertoire;
  private final Timings timings;
  private final Studio studio;
  private final int stages;
  private final Map<List<Integer>, double[]> paces = new HashMap<>();

  Crowding(Repertoire repertoire, Timings timings, Studio studio, int stages) {
    this.repertoire = repertoire;
    this.timings = timings;
    this.studio = studio;
    this.stages = stages;
  }

  /** What another act adds to each unit of this one's time, while both run. */
  double drag(int stage, Act act, Act other) {
    if (!repertoire.cost(act).sharesLinksWith(repertoire.cost(other))) {
      return 0;
    }
    List<Integer> kinds = Stream.of(act.kindIn(stage), other.kindIn(stage)).sorted().toList();
    return 1 / paces.computeIfAbsent(kinds, this::measure)[kinds.indexOf(act.kindIn(stage))] - 1;
  }

  private double[] measure(List<Integer> kinds) {
    List<Act> acts =
        IntStream.range(0, stages)
            .mapToObj(
                stage ->
                    kinds.stream()
                        .flatMap(kind -> repertoire.heaviest(stage, kind).stream())
                        .toList())
            .filter(found -> found.size() == kinds.size())
            .findFirst()
            .orElseThrow();
    List<Timings.Steady> pair = acts.stream().map(timings::healthy).toList();
    BitSet places = new BitSet();
    places.set(0, repertoire.commonPlaces(pair.stream().map(Timings.Steady::sample).toList()));
    double[] alonePs = pair.stream().mapToDouble(each -> each.outcome().takenPs().get(0)).toArray();
    double spanPs = REPETITIONS * Math.max(alonePs[0], alonePs[1]);
    List<Excerpt.Part> parts = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      Repertoire.ExcerptSize sample = pair.get(i).sample();
      double hops =
          repertoire.cost(sample.act()).hopsPerRank() * places.cardinality() * sample.share();
      spanPs =
          Math.min(
              spanPs,
              alonePs[i] * Math.max(1, Math.min(MOST_REPETITIONS, Repertoire.BUDGET_HOPS / hops)));
    }
    for (int i = 0; i < 2; i++) {
      Repertoire.ExcerptSize sample = pair.get(i).sample();
      int repetitions = (int) Math.max(1, Math.round(spanPs / alonePs[i]));
      parts.add(new Excerpt.Part(acts.get(i), sample.steps(), repetitions));
      alonePs[i] *= repetitions;
    }
    List<Double> takenPs = studio.outcomeOf(new Excerpt(parts, places, List.of(), 0)).takenPs();
    double togetherPs = Collections.min(takenPs);
    return IntStream.range(0, 2)
        .mapToDouble(i -> (alonePs[i] - (takenPs.get(i) - togetherPs)) / togetherPs)
        .map(pace -> pace > LEAST_PACE ? Math.min(1, pace) : LEAST_PACE)
        .toArray();
  }
}
