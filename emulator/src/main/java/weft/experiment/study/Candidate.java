package weft.experiment.study;

import com.google.common.primitives.Doubles;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * One way to build a scale-up domain. Its links keep their proportions at any scale.
 *
 * @param innerGbs a GPU's links within its board or package, in sum, at scale 1
 * @param outerGbs the same for its links to the Clos; in plan D, one link
 */
record Candidate(char plan, String form, int group, double innerGbs, double outerGbs) {
  private static final double TOTAL_GBS = 1200;
  private static final int PLANES = 4;
  private static final int SWITCHES = 12;
  private static final int TORUS_LINKS = 6;

  /** The electrical plan, whose power or cost is the budget of the others. */
  static final Candidate ELECTRICAL = new Candidate('C', "Clos", 0, TOTAL_GBS, 0);

  static List<Candidate> all() {
    List<Candidate> all = new ArrayList<>();
    for (double ratio : List.of(0.25, 1.0, 2.0, 4.0, 8.0, 16.0)) {
      double outerGbs = TOTAL_GBS / (1 + ratio);
      for (int group : List.of(4, 8)) {
        all.add(new Candidate('A', "board", group, ratio * outerGbs, outerGbs));
        all.add(new Candidate('B', "package", group / 2, ratio * outerGbs, outerGbs));
      }
    }
    all.add(ELECTRICAL);
    Stream.of("torus", "mesh", "dragonfly")
        .forEach(form -> all.add(new Candidate('D', form, 8, 0, TOTAL_GBS / TORUS_LINKS)));
    return all;
  }

  String preset() {
    return "scaleup-" + Character.toLowerCase(plan);
  }

  List<String> settings(double scale) {
    String nodes = "cluster.gpus-per-node=" + group;
    return switch (plan) {
      case 'C' -> List.of(speed("nvlink.link-speed", scale * innerGbs / SWITCHES));
      case 'D' -> List.of(nodes, "cluster.topology=" + form, speed("link-speed", scale * outerGbs));
      default ->
          List.of(
              nodes,
              speed("nvlink.link-speed", scale * innerGbs / (group - 1)),
              speed("link-speed", scale * outerGbs / PLANES));
    };
  }

  /** With its bandwidths in GB/s. */
  String describe(double scale) {
    return switch (plan) {
      case 'C' -> form;
      case 'D' -> String.format(Locale.ROOT, "%s, %.0f a link", form, scale * outerGbs);
      default ->
          String.format(Locale.ROOT, "%d, %.0f+%.0f", group, scale * innerGbs, scale * outerGbs);
    };
  }

  private static String speed(String key, double gbs) {
    return String.format(
        Locale.ROOT, "cluster.%s=%.3fGB/s", key, Doubles.constrainToRange(gbs, 0.1, 12_000));
  }
}
