// Lays out a switched cluster, a pod or a rack as cells.
import { fitted, shown } from "./names.js";
import { CHARACTER, GAP, TITLE, columnsFor, drawScene } from "./scene.js";

const SMALLEST_CLICKED = 7;

export function zoneScene(scene, zone, box, largest, go) {
  const kinds = zone.strips.map((strip) => `${strip.kind}s`.replace("leafs", "leaves").replace("ocss", "optical switches").replace("storages", "storage"));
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
    const label = cw > 60 ? (at) => fitted(name(at), cw / CHARACTER - 1) : cw > 24 && shown(name(0)) === name(0) && ((at) => strip.indices[at]);
    scene.grids.push({ x: box.x + pad, y, cw, ch, columns, values: strip.values, states: strip.states, name: (at) => shown(name(at)), click, label: ch > 15 && label });
    y += h + pad;
  });
}

/** A rack as it stands: compute trays above and below its switch trays, a row for each tray. */
function rackScene(scene, zone, box, go) {
  const [switches, gpus] = zone.strips;
  const trays = (strip) => Math.ceil(strip.indices.length / strip.per_tray);
  const titled = box.h > 90 && box.w > 56;
  const labelled = box.w > 300 && box.h > 160;
  scene.boxes.push({ ...box, title: titled && fitted(zone.name, box.w / CHARACTER - 1), click: () => go(zone.name), tip: shown(zone.name) });
  const w = Math.min(box.w - 4 - (labelled ? 130 : 0), 640);
  const x = box.x + (labelled ? 126 : 2);
  let y = box.y + (titled ? TITLE : 2);
  const ch = (box.y + box.h - y - 2) / (trays(switches) + trays(gpus));
  const upper = Math.ceil(trays(gpus) / 2) * gpus.per_tray;
  for (const [strip, from, to] of [[gpus, 0, upper], [switches, 0, Infinity], [gpus, upper, Infinity]]) {
    const values = strip.values.slice(from, to);
    const name = (at) => `${strip.kind}/${strip.indices[from + at]}`;
    const cw = w / strip.per_tray;
    const click = (at) => go(ch < SMALLEST_CLICKED ? zone.name : name(at));
    scene.grids.push({ x, y, cw, ch, columns: strip.per_tray, values, states: strip.states.slice(from, to), click,
      name: (at) => shown(name(at)), label: ch > 10 && cw > 56 && ((at) => fitted(name(at), cw / CHARACTER - 1)) });
    const rows = Math.ceil(values.length / strip.per_tray);
    if (labelled) scene.boxes.push({ x: box.x + 4, y, w: 120, h: rows * ch, side: `${rows} ${strip === gpus ? "compute" : "switch"} trays` });
    y += rows * ch;
  }
}

function clusterScene(scene, zones, width, height, go) {
  const pods = zones.filter((zone) => zone.name);
  const above = zones.find((zone) => !zone.name);
  let y = 0;
  if (above) {
    const switches = above.strips.reduce((sum, strip) => sum + strip.indices.length, 0);
    y = Math.min(height / 4, TITLE + 38 + Math.sqrt(switches) / 2) + GAP;
    zoneScene(scene, above, { x: 0, y: 0, w: width, h: y - GAP }, new Map(), go);
  }
  // A pod that is partly filled keeps the cells of a full one.
  const racks = Boolean(pods[0].strips[0].per_tray);
  const largest = new Map(pods[0].strips.map((strip) => [strip.kind, strip.indices.length]));
  const columns = columnsFor(pods.length, width, height - y, racks ? 0.4 : 1.3);
  const gap = pods.length > 64 ? 3 : GAP;
  const w = (width + gap) / columns;
  const h = (height - y + gap) / Math.ceil(pods.length / columns);
  pods.forEach((pod, i) => {
    const box = { x: (i % columns) * w, y: y + Math.floor(i / columns) * h, w: w - gap, h: h - gap };
    if (racks) rackScene(scene, pod, box, go);
    else zoneScene(scene, pod, box, largest, go);
  });
}

/** A panel for each kind of switch, with a row for each switch and a cell for each of its ports. */
function podScene(scene, detail, width, height, go, choose) {
  const kinds = [...new Set(detail.rows.map((row) => row.name.split("/")[0]))];
  const w = (width + GAP) / kinds.length - GAP;
  kinds.forEach((kind, panel) => {
    const rows = detail.rows.filter((row) => row.name.startsWith(kind));
    const x = panel * (w + GAP);
    const ch = Math.min(56, (height - TITLE - 6) / rows.length);
    const cw = (w - 92) / Math.max(...rows.map((row) => row.ports.length));
    scene.boxes.push({ x, y: 0, w, h: height, title: w > 250 ? `${kind} ports: downlinks, then uplinks` : `${kind} ports` });
    const labelEvery = Math.ceil(11 / ch);
    rows.forEach((row, i) => {
      const y = TITLE + i * ch;
      const side = i % labelEvery === 0 && fitted(row.name, 11);
      scene.boxes.push({ x: x + 4, y, w: 74, h: ch, side, click: () => go(row.name), tip: shown(row.name) });
      for (const [from, to, shift] of [[0, row.downlinks, 0], [row.downlinks, row.ports.length, 6]]) {
        scene.grids.push({
          x: x + 80 + from * cw + shift, y, cw, ch, columns: to - from,
          values: row.out.slice(from, to), states: row.states.slice(from, to),
          name: (at) => `${shown(row.name)}[${row.numbers[from + at]}] → ${shown(row.peers[from + at])}`,
          click: (at) => choose(row.name, row.ports[from + at]),
        });
      }
    });
  });
}

/** Draws zones, or the rows of a pod. */
export function drawCells({ zones, rows }, scale, go, choose) {
  drawScene(scale, (scene, width, height) => {
    if (zones) clusterScene(scene, zones, width, height, go);
    else podScene(scene, { rows }, width, height, go, choose);
  });
}
