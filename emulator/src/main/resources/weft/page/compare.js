// Runs side by side: the verdict, what differs, their figures, and their charts over each other.
import { get } from "./api.js";
import { chartsFor, isIdle } from "./charts.js";
import { html, notices, section, showReader, table } from "./dom.js";
import { auditOf, caveatsOf, jobFigures, runFigures } from "./figures.js";
import { percent } from "./format.js";
import { createPlot } from "./plot.js";

const MOST_JOBS = 30;

/** A frame's figure holds since the frame before it. Of several lines the greatest is shown. */
function overlay(chart, runs) {
  const endsUs = [...new Set(runs.flatMap(({ frames }) => frames.map((frame) => frame.time_us)))].sort((a, b) => a - b);
  const covering = runs.map(({ frames }) => endsUs.map((us) => frames.find((frame) => frame.time_us >= us)));
  const greatest = (frame) => Object.values(chart.read(frame)).reduce((most, value) => (value > most || most === null ? value : most), null);
  const plot = createPlot(chart);
  const lines = runs.map(({ id }, at) => [`run ${id}`, covering[at].map((frame) => (frame ? greatest(frame) : null))]);
  const idle = endsUs.map((_, at) => covering.every((frames) => !frames[at] || isIdle(frames[at])));
  return { panel: html("div", { class: "panel" }, html("h2", {}, chart.title), plot.box, plot.key), draw: () => plot.draw({ startUs: 0, endsUs, idle, lines, faults: [] }) };
}

async function read(id) {
  const [result, live, facts] = await Promise.all(["result", "live", "view/facts"].map((route) => get(`runs/${id}/${route}`)));
  const [first] = result.diagnosis ?? [];
  const figures = new Map([
    ...runFigures(result),
    ...(result.replay ? [] : result.jobs ?? []).slice(0, MOST_JOBS).map((job) => [`Job ${job.name}`, jobFigures(job)]),
    ["Main cause", first ? `${percent(first.share)} ${first.cause} ${first.target}` : "–"],
    ["Audit", auditOf(result.engine)],
  ]);
  return { id, name: live.run.name, figures, caveats: caveatsOf(result, facts), frames: live.frames };
}

export async function compare(ids) {
  const [{ verdict, chosen, following }, ...runs] = await Promise.all([get(`compare?runs=${encodeURIComponent(JSON.stringify(ids.map(Number)))}`), ...ids.map(read)]);
  const headings = ["", ...runs.map(({ id, name }) => `${id} · ${name}`)];
  const rowsOf = (differences) => differences.map(({ name, values }) => [name, ...values]);
  const labels = [...new Set(runs.flatMap(({ figures }) => [...figures.keys()]))];
  const charts = chartsFor(runs[0].frames).slice(0, 4).map((chart) => overlay(chart, runs));
  showReader("Compare",
    html("div", { id: "verdict" }, verdict.map((line) => html("p", {}, line))),
    chosen.length + following.length === 0 && html("p", {}, "Their scenarios and files are the same."),
    section("What differs", "differences", headings, rowsOf(chosen)),
    following.length > 0 && html("details", {}, html("summary", {}, `${following.length} settings follow from that`), table("following", headings, rowsOf(following))),
    notices(runs.flatMap(({ id, caveats }) => caveats.map((text) => `Run ${id}: ${text}`))),
    section("Figures", "comparison", headings, labels.map((label) => [label, ...runs.map(({ figures }) => figures.get(label) ?? "–")])),
    html("div", { class: "overlays" }, charts.map(({ panel }) => panel)));
  charts.forEach(({ draw }) => draw());
}
