// Polls the server, and hands each part of the page what it shows.
import { addressed } from "./address.js";
import { get, getText, post } from "./api.js";
import { drawCharts, withoutStalls } from "./charts.js";
import { byId, html, once, refill, showReader, toast } from "./dom.js";
import { drawFabric } from "./fabric.js";
import { isOver } from "./format.js";
import { drawFigures, drawHeading, drawNotices, showStatus } from "./heading.js";
import { replayExactly, runAgain } from "./launcher.js";
import { useNames } from "./names.js";
import { showResult } from "./result.js";
import { drawRuns } from "./runs.js";
import { drawStudies } from "./studies.js";
import { drawTimeline } from "./timeline.js";

const POLL_MS = 400;
const POLLS_PER_LIST = 4;
const FRAMES_KEPT = 5000;

let runs = [];
let watched = {};
let polls = 0;
let wake = () => {};

/** With no run named in the address, the page follows whichever is under way. */
const wantedId = () => addressed("run") || (runs.find((run) => ["running", "paused"].includes(run.status)) ?? runs.at(-1))?.id;

function refresh() {
  polls = 0;
  wake();
}

const steer = (path, body) => post(`runs/${watched.id}/${path}`, body).then(refresh);

/** A large run takes seconds to write its result. */
async function cancel() {
  showStatus("cancelling");
  const run = watched;
  run.cancelling = true;
  await steer("cancel").catch((error) => {
    run.cancelling = false;
    throw error;
  });
}

async function drawRun(id) {
  if (watched.id !== id) {
    watched = { id, frames: [], facts: await get(`runs/${id}/view/facts`) };
    useNames(watched.facts.names);
  }
  const update = await get(`runs/${id}/live?after=${watched.frames.at(-1)?.number ?? 0}`);
  watched.frames = withoutStalls([...watched.frames, ...update.frames]).slice(-FRAMES_KEPT);
  watched.status = update.run;
  const run = {
    id,
    over: isOver(update.run),
    frame: watched.frames.at(-1)?.number,
    faults: update.faults,
    hotPorts: update.hot_ports,
    moments: update.moments,
    inject: (fault) => steer("faults", JSON.stringify(fault)),
    repair: (fault) => steer(`faults/${fault.number}/repair`),
  };
  drawHeading(update, watched);
  drawNotices(update, watched.facts, () => steer("skip"));
  if (update.run.digest && update.latest?.training) watched.result ??= await get(`runs/${id}/result`);
  drawFigures(update, watched.result?.training);
  drawTimeline(run, update);
  drawCharts(watched.frames, update.faults, run.over);
  await drawFabric(run);
}

async function poll() {
  if (polls++ % POLLS_PER_LIST === 0) {
    const [list, cluster] = await Promise.all([get("runs"), get("cluster")]);
    runs = list;
    drawRuns(runs, cluster, wantedId());
    if (cluster.takes_runs) await drawStudies();
  }
  const known = runs.some(({ id }) => id === wantedId());
  document.body.classList.toggle("empty", !known);
  refill(byId("welcome-title"), addressed("run"), () => [addressed("run") ? `There is no run ${addressed("run")}` : "No run yet"]);
  if (known) await drawRun(wantedId());
}

const onClick = (id, action) => byId(id).addEventListener("click", once(id, action));
onClick("pause", () => steer(watched.status.status === "paused" ? "resume" : "pause"));
onClick("cancel", cancel);
onClick("run-again", () => runAgain(watched.id));
onClick("show-result", () => showResult(watched.status));
onClick("show-scenario", async () => {
  const { id, status } = watched;
  showReader("Scenario, with every default and injection",
    !byId("run-again").hidden && html("div", { class: "actions" },
      html("button", { id: "replay", onclick: once("replay", () => replayExactly(id, status.name)) }, "Replay exactly")),
    html("pre", { tabindex: 0 }, await getText(`runs/${id}/scenario`)));
});
byId("pace").addEventListener("change", ({ target }) => steer(`pace?to=${target.value}`).catch((error) => toast(error.message)));
document.querySelectorAll("[data-close]").forEach((button) => button.addEventListener("click", () => button.closest("dialog").close()));
addEventListener("hashchange", refresh);
addEventListener("weft-changed", refresh);

for (;;) {
  try {
    await poll();
  } catch (error) {
    if (error.status !== 401 && error.status !== 404) toast(error.message);
    // A server that has restarted numbers a run's frames afresh.
    watched.frames = [];
    polls = 0;
  }
  await new Promise((resolve) => {
    wake = resolve;
    setTimeout(resolve, POLL_MS);
  });
}
