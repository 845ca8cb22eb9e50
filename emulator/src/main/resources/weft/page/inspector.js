// The panel for whatever is chosen: its figures, and the buttons that break and repair it.
import { byId, html, once, refill, svg, tableRow } from "./dom.js";
import { FIGURES, percent } from "./format.js";
import { shown } from "./names.js";

const SLOW_LINK = ["Slow", "link-degrade"];
const SLOW_GPU = ["Slow", "gpu-slow"];
const DRAIN = ["Drain", "drain"];
const NODES = [["Break", "node-down"], SLOW_GPU, ["Lose cooling", "cooling-down"], ["Pause storm", "pause-storm"], DRAIN];
const SWITCH = [["Break", "switch-down"], SLOW_LINK, ["Flap", "link-flap"], ["Errors", "link-errors"], DRAIN];
const ACTIONS = {
  link: [["Break", "link-down"], ...SWITCH.slice(1)],
  gpu: [["Break", "gpu-down"], SLOW_GPU, ["Pause storm", "pause-storm"]],
  node: NODES,
  rack: NODES,
  cube: NODES,
};
const SPARK_POINTS = 60;

/** A link may flap this often at most, which stands for "for ever". */
const MOST_FLAPS = 100000;

const field = (id, label, types, attributes, [least, most, unit] = []) => {
  const input = html("input", { id, size: 5, ...attributes });
  return { input, types, least, most, unit, label: html("label", { class: "dim" }, `${label} `, input) };
};
const FIELDS = {
  to: field("fault-to", "to %", ["link-degrade", "gpu-slow", "cooling-down"], { value: 25 }, [0.1, 100, "%"]),
  rate: field("fault-rate", "error rate", ["link-errors"], { value: 0.01 }, [1e-15, 1, ""]),
  period: field("fault-period", "flap ms", ["link-flap"], { value: 4 }, [0.001, 800, "ms"]),
  for: field("fault-for", "for", null, { placeholder: "ever" }),
};

const [title, figures, buttons, values] = ["", "", "", "actions"].map((name) => html("div", { class: name }));
values.append(...Object.values(FIELDS).map(({ label }) => label));
byId("inspector").append(title, figures, buttons, values);

let history = {};

function faultOf(type, target) {
  const text = (name) => FIELDS[name].input.value.trim();
  const number = (name) => {
    const { least, most, unit } = FIELDS[name];
    const value = Number(text(name).replace(",", ".").replace(unit, ""));
    if (!(value >= least && value <= most)) throw new Error(`"${text(name)}" is not a number from ${least} to ${most}${unit}.`);
    return value;
  };
  const takes = (name) => FIELDS[name].types.includes(type);
  return {
    type,
    target,
    ...(takes("to") && { to: number("to") / 100 }),
    ...(takes("rate") && { rate: number("rate") }),
    ...(takes("period") && { period: `${number("period")}ms`, for: `${number("period") * MOST_FLAPS}ms` }),
    ...(text("for") && { for: text("for") }),
  };
}

function showActions(kind, target, faultNumbers, run) {
  const actions = run.over ? [] : ACTIONS[kind] ?? SWITCH;
  const lasting = run.faults.filter((fault) => fault.active && faultNumbers.includes(fault.number)).slice(-4);
  const has = (type) => lasting.some((fault) => fault.type === type && fault.target === shown(target));
  values.hidden = run.over;
  Object.values(FIELDS).forEach(({ label, types }) => (label.hidden = types && !actions.some(([, type]) => types.includes(type))));
  refill(buttons, [run.id, target, lasting, run.over], () => run.over ? [] : [
    html("div", { class: "actions" },
      actions.map(([label, type], i) => html("button", {
        class: i ? "" : "danger", "data-type": type, ...(has(type) && { disabled: "" }),
        onclick: once(`${type} ${target}`, () => run.inject(faultOf(type, target))),
      }, label)),
      lasting.map((fault) =>
        html("button", { class: "repair", title: fault.target, onclick: once(`repair ${fault.number}`, () => run.repair(fault)) }, fault.type === "drain" ? "Put back" : `Repair ${fault.type}`))),
  ]);
}

function showTitle(heading, name) {
  refill(title, [heading, name], () => [html("h2", {}, heading), ...(name ? [html("h3", {}, name)] : [])]);
}

const KINDS = { gpu: "GPU", ocs: "OCS", nvswitch: "NVSwitch" };
const STATES = ["", " · impaired", " · down"];

export function inspectLink(link, run, frame) {
  const key = `${run.id} ${link.name} ${link.from}`;
  if (history.key !== key) history = { key, points: [] };
  if (history.frame !== frame) history.points = [...history.points, [link.out.utilisation, link.in.utilisation]].slice(-SPARK_POINTS);
  history.frame = frame;
  const line = (side) => svg("polyline", { points: history.points.map((point, i) => `${i},${102 - Math.max(0, point[side]) * 100}`).join(" ") });
  const row = (...cells) => tableRow("td", cells);
  const harm = [link.speed > 0 && link.speed < 1 && `at ${percent(link.speed)} of its speed`, link.error_rate > 0 && `loses ${link.error_rate} of its packets`];
  showTitle(`Link${STATES[link.state]}`, link.name);
  refill(figures, [link, frame], () => [
    html("p", { class: "harm" }, harm.filter(Boolean).join(", ")),
    html("table", {}, row("sent by", shown(link.from), shown(link.to)),
      Object.entries(FIGURES).map(([name, { label, show }]) => row(label, show(link.out[name]), show(link.in[name])))),
    svg("svg", { class: "spark", viewBox: `0 0 ${SPARK_POINTS} 104`, preserveAspectRatio: "none" }, line(0), line(1)),
  ]);
  showActions("link", link.name, link.faults, run);
}

export function inspectDevice(name, detail, run) {
  const kind = name.split("/")[0];
  const states = detail.rows.flatMap((row) => row.states);
  const summary = `${states.length} links, ${states.filter((state) => state === 2).length} down`;
  showTitle(`${KINDS[kind] ?? kind[0].toUpperCase() + kind.slice(1)}${STATES[Math.max(...detail.rows.map((row) => row.state))]}`, shown(name));
  refill(figures, summary, () => [html("p", { class: "dim" }, summary)]);
  showActions(kind, name, detail.faults, run);
}

export function inspectHotPorts(ports, open) {
  showTitle("Busiest ports");
  // The rows stay and their text changes, so that a click is never lost between two frames.
  refill(figures, ports.length, () => [
    html("div", { class: "hot dim" }, ["from → to", "queue", "busy"].map((heading) => html("span", {}, heading))),
    ...ports.map(() => html("button", { class: "plain hot" }, html("span", { class: "cut" }), html("span", { class: "dim" }), html("span", {}))),
  ]);
  ports.forEach((port, i) => {
    const row = figures.children[i + 1];
    [`${port.device} → ${port.peer}`, FIGURES.queue.show(port.queue_bytes), percent(port.utilisation)]
      .forEach((text, cell) => (row.children[cell].textContent = text));
    row.title = `${port.device}[${port.port}] → ${port.peer}`;
    row.onclick = () => open(port.id, port.index);
  });
  refill(buttons, null, () => []);
  values.hidden = true;
}
