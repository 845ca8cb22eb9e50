// One chart over emulated time. A frame is a level step, and a long stall is shaded and drawn short.
import uPlot from "./uPlot.esm.js";
import { html, refill } from "./dom.js";
import { BAD, DIM, SERIES, time } from "./format.js";

/** A stall is drawn no wider than this share of all activity. */
const STALL_SHARE = 0.2;
const LARGE_UNITS_US = [86400e6, 3600e6, 60e6];
const LABEL_PX = 44;

/** Each time that a frame ends at, with its place on the axis. */
function axisOf(startUs, endsUs, idle) {
  const times = [startUs, ...endsUs];
  const lengths = endsUs.map((us, at) => us - times[at]);
  const activeUs = lengths.reduce((sum, us, at) => sum + (idle[at] ? 0 : us), 0);
  const places = [startUs];
  lengths.forEach((us, at) => places.push(places[at] + (idle[at] && activeUs ? Math.min(us, STALL_SHARE * activeUs) : us)));
  return { times, places };
}

function between(from, to, value) {
  const at = Math.max(1, from.findIndex((each, i) => each >= value || i === from.length - 1));
  return to[at - 1] + ((value - from[at - 1]) / (from[at] - from[at - 1] || 1)) * (to[at] - to[at - 1]);
}

/** The places of round times, far enough apart for their labels. */
function roundPlaces({ times, places }, widthPx) {
  if (times.length < 2) return [];
  const [firstUs, lastUs] = [times[0], times.at(-1)];
  const unit = LARGE_UNITS_US.find((us) => lastUs - firstUs >= 2 * us) ?? 1;
  const leastUs = ((lastUs - firstUs) * LABEL_PX) / widthPx;
  const decade = unit * 10 ** Math.floor(Math.log10(leastUs / unit));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= leastUs);
  const leastGap = ((places.at(-1) - places[0]) * LABEL_PX) / widthPx;
  const chosen = [];
  for (let tick = Math.ceil(firstUs / step); step > 0 && tick * step <= lastUs; tick++) {
    const place = between(times, places, tick * step);
    if (chosen.length === 0 || place - chosen.at(-1) >= 0.99 * leastGap) chosen.push(place);
  }
  return chosen;
}

export function createPlot({ show, idleTop, showsGaps }) {
  const [box, key] = ["plot", "key"].map((name) => html("div", { class: name }));
  const size = () => ({ width: box.clientWidth, height: box.clientHeight });
  let plot;
  let names;
  let shown = { times: [], places: [], faults: [] };

  function drawMarks({ ctx: pen, bbox, valToPos }) {
    const { times, places, faults } = shown;
    const x = (place) => Math.round(valToPos(place, "x", true));
    pen.save();
    pen.fillStyle = "#ffffff14";
    times.slice(1).forEach((us, at) => {
      if (places[at + 1] - places[at] < 0.99 * (us - times[at])) pen.fillRect(x(places[at]), bbox.top, x(places[at + 1]) - x(places[at]), bbox.height);
    });
    pen.lineWidth = devicePixelRatio;
    pen.setLineDash([4, 4]);
    for (const [us, colour] of faults.flatMap((fault) => [[fault.at_us, BAD], [fault.end_us, SERIES[0]]])) {
      if (us >= times[0] && us <= times.at(-1)) {
        pen.strokeStyle = colour;
        pen.stroke(new Path2D(`M${x(between(times, places, us))} ${bbox.top}v${bbox.height}`));
      }
    }
    pen.restore();
  }

  /** The key shows the values under the pointer, or else the latest. */
  function drawKey() {
    const values = names.map((_, i) => plot.data[i + 1][plot.cursor.idx] ?? plot.data[i + 1].findLast((value) => showsGaps || value != null));
    refill(key, [names, values], () => names.map((name, i) => {
      const entry = html("span", {}, `${name} ${values[i] == null ? "–" : show(values[i])}`);
      entry.style.color = SERIES[i];
      return entry;
    }));
  }

  function create() {
    const axis = { stroke: DIM, font: "10px system-ui, sans-serif", grid: { stroke: "#1b2638", width: 1 }, ticks: { show: false }, gap: 2 };
    plot?.destroy();
    plot = undefined;
    plot = new uPlot({
      ...size(),
      padding: [10, 14, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, sync: { key: "charts" } },
      scales: { x: { time: false }, y: { range: (_, least, most) => [0, most * 1.1 || idleTop] } },
      axes: [
        {
          ...axis, size: 18, splits: ({ bbox }) => roundPlaces(shown, bbox.width / devicePixelRatio),
          values: (_, ticks) => ticks.map((place) => time(between(shown.places, shown.times, place) || 0)),
        },
        { ...axis, size: 54, space: 26, values: (_, ticks) => ticks.map(show) },
      ],
      series: [{}, ...names.map((_, i) => ({
        stroke: SERIES[i], width: 1.5, spanGaps: !showsGaps, fill: names.length === 1 ? `${SERIES[i]}1c` : undefined,
        paths: uPlot.paths.stepped({ align: -1 }), points: { show: false },
      }))],
      hooks: { draw: [drawMarks], setCursor: [() => plot && drawKey()] },
    }, [[], ...names.map(() => [])], box);
  }

  /** Each line is a name, and a value for each frame. */
  function draw({ startUs, endsUs, idle, lines, faults }) {
    shown = { ...axisOf(startUs, endsUs, idle), faults };
    if (String(lines.map(([name]) => name)) !== String(names)) {
      names = lines.map(([name]) => name);
      create();
    }
    plot.setData([shown.places, ...lines.map(([, values]) => [values[0], ...values])]);
    box.dataset.stallShare = shown.places.slice(1).reduce((sum, place, at) => sum + (idle[at] ? place - shown.places[at] : 0), 0) / (shown.places.at(-1) - startUs || 1);
    drawKey();
  }

  new ResizeObserver(() => plot?.setSize(size())).observe(box);
  return { box, key, draw };
}
