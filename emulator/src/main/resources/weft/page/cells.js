// Draws the whole cluster, or one pod, as cells on a canvas. A scene is a list of grids: the cell
// under the pointer is found by arithmetic, so 200,000 of them cost no more than ten.
import { byId, tip } from "./dom.js";
import { BAD, DIM, RAMP, WARN } from "./format.js";

const canvas = byId("canvas");
const GAP = 8;
const TITLE = 18;
const SMALLEST_CLICKED = 7;
let scene = { grids: [], boxes: [] };

/** The columns that make n cells in a box most nearly square, with a full last row if possible. */
function columnsFor(n, width, height, aspect = 1) {
  const ideal = Math.min(n, Math.sqrt((n * width) / height / aspect));
  let best = Math.max(1, Math.round(ideal));
  let least = Infinity;
  for (let columns = Math.ceil(ideal / 2); columns <= Math.min(n, ideal * 2 + 1); columns++) {
    const cost = Math.abs(Math.log(columns / ideal)) + (n % columns ? 0.3 : 0) + 2 * (1 - n / (Math.ceil(n / columns) * columns));
    if (cost < least) [best, least] = [columns, cost];
  }
  return best;
}

function zoneScene(zone, box, largest, go) {
  const kinds = zone.strips.map((strip) => `${strip.kind}s`.replace("leafs", "leaves").replace("ocss", "OCSes").replace("storages", "storage"));
  const titled = box.h > 60 || !zone.name;
  const title = !zone.name ? new Intl.ListFormat("en-GB").format(kinds) : box.w > 250 ? `${zone.name}   ${kinds.join(" · ")}` : zone.name;
  scene.boxes.push({ ...box, title: titled && title, click: zone.name && (() => go(zone.name)), tip: zone.name });
  const pad = box.w > 120 ? 6 : 2;
  const sizes = zone.strips.map((strip) => largest.get(strip.kind) ?? strip.indices.length);
  const weights = sizes.map((size) => size ** 0.6);
  const w = box.w - 2 * pad;
  let y = box.y + (titled ? TITLE : pad);
  const heightPerWeight = (box.y + box.h - y - pad * weights.length) / weights.reduce((a, b) => a + b);
  zone.strips.forEach((strip, i) => {
    const h = weights[i] * heightPerWeight;
    const columns = columnsFor(sizes[i], w, h);
    const [cw, ch] = [w / columns, h / Math.ceil(sizes[i] / columns)];
    const name = (at) => `${strip.kind}/${strip.indices[at]}`;
    const click = (at) => go(Math.min(cw, ch) < SMALLEST_CLICKED && zone.name ? zone.name : name(at));
    const label = cw > 60 ? name : cw > 24 && ((at) => strip.indices[at]);
    scene.grids.push({ x: box.x + pad, y, cw, ch, columns, values: strip.values, states: strip.states, name, click, label: ch > 15 && label });
    y += h + pad;
  });
}

function clusterScene(zones, width, height, go) {
  const pods = zones.filter((zone) => zone.name);
  const above = zones.find((zone) => !zone.name);
  let y = 0;
  if (above) {
    const switches = above.strips.reduce((sum, strip) => sum + strip.indices.length, 0);
    y = Math.min(height / 4, TITLE + 38 + Math.sqrt(switches) / 2) + GAP;
    zoneScene(above, { x: 0, y: 0, w: width, h: y - GAP }, new Map(), go);
  }
  // A pod that is partly filled keeps the cells of a full one.
  const largest = new Map(pods[0].strips.map((strip) => [strip.kind, strip.indices.length]));
  const columns = columnsFor(pods.length, width, height - y, 1.3);
  const gap = pods.length > 64 ? 3 : GAP;
  const w = (width + gap) / columns;
  const h = (height - y + gap) / Math.ceil(pods.length / columns);
  pods.forEach((pod, i) =>
    zoneScene(pod, { x: (i % columns) * w, y: y + Math.floor(i / columns) * h, w: w - gap, h: h - gap }, largest, go));
}

/** A panel for each kind of switch, with a row for each switch and a cell for each of its ports. */
function podScene(detail, width, height, go, choose) {
  const kinds = [...new Set(detail.rows.map((row) => row.name.split("/")[0]))];
  const w = (width + GAP) / kinds.length - GAP;
  kinds.forEach((kind, panel) => {
    const rows = detail.rows.filter((row) => row.name.startsWith(kind));
    const x = panel * (w + GAP);
    const ch = Math.min(56, (height - TITLE - 6) / rows.length);
    const cw = (w - 92) / Math.max(...rows.map((row) => row.ports.length));
    scene.boxes.push({ x, y: 0, w, h: height, title: `${kind} ports: downlinks, then uplinks` });
    const labelEvery = Math.ceil(11 / ch);
    rows.forEach((row, i) => {
      const y = TITLE + i * ch;
      const side = i % labelEvery === 0 && row.name;
      scene.boxes.push({ x: x + 4, y, w: 74, h: ch, side, click: () => go(row.name), tip: row.name });
      for (const [from, to, shift] of [[0, row.downlinks, 0], [row.downlinks, row.ports.length, 6]]) {
        scene.grids.push({
          x: x + 80 + from * cw + shift, y, cw, ch, columns: to - from,
          values: row.out.slice(from, to), states: row.states.slice(from, to),
          name: (at) => `${row.name} → ${row.peers[from + at]}`,
          click: (at) => choose(row.name, row.ports[from + at]),
        });
      }
    });
  });
}

function paintGrid(pen, grid, faulty) {
  const { x, y, cw, ch, columns } = grid;
  const gap = Math.min(cw, ch) > 14 ? 2 : Math.min(cw, ch) > 3 ? 1 : 0;
  grid.values.forEach((value, at) => {
    const [column, row] = [at % columns, Math.floor(at / columns)];
    const [left, top] = [Math.round(x + column * cw), Math.round(y + row * ch)];
    const cell = [left, top, Math.round(x + (column + 1) * cw) - left - gap || 1, Math.round(y + (row + 1) * ch) - top - gap || 1];
    const shade = scene.scale.shade(value);
    pen.fillStyle = grid.states[at] === 2 ? BAD : RAMP[shade];
    pen.fillRect(...cell);
    if (grid.states[at]) faulty.push([cell, grid.states[at] === 2 ? BAD : WARN]);
    if (grid.label) {
      pen.fillStyle = shade > 30 || grid.states[at] === 2 ? "#04140fcc" : "#dfe8f5b0";
      pen.fillText(grid.label(at), left + cell[2] / 2, top + cell[3] / 2);
    }
  });
}

function paint(width, height) {
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(canvas).getPropertyValue("--mono")}`;
  pen.textBaseline = "middle";
  for (const box of scene.boxes) {
    pen.fillStyle = "#0a0f18";
    if (!("side" in box)) pen.fillRect(box.x, box.y, box.w, box.h);
    pen.fillStyle = DIM;
    if (box.title) pen.fillText(box.title, box.x + 6, box.y + 10);
    if (box.side) pen.fillText(box.side, box.x + 2, box.y + box.h / 2);
  }
  pen.textAlign = "center";
  const faulty = [];
  scene.grids.forEach((grid) => paintGrid(pen, grid, faulty));
  pen.lineWidth = 2;
  for (const [[x, y, w, h], colour] of faulty) {
    // A few faults among many small cells need a ring to be seen at all.
    const ring = Math.min(w, h) < 8 && faulty.length < 200 ? 2 : -1;
    pen.strokeStyle = colour;
    pen.strokeRect(x - ring, y - ring, w + 2 * ring, h + 2 * ring);
  }
}

function under({ offsetX, offsetY }) {
  for (const grid of scene.grids) {
    const column = Math.floor((offsetX - grid.x) / grid.cw);
    const at = Math.floor((offsetY - grid.y) / grid.ch) * grid.columns + column;
    if (column >= 0 && column < grid.columns && at >= 0 && at < grid.values.length) {
      return { tip: `${grid.name(at)}  ${scene.scale.show(grid.values[at])}`, click: () => grid.click(at) };
    }
  }
  return scene.boxes.find((box) =>
    box.click && offsetX >= box.x && offsetX < box.x + box.w && offsetY >= box.y && offsetY < box.y + box.h);
}

canvas.addEventListener("mousemove", (event) => {
  const found = under(event);
  canvas.style.cursor = found ? "pointer" : "";
  tip(event, found?.tip);
});
canvas.addEventListener("mouseleave", (event) => tip(event));
canvas.addEventListener("click", (event) => under(event)?.click());

/** Draws the cluster's zones, or a pod's detail. */
export function drawCells(data, scale, go, choose) {
  const { clientWidth: width, clientHeight: height } = byId("stage");
  scene = { grids: [], boxes: [], scale };
  (data.rows ? podScene : clusterScene)(data, width, height, go, choose);
  paint(width, height);
}
