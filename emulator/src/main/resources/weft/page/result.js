// A finished run: its figures, its diagnosis with the critical path, its faults and its files.
import { openRun } from "./address.js";
import { download, get, getText, post, remove } from "./api.js";
import { byId, html, notices, once, section, showReader, svg, tiles, toast } from "./dom.js";
import { auditOf, caveatsOf, jobFigures, runFigures } from "./figures.js";
import { BAD, bytes, percent, time } from "./format.js";
import { replayOf } from "./replay.js";

const MOST_JOBS = 30;
const LEAST_SHARE = 0.01;
const CAUSE_COLOURS = ["#f2e86d", "#c792ff", "#ff9fc6", "#4fe0c4", "#ffa53d", "#9fd356", "#b8c4d6", "#d98c5f"];
const IDEAL_COLOURS = { compute: "#6aa5ff", sending: "#3563b0", "not-started": "#39424f" };
const FAULTY = /^(slow-|failed-|faults-together|pfc-pause-storm|retransmission)/;

function costOf({ cost_us, tail_cost_us, cost_measured, job }) {
  return cost_us == null ? "–" : [time(cost_us), cost_measured === false && "(an estimate)", job && `of ${job}`,
    tail_cost_us != null && `and ${time(tail_cost_us)} of the slowest requests`].filter(Boolean).join(" ");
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

const titleOf = (id, name) => `Run ${id}: ${name}`;

function actions({ id, name }, files, facts) {
  const save = (label, route, file) => html("button", { onclick: once(`save ${file}`, () => download(`runs/${id}/${route}`, file)) }, label);
  const newName = html("input", { id: "new-name", value: name, "aria-label": "Name" });
  const rename = async () => {
    const renamed = await post(`runs/${id}/rename?name=${encodeURIComponent(newName.value)}`);
    byId("reader-title").textContent = titleOf(id, renamed.name);
    toast(`Run ${id} is now called ${renamed.name}.`, "done");
    dispatchEvent(new Event("weft-changed"));
  };
  const drop = async () => {
    if (!confirm(`Delete run ${id} and its folder?`)) return;
    await remove(`runs/${id}`);
    byId("reader").close();
    openRun("");
  };
  return html("div", { class: "actions", id: "downloads" },
    facts.has_files ? save("Save scenario", "view/scenario", `scenario-${id}.zip`) : save("Save scenario", "scenario", `run-${id}.conf`),
    files.length > 0 ? [save("Save report", "report", `run-${id}.html`), save("Save folder", "folder", `run-${id}.zip`)] : [],
    newName,
    html("button", { id: "rename", onclick: once("rename", rename) }, "Rename"),
    html("button", { class: "danger", onclick: once("delete", drop) }, "Delete"));
}

export async function showResult(run) {
  const title = titleOf(run.id, run.name);
  const facts = await get(`runs/${run.id}/view/facts`);
  if (!run.digest) return showReader(title, html("p", {}, run.reason), actions(run, [], facts));
  // A run that is shown by weft run --serve has no folder.
  const [result, files] = await Promise.all([get(`runs/${run.id}/result`), get(`runs/${run.id}/files`).catch(() => [])]);
  const path = files.includes("path.csv") ? await getText(`runs/${run.id}/files/path.csv`) : "";
  const jobs = (result.jobs ?? []).filter((job) => job.diagnosis);
  const findings = (jobs.length > 0 ? jobs : [result]).flatMap(({ name, diagnosis }) =>
    (diagnosis ?? []).filter(({ share }) => share >= LEAST_SHARE).map((finding) => ({ ...finding, names: name ? [name] : [] })));
  return showReader(title,
    notices(caveatsOf(result, facts)),
    html("div", { class: "headlines" }, tiles(runFigures(result))),
    section("Order of repair", "repairs", ["link", "state", "cost"], (result.repairs ?? []).map((repair) => [repair.target, repair.state, costOf(repair)])),
    replayOf(result),
    section(result.jobs?.length > MOST_JOBS ? `The ${MOST_JOBS} jobs that were slowed most` : "Jobs", "jobs", ["job", "GPUs", "figures"],
      (result.jobs ?? []).toSorted((a, b) => (b.slowdown ?? 0) - (a.slowdown ?? 0)).slice(0, MOST_JOBS).map((job) => [job.name, job.gpus, jobFigures(job)])),
    section("Diagnosis", "diagnosis", [...(jobs.length > 0 ? ["job"] : []), "share", "cause", "at", "what happened", "try"],
      findings.map(({ names, share, cause, target, detail, advice }) => [...names, percent(share), cause, target, detail, advice])),
    criticalPath(path, result.time_us),
    section("Faults", "fault-costs", ["fault", "on", "at", "lost", "cost"], result.faults.filter((fault) => !fault.state).map((fault) =>
      [fault.type, fault.target, fault.happened_us == null ? "never" : time(fault.happened_us), bytes(fault.bytes_lost), costOf(fault)])),
    html("p", { id: "audit", class: "dim" }, auditOf(result.engine)),
    actions(run, files, facts));
}
