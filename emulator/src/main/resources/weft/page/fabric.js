// Moves the heat map between the cluster, a part of it, a device and a link, and through time.
import { addressed, navigate } from "./address.js";
import { get } from "./api.js";
import { drawCells } from "./cells.js";
import { byId, html, refill, tip, toast } from "./dom.js";
import { FIGURES, RAMP, scale, time } from "./format.js";
import { inspectDevice, inspectHotPorts, inspectLink } from "./inspector.js";
import { shown } from "./names.js";
import { drawTorus } from "./torus.js";
import { drawWiring } from "./wiring.js";

const HINTS = {
  cluster: "Each cell is a switch or a node. Click, or use the arrow keys and Enter.",
  rack: "Each row of a rack is a tray. Click to zoom in.",
  torus: "A chip shows its link along z. Dashed links are circuits.",
  pod: "Each cell is a link. Click one, or a switch's name.",
  device: "Click a link to break it, or a neighbour to go there.",
};
const DEVICE = /^[a-z]+\/\d{1,9}$/;

let run;
let figure = "utilisation";
/** The time that the map shows; null for now, or for the whole of a run that is over. */
let momentUs = null;
let drawn;
let requests = 0;

const move = (place, link) => navigate({ run: run.id, place, link });
const go = (place) => move(place, "");
const choose = (device, port) => move(addressed("place"), `${device}/${port}`);

function viewOf() {
  const [, device, port] = addressed("link").match(/^([a-z]+\/\d{1,9})\/(\d{1,9})$/) ?? [];
  return { place: DEVICE.test(addressed("place")) ? addressed("place") : "", chosen: device && { device, port: Number(port) } };
}

function drawFrame(place, pod, link, level, top) {
  const steps = [...new Set(["", pod ?? "", place])];
  refill(byId("trail"), [steps, link?.name], () => [
    ...steps.map((step) => html("button", { class: "plain", onclick: () => go(step) }, shown(step) || "Cluster")),
    ...(link ? [html("button", { class: "plain" }, link.name)] : []),
  ]);
  refill(byId("figure-choice"), figure, () => Object.entries(FIGURES).map(([name, { label }]) =>
    html("button", { "aria-pressed": name === figure, onclick: () => redraw(() => (figure = name)) }, label)));
  byId("hint").textContent = HINTS[level];
  byId("ramp-top").textContent = FIGURES[figure].show(top);
  byId("stage").dataset.level = level;
  byId("canvas").toggleAttribute("hidden", level === "device");
  byId("wiring").toggleAttribute("hidden", level !== "device");
}

function drawScrubber() {
  const later = run.moments.findIndex((us) => us >= momentUs);
  byId("scrub-bar").hidden = run.moments.length === 0;
  byId("scrub").max = run.moments.length;
  byId("scrub").value = momentUs === null || later < 0 ? run.moments.length : later;
  byId("scrub-time").textContent = momentUs !== null ? time(momentUs) : run.over ? "whole run" : "now";
}

function levelOf(place, { torus, zones }) {
  if (torus) return "torus";
  if (zones) return zones.at(-1).strips[0].per_tray ? "rack" : "cluster";
  return place.startsWith("pod") ? "pod" : "device";
}

async function draw() {
  const { place, chosen } = viewOf();
  const { clientWidth, clientHeight } = byId("stage");
  drawScrubber();
  const key = JSON.stringify([place, chosen, figure, run.id, momentUs ?? run.frame, run.over, run.faults, clientWidth, clientHeight]);
  if (key === drawn) return;
  const request = ++requests;
  const query = `?figure=${figure}&at=${momentUs ?? "now"}`;
  const [answer, link] = await Promise.all([
    get(`runs/${run.id}/map${place && "/"}${place}${query}`),
    chosen && get(`runs/${run.id}/map/${chosen.device}/${chosen.port}${query}`),
  ]);
  if (request !== requests) return;
  drawn = key;
  const data = { ...answer, zones: answer.rack ?? answer.zones };
  const level = levelOf(place, data);
  const colours = scale(figure, data.torus ? [data.torus.values]
    : data.zones?.flatMap((zone) => zone.strips.map((strip) => strip.values)) ?? data.rows.flatMap((row) => [row.out, row.in]));
  drawFrame(place, data.pod, link, level, colours.top);
  if (level === "torus") drawTorus(data, colours, go, choose);
  else if (level === "device") drawWiring(data, colours, chosen, go, choose);
  else drawCells(data, colours, go, choose);
  if (link) inspectLink(link, run, run.frame);
  else if (place && !place.startsWith("pod")) inspectDevice(place, data, run);
  else inspectHotPorts(data.hot_ports ?? run.hotPorts, (device, port) => move(device, `${device}/${port}`));
}

async function redraw(change = () => {}) {
  change();
  tip();
  await drawFabric(run).catch((error) => toast(error.message));
}

export async function drawFabric(latest) {
  if (run?.id !== latest.id) momentUs = null;
  run = latest;
  await draw().catch((error) => {
    if (error.status !== 404 || !(addressed("place") || addressed("link"))) throw error;
    toast(error.message);
    location.replace(`#run=${run.id}`);
  });
}

async function find(text) {
  const { place, link } = await get(`runs/${run.id}/view/find?name=${encodeURIComponent(text)}`);
  move(place, link);
}

byId("ramp").style.background = `linear-gradient(90deg, ${RAMP})`;
byId("scrub").addEventListener("input", ({ target }) => redraw(() => (momentUs = run.moments[target.value] ?? null)));
byId("find").addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter") find(target.value).then(() => (target.value = ""), (error) => toast(error.message));
});
addEventListener("hashchange", () => run?.id === addressed("run") && redraw());
addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && !target.closest("input, select, textarea") && !document.querySelector("dialog[open]")) byId("trail").lastChild?.previousSibling?.click();
});
