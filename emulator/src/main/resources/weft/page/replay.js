// A replay's jobs over time, and who slowed whom.
import { html, svg } from "./dom.js";
import { RAMP, factor, time } from "./format.js";

const WIDTH = 1000;
const TALLEST_LANE = 22;
const MOST_HEIGHT = 300;
const MOST_IN_MATRIX = 16;

const shadeOf = (slowdown, worst) => RAMP[Math.round(10 + ((RAMP.length - 11) * Math.max(0, slowdown - 1)) / Math.max(0.01, worst - 1))];

/** Each job takes the first lane that is free. */
function lanesOf(jobs) {
  const freeFromUs = [];
  return jobs.map((job) => {
    const free = freeFromUs.findIndex((us) => us <= job.start_us);
    const lane = free < 0 ? freeFromUs.length : free;
    freeFromUs[lane] = job.start_us + job.time_us;
    return lane;
  });
}

function describe({ name, gpus, start_us, time_us, slowdown, replay }) {
  const rivals = replay.slowed_by.map((by) => `\nslowed ${factor(by.slowdown)} by ${by.job}, most at ${by.link}`);
  return `${name}: ${gpus} GPUs from ${time(start_us)}, for ${time(time_us)}${slowdown ? `, ${factor(slowdown)} as long as alone` : ""}${rivals.join("")}`;
}

function timelineOf(all, endUs) {
  const jobs = all.filter((job) => job.time_us > 0).sort((a, b) => a.start_us - b.start_us);
  const lanes = lanesOf(jobs);
  const laneCount = Math.max(0, ...lanes) + 1;
  const pitch = Math.min(TALLEST_LANE, MOST_HEIGHT / laneCount);
  const worst = Math.max(1, ...jobs.map((job) => job.slowdown ?? 1));
  return [
    html("h2", {}, `Jobs from 0 to ${time(endUs)}. The brightest took ${factor(worst)} as long as alone`),
    svg("svg", { id: "job-timeline", height: laneCount * pitch, viewBox: `0 0 ${WIDTH} ${laneCount}`, preserveAspectRatio: "none" }, jobs.map((job, at) =>
      svg("rect", {
        x: (WIDTH * job.start_us) / endUs, y: lanes[at], width: Math.max(0.5, (WIDTH * job.time_us) / endUs - 0.5), height: 0.85, fill: shadeOf(job.slowdown ?? 1, worst),
      }, svg("title", {}, describe(job))))),
  ];
}

function matrixOf(jobs) {
  const pairs = jobs.flatMap((job) => job.replay.slowed_by.map((by) => ({ ...by, victim: job.name, gpuUs: job.gpus * by.lost_us }))).sort((a, b) => b.gpuUs - a.gpuUs);
  const victims = [...new Set(pairs.map((pair) => pair.victim))].slice(0, MOST_IN_MATRIX);
  const own = pairs.filter((pair) => victims.includes(pair.victim));
  const culprits = [...new Set(own.map((pair) => pair.job))].slice(0, MOST_IN_MATRIX);
  const worst = Math.max(1, ...own.map((pair) => pair.slowdown));
  const cell = (victim, culprit) => {
    const pair = own.find((each) => each.victim === victim && each.job === culprit);
    const node = html("td", pair ? { title: `${time(pair.lost_us)} lost, most at ${pair.link}` } : {}, pair ? factor(pair.slowdown) : "");
    if (pair) node.style.borderBottom = `4px solid ${shadeOf(pair.slowdown, worst)}`;
    return node;
  };
  return pairs.length === 0 ? [html("p", {}, "No job slowed another.")] : [
    html("h2", {}, "Who slowed whom, the dearest first"),
    html("div", { class: "wide", tabindex: 0 }, html("table", { id: "interference" },
      html("tr", {}, html("th", {}, "job ↓ by →"), culprits.map((name) => html("th", {}, name))),
      victims.map((victim) => html("tr", {}, html("th", {}, victim), culprits.map((culprit) => cell(victim, culprit)))))),
  ];
}

export const replayOf = (result) => (result.replay ? [...timelineOf(result.jobs, result.time_us), ...matrixOf(result.jobs)] : []);
