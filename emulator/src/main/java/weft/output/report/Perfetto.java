package weft.output.report;

import com.google.common.collect.ImmutableMap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import weft.engine.path.Blame;
import weft.input.Words;
import weft.output.text.Json;

/**
 * A run in the Trace Event Format, which Perfetto opens. Each group of tracks is a process there.
 */
public final class Perfetto {
  /** Perfetto slows to a crawl with more lines or slices than these. */
  private static final int MOST_TRACKS = 4096;

  private static final int MOST_FLOWS = 200_000;
  private static final int FLOWS = TimelineTrack.Section.values().length + 1;
  private static final int LOAD = FLOWS + 1;

  private final List<Map<String, Object>> events = new ArrayList<>();
  private int flows;

  private Perfetto() {}

  /** The text of the file. */
  public static String of(StoredRun run) {
    Perfetto trace = new Perfetto();
    List<TimelineTrack> tracks =
        TimelineTrack.of(run).stream()
            .sorted(Comparator.comparing(track -> track.group() == TimelineTrack.Section.RANKS))
            .toList();
    List<TimelineTrack.Section> groups = List.of(TimelineTrack.Section.values());
    for (int thread = 0; thread < Math.min(MOST_TRACKS, tracks.size()); thread++) {
      trace.add(
          tracks.get(thread), groups.indexOf(tracks.get(thread).group()) + 1, LOAD + 1 + thread);
    }
    groups.forEach(
        group -> trace.name("process_name", groups.indexOf(group) + 1, 0, Words.of(group)));
    trace.name("process_name", FLOWS, 0, "flows");
    trace.name("process_name", LOAD, 0, "load");
    run.rows("flows.csv", trace::addFlow);
    run.rows(
        "load.csv",
        row ->
            Stream.of("fabric", "scale_up", "compute", "queued_bytes")
                .forEach(
                    column ->
                        trace.events.add(
                            ImmutableMap.of(
                                "ph",
                                "C",
                                "name",
                                column,
                                "pid",
                                LOAD,
                                "ts",
                                row.number("from_us"),
                                "args",
                                Map.of("value", row.number(column))))));
    return Json.compact(Map.of("traceEvents", trace.events)) + "\n";
  }

  private void add(TimelineTrack track, int process, int thread) {
    name("thread_name", process, thread, track.name());
    track
        .spans()
        .forEach(
            span ->
                events.add(
                    ImmutableMap.of(
                        "ph",
                        "X",
                        "name",
                        Blame.isPlace(span.place())
                            ? span.doing() + " at " + span.place()
                            : span.doing(),
                        "pid",
                        process,
                        "tid",
                        thread,
                        "ts",
                        span.fromUs(),
                        "dur",
                        span.toUs() - span.fromUs())));
  }

  /** Flows of one GPU overlap, so each is an asynchronous slice. */
  private void addFlow(TableRow row) {
    if (flows++ < MOST_FLOWS) {
      double startUs = row.number("start_us");
      events.add(
          flowEvent("b", row, startUs)
              .put("args", ImmutableMap.of("to", row.get("dst"), "bytes", row.number("bytes")))
              .buildOrThrow());
      events.add(flowEvent("e", row, startUs + row.number("fct_us")).buildOrThrow());
    }
  }

  /** Perfetto pairs a beginning with its end by all of these but the time. */
  private ImmutableMap.Builder<String, Object> flowEvent(String phase, TableRow row, double atUs) {
    return ImmutableMap.<String, Object>builder()
        .put("ph", phase)
        .put("cat", "flow")
        .put("id", flows)
        .put("name", "from gpu/" + row.get("src"))
        .put("pid", FLOWS)
        .put("ts", atUs);
  }

  private void name(String what, int process, int thread, String name) {
    events.add(
        ImmutableMap.of(
            "ph", "M", "name", what, "pid", process, "tid", thread, "args", Map.of("name", name)));
  }
}
