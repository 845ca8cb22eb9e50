// The figures of a result, each as a label, its text, and whether it is alarming.
import { bytes, count, factor, percent, rate, time } from "./format.js";

/** Those of a run's workload, or of one of its jobs. */
export const workFigures = ({ training, collective, flows, serving }) => [
  training && ["Step", time(1e6 * training.step_time_s)],
  training && ["Tokens/s", count(training.tokens_per_s)],
  training && ["MFU", percent(training.mfu)],
  training && ["Memory of a GPU", `${Math.round(training.memory_bytes / 1e9).toLocaleString("en")} GB`],
  training?.steps_done > 1 && ["Goodput", percent(training.goodput)],
  collective?.time_us && ["Collective", time(collective.time_us)],
  collective?.busbw_gbs && ["Bus bandwidth", rate(collective.busbw_gbs)],
  flows?.fct_us && ["Flow p99", time(flows.fct_us.p99)],
  serving && ["Failed requests", `${serving.failed.toLocaleString("en")} of ${serving.requests.toLocaleString("en")}`, serving.failed > 0],
  serving?.unfinished > 0 && ["Unfinished", count(serving.unfinished), true],
  serving?.overloaded && ["Overloaded", "yes", true],
  serving?.ttft_ms && ["First token p99", time(1e3 * serving.ttft_ms.p99)],
  serving?.token_ms && ["Token p99", time(1e3 * serving.token_ms.p99)],
  serving && ["Tokens/s", count(serving.tokens_per_s)],
  serving && ["Within SLO", percent(serving.within_slo)],
].filter(Boolean);

export const runFigures = (result) => [
  ["Status", result.status, ["failed", "deadlock"].includes(result.status)],
  ["Time", time(result.time_us)],
  result.ideal_us != null && !result.jobs && ["Ideal", time(result.ideal_us)],
  ...workFigures(result),
  result.replay && ["Against alone", factor(result.replay.slowdown)],
  result.replay && ["Against well placed", factor(result.replay.slowdown_well_placed)],
  result.replay && ["Mean wait", time(result.replay.mean_queued_us)],
  ["Pauses", count(result.network.pfc_pauses)],
  ["Dropped", bytes(result.bytes.dropped)],
  result.energy && ["Mean power", `${count(1000 * result.energy.mean_kw)}W`.replace(/[kMG]?W$/, " $&")],
].filter(Boolean);

/** One of several jobs, in a line. */
export const jobFigures = (job) => [
  `${job.status} after ${time(job.time_us)}`,
  job.slowdown && `${factor(job.slowdown)} as long as alone`,
  job.slowdown_well_placed && `${factor(job.slowdown_well_placed)} as long as well placed`,
  ...workFigures(job).map(([label, value]) => `${label} ${value}`),
].filter(Boolean).join(" · ");

export function auditOf({ audit_error, emulated_share, excerpts }) {
  if (audit_error == null) return excerpts ? "Times were reused." : "Every chunk was emulated.";
  const share = emulated_share < 0.001 ? "Under 0.1%" : `${(100 * emulated_share).toFixed(1)}%`;
  return `${share} of the payload was emulated, and its times reused. The audit found them ${(100 * audit_error).toFixed(1)}% off.`;
}

/** All that a user should know before trusting the figures. */
export const caveatsOf = (result, facts) => [result.reason, facts.shortcoming && `This run is no answer: ${facts.shortcoming}.`, ...(result.warnings ?? [])].filter(Boolean);
