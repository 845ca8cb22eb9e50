package weft.server.metrics;

import weft.server.live.ChartPoint;
import weft.workload.progress.Served;

/** The requests of a serving job. */
final class ServingSeries {
  private static final String RUN = "run";

  private ServingSeries() {}

  static void write(Exporter.Rows rows, String id, Served totals, ChartPoint.Requests recent) {
    rows.counter(
        "requests",
        "Requests that have ended",
        (double) totals.finished(),
        RUN,
        id,
        "fate",
        "finished");
    rows.counter(
        "requests",
        "Requests that have ended",
        (double) totals.failed(),
        RUN,
        id,
        "fate",
        "failed");
    rows.gauge(
        "tokens.per.second",
        "Tokens of the requests that lately finished, per emulated second",
        recent.tokensPerS(),
        RUN,
        id);
    if (recent.ttftUs() != null) {
      rows.gauge(
          "first.token.seconds",
          "Mean emulated time to the first token",
          recent.ttftUs() / 1e6,
          RUN,
          id);
    }
    if (recent.tokenUs() != null) {
      rows.gauge(
          "token.seconds",
          "Mean emulated time between later tokens",
          recent.tokenUs() / 1e6,
          RUN,
          id);
    }
    if (recent.withinSlo() != null) {
      rows.gauge(
          "within.slo.ratio",
          "The share of recent requests that met the objective",
          recent.withinSlo(),
          RUN,
          id);
    }
  }
}
