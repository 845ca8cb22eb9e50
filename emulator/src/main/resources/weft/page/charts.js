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

const UNITS = { bytes, count, percent, rate, time };
const valueAt = (frame, path) => path.split(".").reduce((part, name) => part?.[name], frame);

/** A line shows the first of its fields that a frame has. */
const byField = (lines) => (frame) => Object.fromEntries(lines.map(({ name, fields, scale = 1 }) => {
  const value = fields.map((field) => valueAt(frame, field)).find((each) => each != null);
  return [name, value == null ? null : value * scale];
}));

/** The report draws from the same list. */
const CHARTS = (await (await fetch("page/charts.json")).json()).map((chart) => ({
  id: chart.id, title: chart.title, serving: Boolean(chart.serving), idleTop: chart.idle_top, showsGaps: chart.shows_gaps,
  show: UNITS[chart.unit], read: chart.by_tier ? byTier(chart.by_tier) : byField(chart.live),
}));

/** A serving job has charts of its own. */
export const chartsFor = (frames) => CHARTS.filter((chart) => chart.serving === Boolean(frames.at(-1)?.serving));

const plots = new Map(CHARTS.map((chart) => {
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
