// Polls the server, and hands each part of the page what it shows.
import { get, getText, post } from "./api.js";
import { drawCharts } from "./charts.js";
import { byId, html, refill, toast } from "./dom.js";
import { drawFabric } from "./fabric.js";
import { percent, rate, time } from "./format.js";
import { drawTimeline } from "./timeline.js";
import "./launcher.js";

const POLL_MS = 400;
const POLLS_PER_LIST = 4;
const RUNS_LISTED = 200;
const FRAMES_KEPT = 5000;
const PACES = [0, 100, 300, 1000, 3000, 10000, 100000];
const UNDER_WAY = ["running", "paused"];

let runs = [];
let watched = {};
let polls = 0;
let wake = () => {};

const isOver = (run) => run.status !== "queued" && !UNDER_WAY.includes(run.status);

/** With no run named in the address, the page follows whichever is under way. */
const wantedId = () =>
  location.hash.match(/run=(\d+)/)?.[1] ?? (runs.find((run) => UNDER_WAY.includes(run.status)) ?? runs.at(-1))?.id;

function refresh() {
  polls = 0;
  wake();
}

const steer = (path, body) => post(`runs/${watched.id}/${path}`, body).then(refresh, (error) => toast(error.message));

async function drawRuns() {
  const [list, cluster] = await Promise.all([get("runs"), get("cluster")]);
  runs = list;
  const rows = runs.slice(-RUNS_LISTED).reverse().map(({ id, name, status, gpus }) => ({ id, name, status, gpus }));
  refill(byId("runs"), [rows, wantedId()], () => rows.map(({ id, name, status, gpus }) =>
    html("li", {}, html("button", { class: "plain", "data-status": status, "aria-current": id === wantedId(), onclick: () => (location.hash = `run=${id}`) },
      html("span", { class: "cut" }, `${id} · ${name}`), html("small", {}, `${status} · ${gpus.toLocaleString("en")} GPUs`)))));
  byId("new-run").hidden = !cluster.takes_runs;
  byId("workers").textContent = cluster.takes_runs ? `Workers: ${cluster.workers.length || "none"}` : "";
}

function drawHeading(run) {
  const underWay = UNDER_WAY.includes(run.status);
  byId("run-name").textContent = run.name;
  byId("run-status").textContent = byId("run-status").dataset.status = run.status;
  byId("run-facts").textContent = `${run.gpus.toLocaleString("en")} GPUs` + (run.jvms > 1 ? ` on ${run.jvms} JVMs` : "");
  byId("run-progress").value = run.progress;
  byId("run-progress").hidden = !underWay || run.progress === 0;
  byId("pause").textContent = run.status === "paused" ? "Resume" : "Pause";
  byId("pause").disabled = byId("pace").disabled = !underWay;
  byId("cancel").disabled = isOver(run);
  byId("show-result").disabled = !run.digest;
  refill(byId("pace"), [run.id, run.pace], () => [...new Set([...PACES, run.pace])].sort((a, b) => a - b).map((pace) =>
    html("option", { value: pace, ...(pace === run.pace && { selected: "" }) }, pace ? `${time(1e6 / pace)} a second` : "flat out")));
}

function drawFigures({ run, faults, latest }) {
  const lasting = faults.filter((fault) => fault.active).length;
  const figures = [
    ["Time", time(run.time_us)],
    ...(latest?.training
      ? [["Step", time(latest.training.step_us)], ["Goodput", percent(latest.training.goodput)]]
      : [
        ["Throughput", latest ? rate(latest.throughput_gbs) : "–"],
        ["Collective", latest?.collective_us ? time(latest.collective_us) : "–"],
      ]),
    ["Computing", latest?.gpu_computing == null ? "–" : percent(latest.gpu_computing)],
    ["Links busy", latest ? percent(latest.gpu_busy) : "–"],
    ...(latest?.training || latest?.restarts ? [["Restarts", String(latest.restarts)]] : []),
    ["Faults", String(lasting), lasting > 0],
  ];
  refill(byId("figures"), figures, () => figures.map(([label, value, alarm]) =>
    html("div", { class: alarm ? "panel alarm" : "panel" }, html("h2", {}, label), html("b", {}, value))));
}

async function drawRun(id) {
  if (watched.id !== id) watched = { id, frames: [] };
  const update = await get(`runs/${id}/live?after=${watched.frames.at(-1)?.number ?? 0}`);
  watched.frames = [...watched.frames, ...update.frames].slice(-FRAMES_KEPT);
  const run = {
    id,
    over: isOver(update.run),
    frame: watched.frames.at(-1)?.number,
    faults: update.faults,
    hotPorts: update.hot_ports,
    inject: (fault) => steer("faults", JSON.stringify(fault)),
    repair: (fault) => steer(`faults/${fault.number}/repair`),
  };
  drawHeading(update.run);
  drawFigures(update);
  drawTimeline(run, update);
  drawCharts(watched.frames, update.faults, run.over);
  await drawFabric(run);
}

async function read(title, route) {
  byId("reader-title").textContent = title;
  byId("reader-text").textContent = await getText(`runs/${watched.id}/${route}`);
  byId("reader").showModal();
}

byId("pause").addEventListener("click", ({ target }) => steer(target.textContent.toLowerCase()));
byId("cancel").addEventListener("click", () => steer("cancel"));
byId("pace").addEventListener("change", ({ target }) => steer(`pace?to=${target.value}`));
byId("show-scenario").addEventListener("click", () => read("Scenario, with its injections", "scenario"));
byId("show-result").addEventListener("click", () => read("Result", "summary"));
document.querySelectorAll("[data-close]").forEach((button) => button.addEventListener("click", () => button.closest("dialog").close()));
addEventListener("hashchange", refresh);

for (;;) {
  try {
    if (polls++ % POLLS_PER_LIST === 0) await drawRuns();
    document.body.classList.toggle("empty", !wantedId());
    if (wantedId()) await drawRun(wantedId());
  } catch (error) {
    if (error.status !== 401) toast(error.message);
    // A server that has restarted numbers a run's frames afresh.
    watched.frames = [];
  }
  await new Promise((resolve) => setTimeout((wake = resolve), POLL_MS));
}
