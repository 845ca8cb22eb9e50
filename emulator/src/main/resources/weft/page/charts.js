// The row of charts under a run's map.
import { byId, html } from "./dom.js";
import { bytes, count, percent, rate, time } from "./format.js";
import { createPlot } from "./plot.js";

const LIVE_FRAMES = 120;

/** The tiers of the front-end network share one line, with the greatest of their figures. */
const byTier = (field) => (frame) => {
  const lines = {};
  for (const [name, tier] of Object.entries(frame.tiers)) {
    const line = /host|front/.test(name) ? "front" : name;
    lines[line] = Math.max(lines[line] ?? 0, tier[field]);
  }
  return lines;
};

export const CHARTS = [
  { id: "throughput", title: "Throughput", idleTop: 100, show: rate, read: (frame) => ({ delivered: frame.throughput_gbs }) },
  {
    id: "operation", title: "Step or collective time", idleTop: 100, show: time,
    read: (frame) => ({ latest: frame.training?.step_us ?? frame.collective_us ?? null }),
  },
  { id: "utilisation", title: "Link utilisation", idleTop: 1, show: percent, read: byTier("utilisation") },
  { id: "queue", title: "Longest queue", idleTop: 1e6, show: bytes, read: byTier("peak_queue_bytes") },
  {
    id: "trouble", title: "Congestion and loss", idleTop: 100, show: count,
    read: (frame) => ({
      pauses: frame.pfc_pauses, marks: frame.ecn_marks, trims: frame.trimmed_packets ?? 0, "kB lost": frame.dropped_bytes / 1000,
    }),
  },
];

const plots = CHARTS.map((chart) => {
  const plot = createPlot(chart);
  byId("charts").append(html("div", { class: "panel", id: `chart-${chart.id}` }, html("h2", {}, chart.title), plot.box, plot.key));
  return plot;
});

export const isIdle = (frame) => frame.throughput_gbs === 0 && !frame.gpu_computing;

/** Of a stall only the first and the last frame are kept, so that it does not push the activity out. */
export const withoutStalls = (frames) =>
  frames.filter((frame, at) => !(isIdle(frame) && at > 0 && at < frames.length - 1 && isIdle(frames[at - 1]) && isIdle(frames[at + 1])));

/** A run that is under way shows its latest frames, and one that is over all of them. */
export function drawCharts(allFrames, faults, over) {
  const frames = over ? allFrames : allFrames.slice(-LIVE_FRAMES);
  const startUs = allFrames[allFrames.length - frames.length - 1]?.time_us ?? 0;
  CHARTS.forEach((chart, at) => {
    const rows = frames.map(chart.read);
    const lines = Object.keys(rows[0] ?? {}).map((name) => [name, rows.map((row) => row[name])]);
    plots[at].draw({ startUs, endsUs: frames.map((frame) => frame.time_us), idle: frames.map(isIdle), lines, faults });
  });
}
