// Figures as people read them, and as colours.

const brief = (value) => String(Number(value.toPrecision(3)));

function scaled(value, units) {
  const step = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(Math.abs(value) * 1.0005) / 3)));
  return value === 0 ? "0" : brief(value / 1000 ** step) + units[step];
}

export const time = (us) => (us >= 7200e6 ? `${brief(us / 3600e6)} h` : us >= 120e6 ? `${brief(us / 60e6)} min` : scaled(us, [" µs", " ms", " s"]));
export const factor = (value) => `${value.toFixed(2)}×`;
export const bytes = (count) => scaled(count, [" B", " kB", " MB", " GB", " TB"]);
export const rate = (gbs) => scaled(gbs, [" GB/s", " TB/s", " PB/s"]);
export const count = (value) => scaled(value, ["", "k", "M", "G"]);
export const percent = (share) => `${Math.round(share * 100)}%`;

/** The server gives a negative figure, or none, for what it has not measured. */
export const measured = (show) => (value) => (value >= 0 && value !== null ? show(value) : "–");

export const FIGURES = {
  utilisation: { label: "Utilisation", show: measured(percent) },
  queue: { label: "Queue", show: measured(bytes) },
  pauses: { label: "Pauses", show: measured(count) },
  drops: { label: "Drops", show: measured(bytes) },
};

// Red and orange are kept for faults.
const STOPS = [[22, 32, 50], [30, 68, 138], [30, 132, 178], [52, 200, 176], [170, 232, 110], [252, 246, 150]];
const SHADES = 64;

export const RAMP = Array.from({ length: SHADES }, (_, shade) => {
  const at = (shade / SHADES) * (STOPS.length - 1);
  const [from, to] = [STOPS[Math.floor(at)], STOPS[Math.floor(at) + 1]];
  return `rgb(${from.map((part, i) => Math.round(part + (to[i] - part) * (at % 1)))})`;
});

export const BAD = "#ff4d67";
export const WARN = "#ffa53d";
export const DIM = "#8496b0";
export const SERIES = ["#4fe0c4", "#6aa5ff", "#c792ff", "#f2e86d", "#ff9fc6"];
const UNMEASURED = "#3b3f46";

/** Utilisation has a fixed scale. The others run to their largest value, with small ones lifted. */
export function scale(figure, lists) {
  const linear = figure === "utilisation";
  const top = linear ? 1 : lists.reduce((most, list) => list.reduce((a, b) => Math.max(a, b), most), 0);
  const share = (value) => (linear ? value : Math.sqrt(value / (top || 1)));
  const shade = (value) => Math.ceil(share(Math.max(0, value)) * (SHADES - 1));
  return { top, show: FIGURES[figure].show, shade, colour: (value, least = 0) => (value < 0 ? UNMEASURED : RAMP[Math.max(least, shade(value))]) };
}

export const isOver = ({ status }) => !["queued", "running", "paused"].includes(status);

export const faultName = ({ type, target, level }) =>
  `${type} on ${target}${level == null ? "" : type === "link-errors" ? `, rate ${level}` : `, to ${Number((100 * level).toPrecision(3))}%`}`;
