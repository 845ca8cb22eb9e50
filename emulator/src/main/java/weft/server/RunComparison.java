package weft.server;

import com.google.common.hash.Hashing;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weft.experiment.sweep.Design;
import weft.experiment.sweep.Designs;
import weft.experiment.sweep.Outcome;
import weft.input.TextFile;
import weft.scenario.keys.RunKeys;
import weft.scenario.spec.Submission;
import weft.server.live.LiveRun;
import weft.settings.Hocon;
import weft.units.Bytes;

/**
 * Some runs side by side.
 *
 * @param chosen the settings and files in which their users made them differ
 * @param following the other settings in which they then differ, such as those of two presets
 */
record RunComparison(List<String> verdict, List<Difference> chosen, List<Difference> following) {
  private static final int SHOWN_DIGITS = 6;

  /** A key or a file, with its value in each run. */
  record Difference(String name, List<String> values) {}

  static RunComparison of(List<LiveRun> runs, List<Submission> written) {
    Set<String> keys =
        written.stream()
            .flatMap(each -> Hocon.values(new TextFile(each.name(), each.text())).keySet().stream())
            .collect(Collectors.toSet());
    keys.add(RunKeys.FAULTS.path());
    List<Difference> settings =
        differences(
            runs.stream()
                .map(run -> Hocon.values(new TextFile(run.id(), run.scenario().source().text())))
                .toList());
    List<Difference> files = differences(written.stream().map(RunComparison::filesOf).toList());
    return new RunComparison(
        verdictOn(runs),
        Stream.concat(settings.stream().filter(each -> keys.contains(each.name)), files.stream())
            .toList(),
        settings.stream().filter(each -> !keys.contains(each.name)).toList());
  }

  private static Map<String, String> filesOf(Submission sent) {
    Map<String, String> files = new LinkedHashMap<>();
    sent.files()
        .forEach(
            file -> {
              byte[] bytes = file.bytes();
              files.put(
                  "the file " + file.name(),
                  new Bytes(bytes.length)
                      + ", checksum "
                      + Hashing.sha256().hashBytes(bytes).toString().substring(0, SHOWN_DIGITS));
            });
    return files;
  }

  private static List<Difference> differences(List<Map<String, String>> each) {
    return each.stream()
        .flatMap(values -> values.keySet().stream())
        .distinct()
        .map(
            name ->
                new Difference(
                    name, each.stream().map(values -> values.getOrDefault(name, "-")).toList()))
        .filter(row -> Set.copyOf(row.values).size() > 1)
        .toList();
  }

  /** The best run first. One that is no answer is never the best. */
  private static List<String> verdictOn(List<LiveRun> runs) {
    List<Designs.Row> rows =
        new Designs(
                runs.stream()
                    .map(
                        run ->
                            Design.of(
                                run.id(),
                                Map.of(),
                                List.of(new Outcome(run.result(), Optional.empty())),
                                run.scenario().cluster(),
                                Optional.empty()))
                    .toList())
            .rows().runs().stream()
                .sorted(
                    Comparator.comparingDouble(
                        row -> Objects.requireNonNullElse(row.ofBest(), Double.POSITIVE_INFINITY)))
                .toList();
    boolean ranked = rows.stream().filter(row -> row.ofBest() != null).count() > 1;
    return rows.stream()
        .map(row -> "Run " + row.run() + " " + judge(row, rows.get(0), ranked))
        .toList();
  }

  private static String judge(Designs.Row row, Designs.Row best, boolean ranked) {
    if (row.ofBest() == null) {
      return "is no answer: "
          + Objects.requireNonNullElse(row.reason(), "it was " + row.status())
              .replaceFirst("\\.$", "")
          + ".";
    }
    if (row.run().equals(best.run())) {
      return ranked ? "is the fastest." : "is the only one that counts.";
    }
    double factor = row.ofBest() / Objects.requireNonNull(best.ofBest());
    return row.tiesWithBest() || factor < 1.005
        ? "is as fast."
        : String.format(Locale.ROOT, "takes %,.2f times as long.", factor);
  }
}
