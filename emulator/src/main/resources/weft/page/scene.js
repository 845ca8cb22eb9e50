// Paints a scene on the canvas, and finds what is under the pointer. Most of a scene is grids, whose
// cells are found by arithmetic, so 200,000 of them cost no more than ten.
import { byId, tip } from "./dom.js";
import { BAD, DIM, WARN } from "./format.js";

export const GAP = 8;
export const TITLE = 18;
export const CHARACTER = 6.7;
const canvas = byId("canvas");
let scene = { grids: [], boxes: [], wires: [] };

/** The columns that make n cells in a box most nearly square, with a full last row if possible. */
export function columnsFor(n, width, height, aspect = 1) {
  const ideal = Math.min(n, Math.sqrt((n * width) / height / aspect));
  let best = Math.max(1, Math.round(ideal));
  let least = Infinity;
  for (let columns = Math.ceil(ideal / 2); columns <= Math.min(n, ideal * 2 + 1); columns++) {
    const cost = Math.abs(Math.log(columns / ideal)) + (n % columns ? 0.3 : 0) + 2 * (1 - n / (Math.ceil(n / columns) * columns));
    if (cost < least) [best, least] = [columns, cost];
  }
  return best;
}

function paintGrid(pen, grid, faulty) {
  const { x, y, cw, ch, columns } = grid;
  const gap = Math.min(cw, ch) > 14 ? 2 : Math.min(cw, ch) > 3 ? 1 : 0;
  grid.values.forEach((value, at) => {
    const [column, row] = [at % columns, Math.floor(at / columns)];
    const [left, top] = [Math.round(x + column * cw), Math.round(y + row * ch)];
    const cell = [left, top, Math.round(x + (column + 1) * cw) - left - gap || 1, Math.round(y + (row + 1) * ch) - top - gap || 1];
    const shade = scene.scale.shade(value);
    pen.fillStyle = grid.states[at] === 2 ? BAD : scene.scale.colour(value);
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
    pen.fillStyle = box.fill ?? "#0a0f18";
    if (!("side" in box)) pen.fillRect(box.x, box.y, box.w, box.h);
    pen.fillStyle = DIM;
    if (box.title) pen.fillText(box.title, box.x + 6, box.y + 10);
    if (box.side) pen.fillText(box.side, box.x + 2, box.y + box.h / 2);
  }
  for (const { x, y, w, h, colour, dashed, faulty } of scene.wires) {
    pen.strokeStyle = colour;
    pen.lineWidth = faulty ? Math.max(4, Math.min(w, h)) : Math.max(1, Math.min(4, w, h));
    pen.setLineDash(dashed && !faulty ? [2, 2] : []);
    pen.stroke(new Path2D(w > h ? `M${x} ${y + h / 2}h${w}` : `M${x + w / 2} ${y}v${h}`));
  }
  pen.setLineDash([]);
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
  return [...scene.wires, ...scene.boxes].find((box) =>
    box.click && offsetX >= box.x && offsetX < box.x + box.w && offsetY >= box.y && offsetY < box.y + box.h);
}

canvas.addEventListener("mousemove", (event) => {
  const found = under(event);
  canvas.style.cursor = found ? "pointer" : "";
  tip(event, found?.tip);
});
canvas.addEventListener("mouseleave", (event) => tip(event));
canvas.addEventListener("click", (event) => under(event)?.click());

/** Where the keyboard is: a grid, and a cell of it. */
let cursor = { grid: 0, at: 0 };

function showCursor() {
  const grid = scene.grids[cursor.grid];
  byId("cursor").hidden = !canvas.matches(":focus-visible") || !(cursor.at < grid?.values.length);
  if (byId("cursor").hidden) return;
  const [x, y] = [grid.x + (cursor.at % grid.columns) * grid.cw, grid.y + Math.floor(cursor.at / grid.columns) * grid.ch];
  Object.assign(byId("cursor").style, { left: `${x}px`, top: `${y}px`, width: `${grid.cw}px`, height: `${grid.ch}px` });
  const { left, top } = canvas.getBoundingClientRect();
  tip({ clientX: left + x, clientY: top + y + grid.ch / 2 }, `${grid.name(cursor.at)}  ${scene.scale.show(grid.values[cursor.at])}`);
}

/** Left and right go through a grid's cells, and up and down through the grids. */
canvas.addEventListener("keydown", (event) => {
  const [grids, cells] = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0], Enter: [0, 0] }[event.key] ?? [];
  if (grids === undefined || scene.grids.length === 0) return;
  event.preventDefault();
  const within = (value, length) => Math.max(0, Math.min(length - 1, value));
  const grid = within(cursor.grid + grids, scene.grids.length);
  cursor = { grid, at: within(cursor.at + cells, scene.grids[grid].values.length) };
  if (event.key === "Enter") scene.grids[grid].click(cursor.at);
  showCursor();
});
canvas.addEventListener("focus", showCursor);
canvas.addEventListener("blur", (event) => {
  showCursor();
  tip(event);
});

/** `fill` puts grids, boxes and wires into an empty scene of a width and a height. */
export function drawScene(scale, fill) {
  const { clientWidth: width, clientHeight: height } = byId("stage");
  scene = { grids: [], boxes: [], wires: [], scale };
  fill(scene, width, height);
  paint(width, height);
  showCursor();
}
