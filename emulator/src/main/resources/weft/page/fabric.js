// Moves the heat map between the cluster, a pod, a device and a link.
import { get } from "./api.js";
import { drawCells } from "./cells.js";
import { byId, html, refill, tip, toast } from "./dom.js";
import { FIGURES, RAMP, scale } from "./format.js";
import { inspectDevice, inspectHotPorts, inspectLink } from "./inspector.js";
import { drawWiring } from "./wiring.js";

const HINTS = {
  cluster: "Each cell is a switch or a node. Click one, or a pod, to zoom in.",
  pod: "Each cell is a link. Click one to break it, or a name to open the switch.",
  device: "Click a link to break or repair it, or a neighbour to go there.",
};

let run;
let view = { place: "", figure: "utilisation", chosen: null };
let drawn;
let requests = 0;

function change(to) {
  view = { ...view, ...to };
  tip();
  draw().catch((error) => {
    toast(error.message);
    if (error.status === 404) change({ place: "", chosen: null });
  });
}

const go = (place) => change({ place, chosen: null });
const choose = (device, port) => change({ chosen: { device, port } });

function drawFrame({ place, figure }, pod, level, top) {
  const trail = [...new Set(["", pod ?? "", place])];
  refill(byId("trail"), trail, () => trail.map((step) => html("button", { class: "plain", onclick: () => go(step) }, step || "Cluster")));
  refill(byId("figure-choice"), figure, () => Object.entries(FIGURES).map(([name, { label }]) =>
    html("button", { "aria-pressed": name === figure, onclick: () => change({ figure: name }) }, label)));
  byId("hint").textContent = run.over ? "Figures are over the whole run." : HINTS[level];
  byId("ramp-top").textContent = FIGURES[figure].show(top);
  byId("canvas").toggleAttribute("hidden", level === "device");
  byId("wiring").toggleAttribute("hidden", level !== "device");
}

async function draw() {
  const { place, figure, chosen } = view;
  const { clientWidth, clientHeight } = byId("stage");
  const key = JSON.stringify([view, run.id, run.frame, run.over, run.faults, clientWidth, clientHeight]);
  if (key === drawn) return;
  const request = ++requests;
  const [data, link] = await Promise.all([
    get(`runs/${run.id}/map${place && "/"}${encodeURI(place)}?figure=${figure}`),
    chosen && get(`runs/${run.id}/map/${chosen.device}/${chosen.port}`),
  ]);
  if (request !== requests) return;
  drawn = key;
  const level = !place ? "cluster" : place.startsWith("pod") ? "pod" : "device";
  const colours = scale(figure, place ? data.rows.flatMap((row) => [row.out, row.in]) : data.flatMap((zone) => zone.strips.map((strip) => strip.values)));
  drawFrame(view, data.pod, level, colours.top);
  if (level === "device") drawWiring(data, colours, chosen, go, choose);
  else drawCells(data, colours, go, choose);
  if (link) inspectLink(link, run, run.frame);
  else if (level === "device") inspectDevice(place, data, run);
  else inspectHotPorts(run.hotPorts, (device, port) => change({ place: device, chosen: { device, port } }));
}

export function drawFabric(latest) {
  if (run?.id !== latest.id) view = { ...view, place: "", chosen: null };
  run = latest;
  return draw();
}

byId("ramp").style.background = `linear-gradient(90deg, ${RAMP})`;
byId("find").addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter") return;
  go(target.value.trim().toLowerCase().replace(/^([a-z]+)\W*(\d+)$/, "$1/$2"));
  target.value = "";
});
addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && !document.querySelector("dialog[open]")) byId("trail").lastChild?.previousSibling?.click();
});
