// Lays out a torus by its axes: a panel for each z, with x across and y down. A chip has the colour
// of its link to the next panel.
import { BAD, WARN } from "./format.js";
import { GAP, TITLE, columnsFor, drawScene } from "./scene.js";

const AXES = 3;
const LARGEST_PITCH = 110;
const SMALLEST_CLICKED = 14;

export function drawTorus(chips, scale, go, choose) {
  const along = (axis) => [...new Set(chips.places.filter((_, at) => at % AXES === axis))].sort((a, b) => a - b);
  const [xs, ys, zs] = [0, 1, 2].map(along);
  drawScene(scale, (scene, width, height) => {
    const columns = columnsFor(zs.length, width, height, xs.length / (ys.length + 1));
    const [w, h] = [(width + GAP) / columns, (height + GAP) / Math.ceil(zs.length / columns)];
    const pitch = Math.min(LARGEST_PITCH, (w - GAP - 8) / xs.length, (h - GAP - TITLE - 2) / ys.length);
    const side = pitch * (pitch < SMALLEST_CLICKED ? 0.7 : 0.55);
    const corner = (panel) => [(panel % columns) * w, Math.floor(panel / columns) * h];
    zs.forEach((z, panel) => {
      const [x, y] = corner(panel);
      scene.boxes.push({ x, y, w: w - GAP, h: h - GAP, title: w > 200 ? `z = ${z}   x →  y ↓` : `z = ${z}` });
    });
    chips.gpus.forEach((gpu, chip) => {
      const place = chips.places.slice(AXES * chip, AXES * chip + AXES);
      const [left, top] = corner(zs.indexOf(place[2]));
      const [x, y] = [left + 6 + xs.indexOf(place[0]) * pitch, top + TITLE + ys.indexOf(place[1]) * pitch];
      const cube = chips.cube_side && `cube/${Math.floor(gpu / chips.cube_side ** AXES)}`;
      const open = () => go(pitch < SMALLEST_CLICKED && cube ? cube : `gpu/${gpu}`);
      const up = AXES * chip + 2;
      scene.grids.push({
        x, y, cw: side, ch: side, columns: 1, click: open, label: side > 28 && (() => gpu),
        values: [chips.ports[up] < 0 ? Math.max(chips.values[up - 1], chips.values[up - 2]) : chips.values[up]], states: [chips.states[chip]],
        name: () => `gpu/${gpu} at ${place.join(", ")}${cube ? ` in ${cube}` : ""}`,
      });
      for (const axis of [0, 1].filter((each) => chips.ports[AXES * chip + each] >= 0)) {
        const at = AXES * chip + axis;
        const circuit = chips.cube_side > 0 && (place[axis] + 1) % chips.cube_side === 0;
        const [length, across] = [pitch - side, Math.min(pitch - side - 0.1, side / 2)];
        scene.wires.push({
          ...(axis === 0 ? { x: x + side, y: y + (side - across) / 2, w: length, h: across } : { x: x + (side - across) / 2, y: y + side, w: across, h: length }),
          colour: [scale.colour(chips.values[at], 5), WARN, BAD][chips.link_states[at]], dashed: circuit,
          tip: `${circuit ? "circuit" : "link"} from gpu/${gpu} along ${"xy"[axis]}  ${scale.show(chips.values[at])}`,
          click: () => choose(`gpu/${gpu}`, chips.ports[at]),
        });
      }
    });
    if (chips.cube_side) outlineCubes(scene, [xs, ys], zs.map((_, panel) => corner(panel)), pitch, side, chips.cube_side);
  });
}

function outlineCubes(scene, [xs, ys], corners, pitch, side, cubeSide) {
  const size = (cubeSide - 1) * pitch + side + 2;
  for (const [left, top] of corners) {
    for (let column = 0; column < xs.length; column += cubeSide) {
      for (let row = 0; row < ys.length; row += cubeSide) {
        scene.boxes.push({ x: left + 5 + column * pitch, y: top + TITLE - 1 + row * pitch, w: size, h: size, fill: "#1c2940" });
      }
    }
  }
}
