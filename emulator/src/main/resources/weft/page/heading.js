// What stands above the map: the run's name and controls, its notices, and its figures.
import { byId, html, once, refill, tiles } from "./dom.js";
import { count, isOver, percent, rate, time } from "./format.js";

/** Wall seconds for an emulated second. A run that needs a pace has the faster ones in place of none. */
const PACES = [1, 100, 300, 1000, 3000, 10000, 100000];
const FAST_PACES = [0.001, 0.01, 0.1];

export function showStatus(status) {
  byId("run-status").textContent = status;
  byId("run-status").dataset.status = status;
}

export function drawHeading({ run, hang }, { cancelling, facts }) {
  const underWay = ["running", "paused"].includes(run.status);
  byId("run-name").textContent = run.name;
  showStatus(cancelling && !isOver(run) ? "cancelling" : hang && run.status === "running" ? "hanging" : run.status);
  byId("run-facts").textContent = `${run.gpus.toLocaleString("en")} GPUs` + (run.jvms > 1 ? ` on ${run.jvms} JVMs` : "");
  byId("run-progress").value = run.progress;
  byId("run-progress").hidden = !underWay || run.progress === 0;
  byId("pause").textContent = run.status === "paused" ? "Resume" : "Pause";
  byId("pause").disabled = byId("pace").disabled = !underWay;
  byId("cancel").disabled = isOver(run);
  byId("show-result").disabled = !isOver(run);
  const [own, now] = [facts.pace, run.pace].map((pace) => pace || (facts.needs_pace ? 1 : 0));
  const paces = [...new Set([...(facts.needs_pace ? FAST_PACES : [0]), ...PACES, own, now])].sort((a, b) => a - b);
  refill(byId("pace"), [run.id, now, paces], () => paces.map((pace) =>
    html("option", { value: pace, ...(pace === now && { selected: "" }) }, pace ? `${time(1e6 / pace)} a second` : "flat out")));
}

export function drawNotices({ run, hang, warnings, latest }, facts, skip) {
  const hanging = hang && `The job has hung since ${time(hang.since_us)}, on ${hang.on}. At about ${time(hang.until_us)} ${hang.then}. `;
  const others = [
    run.waiting_for && `It waits for ${run.waiting_for}.`,
    run.save_failure && `It is not being saved: ${run.save_failure}. If a JVM is lost, more of it is run again.`,
    latest?.serving && facts.reuses_times && "The links' load leaves out the exchanges whose times are reused.",
    ...warnings,
  ].filter(Boolean);
  refill(byId("notices"), [hanging, others], () => [
    ...(hanging ? [html("p", { class: "notice", id: "hang" }, hanging, html("button", { onclick: once("skip", skip) }, "Skip the wait"))] : []),
    ...others.map((text) => html("p", { class: "notice" }, text)),
  ]);
}

function workFigures(latest) {
  if (latest?.serving) {
    const { ttft_us, token_us, tokens_per_s, within_slo, waiting, overdue, failed } = latest.serving;
    return [
      ["First token", ttft_us, time], ["Token", token_us, time], ["Tokens/s", tokens_per_s, count], ["Within SLO", within_slo, percent, overdue > 0],
      ["Open", waiting, count], ["Overdue", overdue, count, overdue > 0], ["Failed", failed, count, failed > 0],
    ];
  }
  return [
    ...(latest?.training
      ? [[latest.training.label ?? "Step", latest.training.step_us, time], ["Goodput", latest.training.goodput, percent]]
      : [["Throughput", latest?.throughput_gbs, rate], ["Collective", latest?.collective_us, time]]),
    ["Computing", latest?.gpu_computing, percent],
    ["Links busy", latest?.gpu_busy, percent],
    ...(latest?.training || latest?.restarts ? [["Restarts", latest.restarts, String]] : []),
  ];
}

/** A run that is over shows the step and the goodput of its result, which has measured a healthy step. */
export function drawFigures({ run, faults, latest }, training) {
  const shown = training ? { ...latest, training: { label: "Mean step", step_us: 1e6 * training.step_time_s, goodput: training.goodput } } : latest;
  const lasting = faults.filter((fault) => fault.active).length;
  const figures = [["Time", run.time_us, time], ...workFigures(shown), ["Faults", lasting, String, lasting > 0]]
    .map(([label, value, show, alarm]) => [label, value == null ? "–" : show(value), alarm]);
  refill(byId("figures"), figures, () => tiles(figures));
}
