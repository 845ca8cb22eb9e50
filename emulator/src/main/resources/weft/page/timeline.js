// A run's events and faults, latest first.
import { byId, html, once, refill } from "./dom.js";
import { faultName, time } from "./format.js";

export function drawTimeline(run, { events, run: status }) {
  const rows = events.filter((event) => !run.over || event.time_us <= status.time_us)
    .map((event) => (event.kind === "restart" && event.time_us > status.time_us ? { ...event, kind: "planned", text: `Planned: ${event.text}` } : event));
  for (const fault of run.faults) {
    const name = faultName(fault);
    const begun = fault.active || fault.at_us <= status.time_us;
    rows.push({ time_us: fault.at_us, kind: begun ? "fault" : "planned", text: begun ? name : `Planned: ${name}`, fault });
    if (begun && !fault.active) rows.push({ time_us: fault.end_us, kind: "repaired", text: `${fault.type === "drain" ? "Put back" : "Repaired"}: ${name}` });
  }
  rows.sort((a, b) => a.time_us - b.time_us);
  if (run.over) rows.push({ time_us: status.time_us, kind: status.status, text: status.reason ?? "Completed" });
  refill(byId("timeline"), [run.id, rows], () => rows.reverse().map(({ time_us, kind, text, fault }) =>
    html("li", { class: kind }, html("time", {}, time(time_us)), html("span", {}, text),
      fault?.active && !run.over ? html("button", { class: "repair", onclick: once(`repair ${fault.number}`, () => run.repair(fault)) }, fault.type === "drain" ? "Put back" : "Repair") : null)));
}
