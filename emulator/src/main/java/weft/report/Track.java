package weft.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.input.Words;
import weft.result.Result;

/** One line of a run's timeline: a job, a fault, or a rank. */
record Track(Group group, String name, List<Span> spans) {
  /** In the order in which they are shown. */
  enum Group {
    JOBS,
    FAULTS,
    RANKS
  }

  /** {@code doing} is one of a few words, which give the colour. */
  record Span(String doing, double fromUs, double toUs) {}

  /**
   * The timeline of a run. Of a training job it has each stage's first rank, and else every rank.
   */
  static List<Track> of(StoredRun run) {
    Result result = run.result();
    List<Track> tracks = new ArrayList<>();
    all(result.jobs())
        .forEach(
            job ->
                tracks.add(
                    one(
                        Group.JOBS,
                        job.name(),
                        "running",
                        job.startUs(),
                        job.startUs() + job.timeUs())));
    all(result.phases())
        .forEach(
            phase ->
                tracks.add(
                    one(
                        Group.JOBS,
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
                    one(Group.JOBS, change.change(), "rewiring", change.atUs(), change.readyUs())));
    all(result.faults()).forEach(fault -> of(fault, result.timeUs()).ifPresent(tracks::add));
    all(result.restarts())
        .forEach(
            restart ->
                tracks.add(
                    one(
                        Group.FAULTS,
                        "restart on " + Words.count(restart.ranks()) + " ranks",
                        "restart",
                        restart.atUs(),
                        restart.atUs())));
    Map<Long, List<Span>> ranks = new TreeMap<>();
    run.rows(
        "spans.csv",
        row ->
            ranks
                .computeIfAbsent((long) StoredRun.number(row, "rank"), rank -> new ArrayList<>())
                .add(
                    new Span(
                        row.get("doing"),
                        StoredRun.number(row, "from_us"),
                        StoredRun.number(row, "to_us"))));
    if (ranks.isEmpty()) {
      run.rows(
          "ranks.csv",
          row ->
              ranks.put(
                  (long) StoredRun.number(row, "rank"),
                  List.of(new Span("running", 0, StoredRun.number(row, "last_finish_us")))));
    }
    ranks.forEach((rank, spans) -> tracks.add(new Track(Group.RANKS, "rank " + rank, spans)));
    return tracks;
  }

  double endUs() {
    return spans.stream().mapToDouble(Span::toUs).max().orElse(0);
  }

  private static Optional<Track> of(Result.FaultReport fault, double endUs) {
    return Optional.ofNullable(fault.happenedUs())
        .map(
            fromUs -> {
              double repairedUs = Objects.requireNonNullElse(fault.repairedUs(), endUs);
              double knownUs =
                  Math.min(repairedUs, Objects.requireNonNullElse(fault.detectedUs(), fromUs));
              return new Track(
                  Group.FAULTS,
                  fault.type() + " " + fault.target(),
                  Stream.of(
                          new Span("undetected", fromUs, knownUs),
                          new Span("faulty", knownUs, repairedUs),
                          new Span(
                              "recovering",
                              repairedUs,
                              Objects.requireNonNullElse(fault.recoveredUs(), repairedUs)))
                      .filter(span -> span.toUs > span.fromUs)
                      .toList());
            });
  }

  private static Track one(Group group, String name, String doing, double fromUs, double toUs) {
    return new Track(group, name, List.of(new Span(doing, fromUs, toUs)));
  }

  private static <T> List<T> all(@Nullable List<T> list) {
    return list == null ? List.of() : list;
  }
}
