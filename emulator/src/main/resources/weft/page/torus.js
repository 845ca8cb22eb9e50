// Lays out a torus by its axes: a panel for each z, with x across and y down. A chip has the colour
// of its link to the next panel. The optical switches stand above the panels.
import { zoneScene } from "./cells.js";
import { BAD, WARN } from "./format.js";
import { GAP, TITLE, drawScene } from "./scene.js";

const AXES = 3;
const SMALLEST_CLICKED = 14;
const SWITCHES_HEIGHT = 58;

/** The panels fill the map, in the columns that give the chips most room. */
function layoutOf([xs, ys, zs], width, height) {
  const layouts = zs.map((_, at) => {
    const columns = at + 1;
    const rows = Math.ceil(zs.length / columns);
    const [w, h] = [(width + GAP) / columns, (height + GAP) / rows];
    const pitch = [(w - GAP - 8) / xs.length, (h - GAP - TITLE - 2) / ys.length];
    return { columns, w, h, pitch, room: (Math.min(...pitch) * zs.length) / (columns * rows) };
  });
  return layouts.reduce((best, layout) => (layout.room > best.room ? layout : best));
}

function addChip(scene, chips, chip, [x, y], { pitch, side }, { go, choose }) {
  const gpu = chips.gpus[chip];
  const place = chips.places.slice(AXES * chip, AXES * chip + AXES);
  const cube = chips.cube_side && `cube/${Math.floor(gpu / chips.cube_side ** AXES)}`;
  const up = AXES * chip + 2;
  scene.grids.push({
    x, y, cw: side[0], ch: side[1], columns: 1, label: Math.min(...side) > 20 && side[0] > 28 && (() => gpu),
    values: [chips.ports[up] < 0 ? Math.max(chips.values[up - 1], chips.values[up - 2]) : chips.values[up]], states: [chips.states[chip]],
    name: () => `gpu/${gpu} at ${place.join(", ")}${cube ? ` in ${cube}` : ""}`,
    click: () => go(Math.min(...pitch) < SMALLEST_CLICKED && cube ? cube : `gpu/${gpu}`),
  });
  for (const axis of [0, 1].filter((each) => chips.ports[AXES * chip + each] >= 0)) {
    const at = AXES * chip + axis;
    const circuit = chips.cube_side > 0 && (place[axis] + 1) % chips.cube_side === 0;
    const length = pitch[axis] - side[axis];
    const across = Math.min(length - 0.1, side[1 - axis] / 2);
    scene.wires.push({
      ...(axis === 0 ? { x: x + side[0], y: y + (side[1] - across) / 2, w: length, h: across } : { x: x + (side[0] - across) / 2, y: y + side[1], w: across, h: length }),
      colour: [scene.scale.colour(chips.values[at], 5), WARN, BAD][chips.link_states[at]], dashed: circuit, faulty: chips.link_states[at] > 0,
      tip: `${circuit ? "circuit" : "link"} from gpu/${gpu} along ${"xy"[axis]}  ${scene.scale.show(chips.values[at])}`,
      click: () => choose(`gpu/${gpu}`, chips.ports[at]),
    });
  }
}

function outlineCubes(scene, [xs, ys], [left, top], { pitch, side }, cubeSide) {
  const [w, h] = [0, 1].map((axis) => (cubeSide - 1) * pitch[axis] + side[axis] + 2);
  for (let column = 0; column < xs.length; column += cubeSide) {
    for (let row = 0; row < ys.length; row += cubeSide) {
      scene.boxes.push({ x: left + 5 + column * pitch[0], y: top + TITLE - 1 + row * pitch[1], w, h, fill: "#1c2940" });
    }
  }
}

export function drawTorus({ torus: chips, zones: [switches] = [] }, scale, go, choose) {
  const axes = [0, 1, 2].map((axis) => [...new Set(chips.places.filter((_, at) => at % AXES === axis))].sort((a, b) => a - b));
  drawScene(scale, (scene, width, height) => {
    const top = switches ? SWITCHES_HEIGHT + GAP : 0;
    if (switches) zoneScene(scene, switches, { x: 0, y: 0, w: width, h: SWITCHES_HEIGHT }, new Map(), go);
    const { columns, w, h, pitch } = layoutOf(axes, width, height - top);
    const sizes = { pitch, side: pitch.map((each) => each * (each < SMALLEST_CLICKED ? 0.7 : 0.6)) };
    const corners = axes[2].map((_, panel) => [(panel % columns) * w, top + Math.floor(panel / columns) * h]);
    corners.forEach(([x, y], panel) => {
      scene.boxes.push({ x, y, w: w - GAP, h: h - GAP, title: `z = ${axes[2][panel]}${w > 200 ? "   x →  y ↓" : ""}` });
      if (chips.cube_side) outlineCubes(scene, axes, [x, y], sizes, chips.cube_side);
    });
    chips.gpus.forEach((_, chip) => {
      const [column, row, panel] = axes.map((places, axis) => places.indexOf(chips.places[AXES * chip + axis]));
      addChip(scene, chips, chip, [corners[panel][0] + 6 + column * pitch[0], corners[panel][1] + TITLE + row * pitch[1]], sizes, { go, choose });
    });
  });
}
