package weft.output.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.analysis.result.Result;
import weft.input.Words;

/** One line of a run's timeline: a job, a fault, or a rank. */
record TimelineTrack(Section group, String name, List<Interval> spans) {
  /** In the order in which they are shown. */
  enum Section {
    JOBS,
    FAULTS,
    RANKS,
    CRITICAL_PATH
  }

  /** {@code doing} is one of a few words, which give the colour. */
  record Interval(String doing, double fromUs, double toUs, String place) {
    Interval(String doing, double fromUs, double toUs) {
      this(doing, fromUs, toUs, "");
    }
  }

  /**
   * The timeline of a run. Of a training job it has each stage's first rank, and else every rank.
   */
  static List<TimelineTrack> of(StoredRun run) {
    Result result = run.result();
    List<TimelineTrack> tracks = new ArrayList<>();
    result
        .jobSummaries()
        .forEach(
            job ->
                tracks.add(
                    one(
                        Section.JOBS,
                        job.name(),
                        "running",
                        job.startUs(),
                        job.startUs() + job.timeUs())));
    all(result.phases())
        .forEach(
            phase ->
                tracks.add(
                    one(
                        Section.JOBS,
                        phase.op(),
                        "running",
                        phase.startUs(),
                        phase.timeUs() == null
                            ? result.timeUs()
                            : phase.startUs() + phase.timeUs())));
    all(result.reconfigurations())
        .forEach(
            change ->
                tracks.add(
                    one(
                        Section.JOBS,
                        change.change(),
                        "rewiring",
                        change.atUs(),
                        change.readyUs())));
    all(result.faults()).forEach(fault -> of(fault, result.timeUs()).ifPresent(tracks::add));
    all(result.restarts())
        .forEach(
            restart ->
                tracks.add(
                    one(
                        Section.FAULTS,
                        "restart on " + Words.count(restart.ranks()) + " ranks",
                        "restart",
                        restart.atUs(),
                        restart.atUs())));
    tracks.addAll(ofRanks(run));
    tracks.addAll(criticalPath(run));
    return tracks;
  }

  private static List<TimelineTrack> ofRanks(StoredRun run) {
    Map<Long, List<Interval>> ranks = new TreeMap<>();
    run.rows(
        "spans.csv",
        row ->
            ranks
                .computeIfAbsent((long) row.number("rank"), rank -> new ArrayList<>())
                .add(new Interval(row.get("doing"), row.number("from_us"), row.number("to_us"))));
    if (ranks.isEmpty()) {
      List<Interval> activity = activityOf(run);
      run.rows(
          "ranks.csv",
          row ->
              ranks.put(
                  (long) row.number("rank"),
                  run.result().status().equals(Result.COMPLETED)
                      ? until(activity, row.number("last_finish_us"))
                      : activity));
    }
    return ranks.entrySet().stream()
        .map(rank -> new TimelineTrack(Section.RANKS, "rank " + rank.getKey(), rank.getValue()))
        .toList();
  }

  /** The whole path on one line, and then a line for each device that it runs through. */
  private static List<TimelineTrack> criticalPath(StoredRun run) {
    Map<String, List<Interval>> lines = new LinkedHashMap<>();
    run.rows(
        "path.csv",
        row ->
            Stream.of("critical path", row.get("device"))
                .filter(name -> !name.isEmpty())
                .forEach(
                    name ->
                        lines
                            .computeIfAbsent(name, key -> new ArrayList<>())
                            .add(
                                new Interval(
                                    row.get("cause"),
                                    row.number("from_us"),
                                    row.number("to_us"),
                                    row.get("target")))));
    return lines.entrySet().stream()
        .map(line -> new TimelineTrack(Section.CRITICAL_PATH, line.getKey(), line.getValue()))
        .toList();
  }

  double endUs() {
    return spans.stream().mapToDouble(Interval::toUs).max().orElse(0);
  }

  private static Optional<TimelineTrack> of(Result.FaultReport fault, double endUs) {
    return Optional.ofNullable(fault.happenedUs())
        .map(
            fromUs -> {
              double repairedUs = Objects.requireNonNullElse(fault.repairedUs(), endUs);
              double knownUs =
                  Math.min(repairedUs, Objects.requireNonNullElse(fault.detectedUs(), fromUs));
              return new TimelineTrack(
                  Section.FAULTS,
                  fault.type() + " " + fault.target(),
                  Stream.of(
                          new Interval("undetected", fromUs, knownUs),
                          new Interval("faulty", knownUs, repairedUs),
                          new Interval(
                              "recovering",
                              repairedUs,
                              Objects.requireNonNullElse(fault.recoveredUs(), repairedUs)))
                      .filter(span -> span.toUs > span.fromUs)
                      .toList());
            });
  }

  private static TimelineTrack one(
      Section group, String name, String doing, double fromUs, double toUs) {
    return new TimelineTrack(group, name, List.of(new Interval(doing, fromUs, toUs)));
  }

  private static <T> List<T> all(@Nullable List<T> list) {
    return list == null ? List.of() : list;
  }

  /**
   * When anything was sent or computed, and when nothing was. A folder without that table ran
   * throughout.
   */
  private static List<Interval> activityOf(StoredRun run) {
    List<Interval> spans = new ArrayList<>();
    run.rows(
        "load.csv",
        row -> {
          String doing =
              Stream.of("fabric", "scale_up", "compute").anyMatch(column -> row.number(column) > 0)
                      || run.result().faults().isEmpty()
                  ? "running"
                  : "stalled";
          boolean goesOn = !spans.isEmpty() && spans.get(spans.size() - 1).doing.equals(doing);
          spans.add(
              new Interval(
                  doing,
                  goesOn ? spans.remove(spans.size() - 1).fromUs : row.number("from_us"),
                  row.number("to_us")));
        });
    return spans.isEmpty() ? List.of(new Interval("running", 0, run.result().timeUs())) : spans;
  }

  private static List<Interval> until(List<Interval> spans, double endUs) {
    return spans.stream()
        .filter(span -> span.fromUs < endUs || span.fromUs == 0)
        .map(span -> new Interval(span.doing, span.fromUs, Math.min(endUs, span.toUs)))
        .toList();
  }
}
