// The panel for whatever is chosen: its figures, and the buttons that break and repair it.
import { byId, html, refill, svg } from "./dom.js";
import { FIGURES, bytes, percent } from "./format.js";

const SLOW_GPU = ["Slow to 50%", { type: "gpu-slow", to: 0.5 }];
const SWITCH = [["Break", { type: "switch-down" }], ["Links at 50%", { type: "link-degrade", to: 0.5 }]];
const ACTIONS = {
  link: [
    ["Break", { type: "link-down" }],
    ["Slow to 25%", { type: "link-degrade", to: 0.25 }],
    ["Flap", { type: "link-flap" }],
    ["1% errors", { type: "link-errors", rate: 0.01 }],
  ],
  node: [["Break", { type: "node-down" }], SLOW_GPU, ["Lose cooling", { type: "cooling-down" }]],
  gpu: [["Break", { type: "gpu-down" }], SLOW_GPU, ["Pause storm", { type: "pause-storm" }]],
};
const SPARK_POINTS = 60;

const [title, figures, buttons] = ["div", "div", "div"].map((tag) => html(tag, {}));
const duration = html("input", { size: 9, placeholder: "ever", "aria-label": "How long the fault lasts" });
byId("inspector").append(title, figures, buttons);

let history = {};

function showActions(kind, target, faultNumbers, run) {
  const lasting = run.faults.filter((fault) => fault.active && faultNumbers.includes(fault.number)).slice(-4);
  const inject = (fault) => run.inject({ ...fault, target, ...(duration.value.trim() && { for: duration.value }) });
  const has = ({ type }) => lasting.some((fault) => fault.type === type && fault.target === target);
  refill(buttons, [run.id, target, lasting, run.over], () => run.over ? [] : [
    html("div", { class: "actions" },
      (ACTIONS[kind] ?? SWITCH).map(([label, fault], i) =>
        html("button", { class: i ? "" : "danger", ...(has(fault) && { disabled: "" }), onclick: () => inject(fault) }, label)),
      html("label", { class: "dim" }, "for ", duration),
      lasting.map((fault) =>
        html("button", { class: "repair", title: fault.target, onclick: () => run.repair(fault) }, `Repair ${fault.type}`))),
  ]);
}

function showTitle(heading, name) {
  refill(title, [heading, name], () => [html("h2", {}, heading), ...(name ? [html("h3", { class: "cut" }, name)] : [])]);
}

const STATES = ["", " · impaired", " · down"];

export function inspectLink(link, run, frame) {
  const key = `${run.id} ${link.name} ${link.from}`;
  if (history.key !== key) history = { key, points: [] };
  if (history.frame !== frame) history.points = [...history.points, [link.out.utilisation, link.in.utilisation]].slice(-SPARK_POINTS);
  history.frame = frame;
  const line = (side) => svg("polyline", { points: history.points.map((point, i) => `${i},${102 - point[side] * 100}`).join(" ") });
  const row = (...cells) => html("tr", {}, cells.map((cell) => html("td", {}, cell)));
  showTitle(`Link${STATES[link.state]}`, link.name);
  refill(figures, [link, frame], () => [
    html("table", {}, row("sent by", link.from, link.to),
      Object.entries(FIGURES).map(([name, { label, show }]) => row(label, show(link.out[name]), show(link.in[name])))),
    svg("svg", { class: "spark", viewBox: `0 0 ${SPARK_POINTS} 104`, preserveAspectRatio: "none" }, line(0), line(1)),
  ]);
  showActions("link", link.name, link.faults, run);
}

export function inspectDevice(name, detail, run) {
  const kind = name.split("/")[0];
  const states = detail.rows.flatMap((row) => row.states);
  const summary = `${states.length} links, ${states.filter((state) => state === 2).length} down`;
  showTitle(`${kind}${STATES[Math.max(...detail.rows.map((row) => row.state))]}`, name);
  refill(figures, summary, () => [html("p", { class: "dim" }, summary)]);
  showActions(kind, name, detail.faults, run);
}

export function inspectHotPorts(ports, open) {
  showTitle("Busiest ports");
  // The rows stay and their text changes, so that a click is never lost between two frames.
  refill(figures, ports.length, () => ports.map(() =>
    html("button", { class: "plain hot" }, html("span", { class: "cut" }), html("span", { class: "dim" }), html("span", {}))));
  ports.forEach((port, i) => {
    const row = figures.children[i];
    [`${port.device} → ${port.peer}`, bytes(port.queue_bytes), percent(port.utilisation)]
      .forEach((text, cell) => (row.children[cell].textContent = text));
    row.onclick = () => open(port.device, port.port);
  });
  refill(buttons, null, () => []);
}
