// Runs side by side: the settings in which they differ, their figures, and their charts over each other.
import { get, getText } from "./api.js";
import { chartsFor, isIdle } from "./charts.js";
import { html, showReader, tableRow } from "./dom.js";
import { percent } from "./format.js";
import { createPlot } from "./plot.js";
import { headlines } from "./result.js";

/** A resolved scenario has a key on each line, and a list goes on over the lines after it. */
const settingsOf = (text) => new Map(text.split(/^(?=[a-z])/m).map((entry) => entry.trim().match(/^(\S+) = (.*)$/s)?.slice(1) ?? []));

function rowsOf(tables, wanted) {
  const names = [...new Set(tables.flatMap((table) => [...table.keys()]))];
  return names.map((name) => [name, ...tables.map((table) => table.get(name) ?? "–")]).filter(wanted).map((row) => tableRow("td", row));
}

/** A frame's figure holds since the frame before it. Of several lines the greatest is shown. */
function overlay(chart, runs) {
  const endsUs = [...new Set(runs.flatMap(({ frames }) => frames.map((frame) => frame.time_us)))].sort((a, b) => a - b);
  const covering = runs.map(({ frames }) => endsUs.map((us) => frames.find((frame) => frame.time_us >= us)));
  const greatest = (frame, frames) => Object.values(chart.read(frame, frames.indexOf(frame), frames)).reduce((most, value) => (value > most || most === null ? value : most), null);
  const plot = createPlot(chart);
  const lines = runs.map(({ id, frames }, at) => [`run ${id}`, covering[at].map((frame) => (frame ? greatest(frame, frames) : null))]);
  const idle = endsUs.map((_, at) => covering.every((frames) => !frames[at] || isIdle(frames[at])));
  return { panel: html("div", { class: "panel" }, html("h2", {}, chart.title), plot.box, plot.key), draw: () => plot.draw({ startUs: 0, endsUs, idle, lines, faults: [] }) };
}

export async function compare(ids) {
  const runs = await Promise.all(ids.map(async (id) => {
    const [scenario, result, live] = await Promise.all([getText(`runs/${id}/scenario`), get(`runs/${id}/result`), get(`runs/${id}/live`)]);
    const [first] = result.diagnosis ?? [];
    const figures = new Map([...headlines(result), ["Main cause", first ? `${percent(first.share)} ${first.cause} ${first.target}` : "–"]]);
    return { id, name: live.run.name, settings: settingsOf(scenario), figures, frames: live.frames };
  }));
  const differing = rowsOf(runs.map((run) => run.settings), ([, ...values]) => new Set(values).size > 1);
  const charts = chartsFor(runs[0].frames).slice(0, 4).map((chart) => overlay(chart, runs));
  showReader("Compare",
    html("table", { id: "comparison" },
      tableRow("th", ["Settings that differ", ...runs.map(({ id, name }) => `${id} · ${name}`)]),
      differing.length > 0 ? differing : tableRow("td", ["none"]),
      tableRow("th", ["Figures", ...runs.map(() => "")]),
      rowsOf(runs.map((run) => run.figures), () => true)),
    html("div", { class: "overlays" }, charts.map(({ panel }) => panel)));
  charts.forEach(({ draw }) => draw());
}
