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

const CHARTS = [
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

/** A serving job shows these in place of the others. */
const SERVING_CHARTS = [
  { id: "first-token", title: "Time to first token", idleTop: 1e3, show: time, read: (frame) => ({ mean: frame.serving?.ttft_us ?? null }) },
  { id: "token", title: "Time between tokens", idleTop: 1e3, showsGaps: true, show: time, read: (frame) => ({ mean: frame.serving?.token_us ?? null }) },
  { id: "tokens", title: "Tokens a second", idleTop: 100, show: count, read: (frame) => ({ finished: frame.serving?.tokens_per_s ?? null }) },
  { id: "slo", title: "Within the objective", idleTop: 1, show: percent, read: (frame) => ({ share: frame.serving?.within_slo ?? null }) },
  {
    id: "requests", title: "Requests", idleTop: 10, show: count,
    read: ({ serving }) => ({ open: serving?.waiting ?? null, overdue: serving?.overdue ?? null, failed: serving?.failed ?? null }),
  },
];

export const chartsFor = (frames) => (frames.at(-1)?.serving ? SERVING_CHARTS : CHARTS);

const plots = new Map([...SERVING_CHARTS, ...CHARTS].map((chart) => {
  const plot = createPlot(chart);
  byId("charts").append(html("div", { class: "panel", id: `chart-${chart.id}` }, html("h2", {}, chart.title), plot.box, plot.key));
  return [chart, plot];
}));

export const isIdle = (frame) => frame.throughput_gbs === 0 && !frame.gpu_computing && !frame.serving?.waiting;

/** Of a stall only the first and the last frame are kept, so that it does not push the activity out. */
export const withoutStalls = (frames) =>
  frames.filter((frame, at) => !(isIdle(frame) && at > 0 && at < frames.length - 1 && isIdle(frames[at - 1]) && isIdle(frames[at + 1])));

/** A run that is under way shows its latest frames, and one that is over all of them. */
export function drawCharts(allFrames, faults, over) {
  const frames = over ? allFrames : allFrames.slice(-LIVE_FRAMES);
  const startUs = allFrames[allFrames.length - frames.length - 1]?.time_us ?? 0;
  const shown = chartsFor(frames);
  plots.forEach((plot, chart) => (plot.box.parentNode.hidden = !shown.includes(chart)));
  shown.forEach((chart) => {
    const rows = frames.map(chart.read);
    const lines = Object.keys(rows[0] ?? {}).map((name) => [name, rows.map((row) => row[name])]);
    plots.get(chart).draw({ startUs, endsUs: frames.map((frame) => frame.time_us), idle: frames.map(isIdle), lines, faults });
  });
}
