// Draws one switch, or the GPUs of one node, with a wire to each of their peers.
import { byId, refill, svg, tip } from "./dom.js";
import { fitted, shown } from "./names.js";
import { CHARACTER } from "./scene.js";

const MARGIN = 74;
const HUB_HEIGHT = 40;
let latest;

/** A GPU's links within its node or cube are drawn downwards, and the others upwards. */
const leadsUp = (row, at) => (row.name.startsWith("gpu") ? !/^(nvswitch|gpu)/.test(row.peers[at]) : at >= row.downlinks);

const pressable = (label, action) => ({ tabindex: 0, role: "button", "aria-label": label, onclick: action, onkeydown: ({ key }) => key === "Enter" && action() });

function peerBox(name, x, y, room, up, go) {
  const roomy = room > 84;
  const w = roomy ? Math.min(room - 4, Math.max(80, CHARACTER * (shown(name).length + 2))) : Math.max(2, Math.min(28, room - 3));
  const place = roomy ? { x, y: y + 4, "text-anchor": "middle" }
    : { transform: `translate(${x + 4} ${y + (up ? -10 : 10)}) rotate(-90)`, "text-anchor": up ? "start" : "end" };
  const h = roomy ? 24 : 12;
  return svg("g", {},
    svg("rect", { x: x - w / 2, y: y - h / 2, width: w, height: h, rx: 3, ...pressable(shown(name), () => go(name)) }, svg("title", {}, shown(name))),
    room > 10 ? svg("text", place, fitted(name, roomy ? w / CHARACTER - 1 : 10)) : null);
}

function wire(index, at, path, room, choose) {
  const row = () => latest.rows[index];
  const describe = () => `${shown(row().name)} port ${row().numbers[at]} → ${shown(row().peers[at])}\n`
    + `out ${latest.scale.show(row().out[at])}  in ${latest.scale.show(row().in[at])}`;
  const pick = () => choose(row().name, row().ports[at]);
  return svg("g", {
    class: "link", "data-row": index, "data-at": at, ...pressable(`${shown(row().name)}:${shown(row().peers[at])}`, pick),
    onmousemove: (event) => tip(event, describe()), onmouseleave: (event) => tip(event),
  },
  svg("path", { class: "reach", d: path, "stroke-width": Math.min(14, room) }),
  svg("path", { class: "wire", d: path, "stroke-width": Math.max(1, Math.min(4, room / 4)) }));
}

function build(rows, width, height, go, choose) {
  const hubRoom = (width * 0.8) / rows.length;
  const hubWidth = Math.min(hubRoom - 8, Math.max(200, rows[0].ports.length * 16));
  const hubX = (index) => width * 0.1 + (index + 0.5) * hubRoom;
  const [wires, boxes] = [[], []];
  for (const up of [true, false]) {
    const ends = rows.map((row) => row.ports.map((_, at) => at).filter((at) => leadsUp(row, at) === up));
    const peersOfEnds = rows.flatMap((row, index) => ends[index].map((at) => row.peers[at]));
    const peers = [...new Set(peersOfEnds)];
    const room = width / peers.length;
    const y = up ? (room > 84 ? 14 : MARGIN) : height - (room > 84 ? 14 : MARGIN);
    const hubY = height / 2 + (up ? -HUB_HEIGHT : HUB_HEIGHT) / 2;
    const parallel = peersOfEnds.length / peers.length;
    const drawn = new Map();
    rows.forEach((row, index) => ends[index].forEach((at, order) => {
      const place = drawn.get(row.peers[at]) ?? 0;
      drawn.set(row.peers[at], place + 1);
      const from = hubX(index) + ((order + 0.5) / ends[index].length - 0.5) * hubWidth;
      const to = (peers.indexOf(row.peers[at]) + 0.5) * room + ((place + 0.5) / parallel - 0.5) * (room > 84 ? 72 : Math.min(24, room / 2));
      const middle = (hubY + y) / 2;
      wires.push(wire(index, at, `M${from} ${hubY}C${from} ${middle} ${to} ${middle} ${to} ${y}`, hubWidth / ends[index].length, choose));
    }));
    boxes.push(...peers.map((name, i) => peerBox(name, (i + 0.5) * room, y, room, up, go)));
  }
  const hubs = rows.map((row, index) => svg("g", { class: "hub" },
    svg("rect", { x: hubX(index) - hubWidth / 2, y: (height - HUB_HEIGHT) / 2, width: hubWidth, height: HUB_HEIGHT, rx: 6, ...pressable(shown(row.name), () => go(row.name)) }),
    hubWidth > 60 ? svg("text", { x: hubX(index), y: height / 2 + 5, "text-anchor": "middle" }, fitted(row.name, hubWidth / 8.5 - 1)) : null));
  return [...wires, ...boxes, ...hubs];
}

export function drawWiring({ rows }, scale, chosen, go, choose) {
  const { clientWidth: width, clientHeight: height } = byId("stage");
  const stage = byId("wiring");
  latest = { rows, scale };
  refill(stage, [rows.map((row) => [shown(row.name), row.peers]), width, height], () => build(rows, width, height, go, choose));
  stage.querySelectorAll(".hub").forEach((hub, index) => (hub.dataset.state = rows[index].state));
  for (const link of stage.querySelectorAll(".link")) {
    const [row, at] = [rows[link.dataset.row], link.dataset.at];
    link.dataset.state = row.states[at];
    link.classList.toggle("chosen", chosen?.device === row.name && chosen.port === row.ports[at]);
    // The darkest shades would vanish into the panel.
    link.lastChild.setAttribute("stroke", scale.colour(Math.max(row.out[at], row.in[at]), 5));
  }
}
