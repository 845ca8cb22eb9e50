package weft.engine.reuse.booking;

import com.google.common.collect.Maps;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import weft.engine.reuse.timing.JointProbe;
import weft.engine.reuse.timing.Recorder;
import weft.trace.Task;

/**
 * What probes have measured, over what the solver gave for the same traffic. Rates know nothing of
 * queues, so this factor corrects the solver wherever an operation of that kind meets rivals.
 */
final class Corrections {
  /** Stretches within this factor are of one kind. */
  private static final double LIKE_STRETCHES = 1.5;

  /** Kinds are usually probed until each puts less than this share of a round in doubt. */
  static final double TOLERANCE = 0.01;

  private static final int MOST_PROBES_OF_A_KIND = 6;

  /** Among more than so many, it no longer matters who the rivals are. */
  private static final int FEW_PARTIES = 4;

  private final Map<Kind, Measured> measured = new LinkedHashMap<>();
  private final Map<List<Object>, Measured> ofFamilies = new HashMap<>();
  private final double probeHops;
  private final double budgetHops;
  private double leftHops;
  private int draws;

  /**
   * An operation of one job, the grade of the stretch that the solver gives it, and the sorts of
   * operation that it meets.
   */
  record Kind(int job, Task task, int grade, Set<Object> sorts) {
    static Kind of(int job, Task task, double pace, List<JointProbe.Party> parties) {
      return new Kind(
          job,
          task,
          (int) Math.ceil(-StrictMath.log(1.02 * pace) / StrictMath.log(LIKE_STRETCHES)),
          parties.size() > FEW_PARTIES
              ? Set.of()
              : parties.stream()
                  .map(JointProbe.Party::timing)
                  .filter(Objects::nonNull)
                  .map(timing -> sortOf(timing.operation().kind()))
                  .collect(Collectors.toUnmodifiableSet()));
    }

    /** The same in any job, whatever its size and its rivals. */
    private List<Object> family() {
      return List.of(sortOf(task), grade);
    }

    private static Object sortOf(Task task) {
      return task instanceof Task.Collective collective ? collective.op() : task.getClass();
    }
  }

  /** The mean of some probes, and how far the factor until then was off from the last. */
  private record Measured(int probes, double factor, double error) {
    static final Measured NOT_YET = new Measured(0, 1, 0);

    Measured and(double found, double foreseen) {
      return new Measured(
          probes + 1, factor + (found - factor) / (probes + 1), Math.abs(foreseen / found - 1));
    }
  }

  /** Each probe keeps to {@code probeHops}, and all of them to {@code budgetHops}. */
  Corrections(double probeHops, double budgetHops) {
    this.probeHops = probeHops;
    this.budgetHops = budgetHops;
    leftHops = budgetHops;
  }

  /** What is known here, with a smaller budget of its own for more. */
  Corrections fork() {
    Corrections copy = new Corrections(probeHops, budgetHops / 3);
    copy.measured.putAll(measured);
    copy.ofFamilies.putAll(ofFamilies);
    return copy;
  }

  /** The work of its probes so far. */
  double spentHops() {
    return budgetHops - leftHops;
  }

  double factorOf(Kind kind) {
    return knownOf(kind).factor;
  }

  /** How far the last audit of a kind, or of its family, found the corrected solver off. */
  double errorOf(Kind kind) {
    return knownOf(kind).error;
  }

  /**
   * Audits the contention of a round, the most doubtful kind first. Each sample then counts as a
   * probe. Returns whether that has changed the round's time by much.
   */
  boolean audit(List<Contention> met, double roundPs, double tolerance, Recorder recorder) {
    Map<Kind, List<Contention>> byKind =
        met.stream()
            .collect(
                Collectors.groupingBy(Contention::kind, LinkedHashMap::new, Collectors.toList()));
    Map<Kind, Double> shares =
        Maps.toMap(
            byKind.keySet(),
            kind ->
                Objects.requireNonNull(byKind.get(kind)).stream()
                        .mapToDouble(Contention::lastedPs)
                        .sum()
                    / roundPs);
    Map<Kind, Double> before = Maps.toMap(byKind.keySet(), this::factorOf);
    while (true) {
      // Whatever it costs, each family gets a probe, and another that audits it.
      Optional<Map.Entry<Kind, Double>> worst =
          shares.entrySet().stream()
              .filter(
                  each ->
                      leftHops >= probeHops / 2
                          || ofFamilies.getOrDefault(each.getKey().family(), Measured.NOT_YET)
                                  .probes
                              < 2)
              .filter(each -> doubtOf(each) > tolerance)
              .max(Comparator.comparingDouble(this::doubtOf));
      if (worst.isEmpty()) {
        break;
      }
      probe(Objects.requireNonNull(byKind.get(worst.get().getKey())), recorder);
    }
    return shares.entrySet().stream()
            .mapToDouble(
                each ->
                    each.getValue()
                        * Math.abs(
                            factorOf(each.getKey()) / before.getOrDefault(each.getKey(), 1.0) - 1))
            .sum()
        > tolerance;
  }

  /** A kind that has not been probed may be wrong by all of its share. */
  private double doubtOf(Map.Entry<Kind, Double> share) {
    Measured known = measured.getOrDefault(share.getKey(), Measured.NOT_YET);
    Measured family = ofFamilies.getOrDefault(share.getKey().family(), Measured.NOT_YET);
    // Where its family's factor is off, each kind gets one of its own before any gets a second
    // probe.
    double error =
        known.probes > 0 ? known.error / known.probes : family.probes == 0 ? 1 : family.error;
    return known.probes >= MOST_PROBES_OF_A_KIND ? 0 : share.getValue() * error;
  }

  /** The sample is drawn by the time that each lasted. */
  private void probe(List<Contention> alike, Recorder recorder) {
    double drawnPs =
        new SplittableRandom(++draws).nextDouble()
            * alike.stream().mapToDouble(Contention::lastedPs).sum();
    int at = 0;
    while (at < alike.size() - 1 && drawnPs > alike.get(at).lastedPs()) {
      drawnPs -= alike.get(at++).lastedPs();
    }
    Contention sample = alike.get(at);
    Kind kind = sample.kind();
    Measured known = knownOf(kind);
    Optional<JointProbe.Finding> finding =
        recorder.probe(sample.victim(), sample.rivals(), probeHops, draws);
    if (finding.isEmpty()) {
      measured.put(kind, new Measured(MOST_PROBES_OF_A_KIND, known.factor, known.error));
      return;
    }
    double found = finding.get().stretch() * sample.victim().pace();
    leftHops -= Math.max(probeHops / 8, (double) finding.get().chunkHops());
    measured.put(kind, measured.getOrDefault(kind, Measured.NOT_YET).and(found, known.factor));
    ofFamilies.put(
        kind.family(),
        ofFamilies.getOrDefault(kind.family(), Measured.NOT_YET).and(found, known.factor));
  }

  private Measured knownOf(Kind kind) {
    Measured own = measured.get(kind);
    return own != null ? own : ofFamilies.getOrDefault(kind.family(), Measured.NOT_YET);
  }
}
