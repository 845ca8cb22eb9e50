// Figures as people read them, and as colours.

const brief = (value) => String(Number(value.toPrecision(3)));

function scaled(value, units) {
  const step = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(Math.abs(value) * 1.0005) / 3)));
  return value === 0 ? "0" : brief(value / 1000 ** step) + units[step];
}

export const time = (us) => (us >= 120e6 ? `${brief(us / 60e6)} min` : scaled(us, [" µs", " ms", " s"]));
export const bytes = (count) => scaled(count, [" B", " kB", " MB", " GB", " TB"]);
export const rate = (gbs) => scaled(gbs, [" GB/s", " TB/s", " PB/s"]);
export const count = (value) => scaled(value, ["", "k", "M", "G"]);
export const percent = (share) => `${Math.round(share * 100)}%`;

export const FIGURES = {
  utilisation: { label: "Utilisation", show: percent },
  queue: { label: "Queue", show: bytes },
  pauses: { label: "Pauses", show: count },
  drops: { label: "Drops", show: bytes },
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

/** Utilisation has a fixed scale. The others run to their largest value, with small ones lifted. */
export function scale(figure, lists) {
  const linear = figure === "utilisation";
  const top = linear ? 1 : lists.reduce((most, list) => list.reduce((a, b) => Math.max(a, b), most), 0);
  const share = (value) => (linear ? value : Math.sqrt(value / (top || 1)));
  return { top, show: FIGURES[figure].show, shade: (value) => Math.ceil(share(value) * (SHADES - 1)) };
}
