// A finished run: its figures, its diagnosis with the critical path, its faults and its files.
import { openRun } from "./address.js";
import { download, get, getText, post, remove } from "./api.js";
import { byId, html, once, showReader, svg, tableRow } from "./dom.js";
import { BAD, bytes, count, percent, rate, time } from "./format.js";

const LEAST_SHARE = 0.01;
const CAUSE_COLOURS = ["#f2e86d", "#c792ff", "#ff9fc6", "#4fe0c4", "#ffa53d", "#9fd356", "#b8c4d6", "#d98c5f"];
const IDEAL_COLOURS = { compute: "#6aa5ff", sending: "#3563b0", "not-started": "#39424f" };
const FAULTY = /^(slow-|failed-|faults-together|pfc-pause-storm|retransmission)/;

function costOf({ cost_us, tail_cost_us, cost_measured, job }) {
  return cost_us == null ? "–" : [time(cost_us), cost_measured === false && "(an estimate)", job && `of ${job}`,
    tail_cost_us != null && `and ${time(tail_cost_us)} of the slowest requests`].filter(Boolean).join(" ");
}

/** The figures that a result has, each as a label and its text. */
export function headlines({ status, time_us, ideal_us, training, collective, flows, serving, network, bytes: payload, energy }) {
  return [
    ["Status", status],
    ["Time", time(time_us)],
    ideal_us != null && ["Ideal", time(ideal_us)],
    training && ["Step", time(1e6 * training.step_time_s)],
    training && ["Tokens/s", count(training.tokens_per_s)],
    training && ["MFU", percent(training.mfu)],
    collective?.time_us && ["Collective", time(collective.time_us)],
    collective?.busbw_gbs && ["Bus bandwidth", rate(collective.busbw_gbs)],
    flows?.fct_us && ["Flow p99", time(flows.fct_us.p99)],
    serving?.ttft_ms && ["First token p99", time(1e3 * serving.ttft_ms.p99)],
    serving?.token_ms && ["Token p99", time(1e3 * serving.token_ms.p99)],
    serving && ["Tokens/s", count(serving.tokens_per_s)],
    serving && ["Within SLO", percent(serving.within_slo)],
    ["Pauses", count(network.pfc_pauses)],
    ["Dropped", bytes(payload.dropped)],
    energy && ["Mean power", `${count(1000 * energy.mean_kw)}W`],
  ].filter(Boolean);
}

function criticalPath(table, endUs) {
  const legs = table.trim().split("\n").slice(1).map((line) => line.split(","));
  const causes = [...new Set(legs.map(([, , , cause]) => cause))];
  const others = causes.filter((cause) => !IDEAL_COLOURS[cause] && !FAULTY.test(cause));
  const colour = (cause) => IDEAL_COLOURS[cause] ?? (FAULTY.test(cause) ? BAD : CAUSE_COLOURS[others.indexOf(cause) % CAUSE_COLOURS.length]);
  const key = causes.map((cause) => {
    const entry = html("span", {}, `■ ${cause}`);
    entry.style.color = colour(cause);
    return entry;
  });
  return legs.length === 0 ? [] : [
    html("h2", {}, `Critical path, from 0 to ${time(endUs)}`),
    svg("svg", { id: "path", viewBox: "0 0 1000 1", preserveAspectRatio: "none" }, legs.map(([fromUs, toUs, device, cause, target]) =>
      svg("rect", { x: (1000 * fromUs) / endUs, width: (1000 * (toUs - fromUs)) / endUs, height: 1, fill: colour(cause) },
        svg("title", {}, `${device && `${device}: `}${cause} ${target}, ${time(toUs - fromUs)}`)))),
    html("div", { class: "actions" }, key),
  ];
}

const section = (title, id, headings, rows) =>
  rows.length === 0 ? [] : [html("h2", {}, title), html("table", { id }, tableRow("th", headings), rows.map((row) => tableRow("td", row)))];

function actions({ id, name }, files) {
  const save = (label, route, file) => html("button", { onclick: once(`save ${file}`, () => download(`runs/${id}/${route}`, file)) }, label);
  const newName = html("input", { id: "new-name", value: name, "aria-label": "Name" });
  const drop = async () => {
    if (!confirm(`Delete run ${id} and its folder?`)) return;
    await remove(`runs/${id}`);
    byId("reader").close();
    openRun("");
  };
  return html("div", { class: "actions", id: "downloads" },
    save("Save scenario", "scenario", `run-${id}.conf`),
    files.length > 0 ? [save("Save report", "report", `run-${id}.html`), save("Save folder", "folder", `run-${id}.zip`)] : [],
    newName,
    html("button", { onclick: once("rename", () => post(`runs/${id}/rename?name=${encodeURIComponent(newName.value)}`)) }, "Rename"),
    html("button", { class: "danger", onclick: once("delete", drop) }, "Delete"));
}

export async function showResult(run) {
  const title = `Run ${run.id}: ${run.name}`;
  if (!run.digest) return showReader(title, html("p", {}, run.reason), actions(run, []));
  // A run that is shown by weft run --serve has no folder.
  const [result, files] = await Promise.all([get(`runs/${run.id}/result`), get(`runs/${run.id}/files`).catch(() => [])]);
  const path = files.includes("path.csv") ? await getText(`runs/${run.id}/files/path.csv`) : "";
  const jobs = (result.jobs ?? []).filter((job) => job.diagnosis);
  const findings = (jobs.length > 0 ? jobs : [result]).flatMap(({ name, diagnosis }) =>
    (diagnosis ?? []).filter(({ share }) => share >= LEAST_SHARE).map((finding) => ({ ...finding, names: name ? [name] : [] })));
  return showReader(title,
    [result.reason, ...(result.warnings ?? [])].filter(Boolean).map((text) => html("p", { class: "notice" }, text)),
    html("div", { class: "headlines" }, headlines(result).map(([label, value]) => html("div", { class: "panel" }, html("h2", {}, label), html("b", {}, value)))),
    section("Diagnosis", "diagnosis", [...(jobs.length > 0 ? ["job"] : []), "share", "cause", "at", "what happened", "try"],
      findings.map(({ names, share, cause, target, detail, advice }) => [...names, percent(share), cause, target, detail, advice])),
    criticalPath(path, result.time_us),
    section("Faults", "fault-costs", ["fault", "on", "at", "lost", "cost"], result.faults.map((fault) =>
      [fault.type, fault.target, fault.happened_us == null ? "never" : time(fault.happened_us), bytes(fault.bytes_lost), costOf(fault)])),
    actions(run, files));
}
