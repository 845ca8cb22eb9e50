// The list of runs, with a box to tick for each that can be compared.
import { openRun } from "./address.js";
import { compare } from "./compare.js";
import { byId, html, once, refill } from "./dom.js";
import { SERIES, isOver, time } from "./format.js";

const RUNS_AT_A_TIME = 100;
const DATE = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
const ticked = new Set();
let listed = RUNS_AT_A_TIME;
let redraw = () => {};

function tick(id, on) {
  if (on) ticked.add(id);
  else ticked.delete(id);
  byId("compare").disabled = ticked.size < 2 || ticked.size > SERIES.length;
}

const describe = (run) => [
  `${run.workload ?? ""}`,
  `${run.position ? `queued, number ${run.position}` : run.status}${isOver(run) ? ` · ${time(run.time_us)}` : ""}`,
  `${run.gpus.toLocaleString("en")} GPUs · ${DATE.format(new Date(run.submitted))}`,
].filter((line) => line && line !== run.name);

export function drawRuns(runs, cluster, currentId) {
  redraw = () => drawRuns(runs, cluster, currentId);
  const words = byId("run-search").value.toLowerCase().split(" ");
  const found = runs.filter(({ id, name, status, workload }) => words.every((word) => `${id} ${name} ${status} ${workload}`.toLowerCase().includes(word)));
  const rows = found.slice(-listed).reverse().map((run) => ({ id: run.id, name: run.name, status: run.status, digest: run.digest, lines: describe(run) }));
  byId("more-runs").hidden = found.length <= listed;
  byId("more-runs").textContent = `Show more of ${found.length - rows.length}`;
  [...ticked].filter((id) => !runs.some((run) => run.id === id)).forEach((id) => tick(id, false));
  refill(byId("runs"), [rows, currentId], () => rows.map(({ id, name, status, digest, lines }) =>
    html("li", {},
      html("button", { class: "plain", title: name, "data-status": status, "aria-current": id === currentId, onclick: () => openRun(id) },
        html("span", { class: "cut" }, `${id} · ${name}`), lines.map((line) => html("small", { class: "cut" }, line))),
      digest && html("input", {
        type: "checkbox", "aria-label": `Compare run ${id}`, ...(ticked.has(id) && { checked: "" }), onchange: ({ target }) => tick(id, target.checked),
      }))));
  const silent = cluster.workers.filter((worker) => worker.silent_s).length;
  byId("new-run").hidden = byId("run-search").hidden = byId("compare").hidden = byId("run-again").hidden = !cluster.takes_runs;
  byId("workers").textContent = cluster.takes_runs ? `Workers: ${cluster.workers.length || "none"}${silent ? `, ${silent} silent` : ""}` : "";
}

byId("run-search").addEventListener("input", () => redraw());
byId("more-runs").addEventListener("click", () => {
  listed += RUNS_AT_A_TIME;
  redraw();
});
byId("compare").disabled = true;
byId("compare").addEventListener("click", once("compare", () => compare([...ticked].sort((a, b) => a - b))));
