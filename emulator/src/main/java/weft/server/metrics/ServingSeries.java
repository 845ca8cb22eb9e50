package weft.server.metrics;

import org.jspecify.annotations.Nullable;
import weft.server.live.ChartPoint;
import weft.workload.progress.Served;

/** The requests of a serving job. */
final class ServingSeries {
  private static final String RUN = "run";

  private ServingSeries() {}

  static void write(Exporter.Rows rows, String id, Served totals, ChartPoint.Requests recent) {
    countEnded(rows, id, "finished", totals.finished());
    countEnded(rows, id, "failed", totals.failed());
    gauge(
        rows,
        id,
        "waiting.requests",
        "Requests that have come and not ended",
        (double) recent.waiting());
    gauge(
        rows,
        id,
        "overdue.requests",
        "Those of them that can no longer meet the objective",
        (double) recent.overdue());
    gauge(
        rows,
        id,
        "tokens.per.second",
        "Tokens of the requests that lately finished, per emulated second",
        recent.tokensPerS());
    gauge(
        rows,
        id,
        "first.token.seconds",
        "Mean emulated time to the first token",
        seconds(recent.ttftUs()));
    gauge(
        rows,
        id,
        "token.seconds",
        "Mean emulated time between later tokens",
        seconds(recent.tokenUs()));
    gauge(
        rows,
        id,
        "within.slo.ratio",
        "The share of recent requests that met the objective",
        recent.withinSlo());
  }

  private static void countEnded(Exporter.Rows rows, String id, String fate, long count) {
    rows.counter("requests", "Requests that have ended", (double) count, RUN, id, "fate", fate);
  }

  /** What has not been measured is left out. */
  private static void gauge(
      Exporter.Rows rows, String id, String name, String help, @Nullable Double value) {
    if (value != null) {
      rows.gauge(name, help, value, RUN, id);
    }
  }

  private static @Nullable Double seconds(@Nullable Double micros) {
    return micros == null ? null : micros / 1e6;
  }
}
